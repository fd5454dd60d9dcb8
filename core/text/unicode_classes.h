// The sets of characters that patterns name with \p{...}, as of Unicode 16.

#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "core/text/table_types.h"

namespace tokenfeed::unicode {

// Classes are numbered from 0, one for each name.
size_t ClassCount();

// Letter case, spaces, hyphens and underscores in `name` do not count.
std::optional<size_t> FindClass(std::string_view name);

// The characters of class `number`, in ascending order and without surrogates.
std::vector<CodeRange> ClassRanges(size_t number);

// The same for a name that is known to be a class's.
std::vector<CodeRange> ClassRanges(std::string_view name);

}  // namespace tokenfeed::unicode
