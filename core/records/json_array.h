// A file that is one JSON array of records, which is read without holding all of it.

#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "core/records/content.h"
#include "core/records/piece_reader.h"

namespace tokenfeed {

// Whether a file whose first bytes are `opening` is a JSON array rather than JSON lines.
bool OpensArray(std::string_view opening);

std::unique_ptr<PieceReader> OpenJsonArray(std::unique_ptr<Content> content,
                                           std::span<const Key> keys);

}  // namespace tokenfeed
