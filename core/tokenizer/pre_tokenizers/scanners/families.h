// The families of split patterns that have a scanner. Each is named after the tokenizer that
// brought it in, but recognised by the text of the pattern alone.

#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "core/tokenizer/pre_tokenizers/scanners/scanner.h"

namespace tokenfeed::scanners {

inline constexpr std::string_view kGpt2Pattern =
    R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";

// Each returns a scanner that makes a word of every match of `regex` and of every gap between
// matches, or null if the regex is not of its family.

// The patterns of these families match all of any text, so there are no gaps.
std::unique_ptr<const Scanner> RecognizeGpt2(std::string_view regex);
std::unique_ptr<const Scanner> RecognizeCl100k(std::string_view regex);  // Also Llama 3 and Qwen.
std::unique_ptr<const Scanner> RecognizeO200k(std::string_view regex);   // Also Mistral's Tekken.

// The patterns of these families may leave gaps.
std::unique_ptr<const Scanner> RecognizeDeepSeek(std::string_view regex);
std::unique_ptr<const Scanner> RecognizeDigitGroups(std::string_view regex);

// How \p{N}{1,max_digits} is written, for the sizes that are recognised: 1 to kMaxDigits.
inline constexpr int kMaxDigits = 3;
inline std::string DigitsPattern(int max_digits) {
  return max_digits == 1 ? R"(\p{N})" : R"(\p{N}{1,)" + std::to_string(max_digits) + "}";
}

}  // namespace tokenfeed::scanners
