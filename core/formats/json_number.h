#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tokenfeed {

// Nothing unless `text` is all decimal digits, and fits.
std::optional<uint64_t> ParseWholeNumber(std::string_view text);

// A JSON number, rounded as the reference's JSON library rounds it, which is not always to the
// nearest double: the leading digits that fit 64 bits become a double, which a power of ten then
// multiplies or divides. Unigram breaks near ties by these last bits. Nothing if `text` is no
// number, or too large for a double.
std::optional<double> ParseJsonNumber(std::string_view text);

}  // namespace tokenfeed
