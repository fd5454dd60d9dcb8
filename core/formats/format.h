#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace tokenfeed {

enum class Format {
  kJson,  // tokenizer.json or tekken.json
  kSentencePiece,
  kTiktoken,
  kVocabJson,
  kVocabTxt,
  kGguf,
};

// The format that the end of a file's name stands for, in any letter case. Only the endings
// tokenizer.json, .model, .tiktoken, vocab.json and vocab.txt stand for one.
std::optional<Format> FormatOfName(std::string_view name);

// The format that a file's first bytes show, or else the one that its name suggests. A pipe is
// known by its name alone, so that nothing is taken from it. Nothing if neither tells.
std::optional<Format> FormatOfFile(const std::filesystem::path& file);

}  // namespace tokenfeed
