#include "core/formats/format.h"

#include <array>
#include <fstream>
#include <sstream>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"

#include "core/formats/file_names.h"

namespace tokenfeed {
namespace {

namespace fs = std::filesystem;

std::string HeadOf(const fs::path& file) {
  constexpr size_t kHeadBytes = 4096;
  std::string head(kHeadBytes, '\0');
  std::ifstream stream(file, std::ios::binary);
  head.resize(stream.read(head.data(), kHeadBytes).gcount());
  return head.starts_with(kByteOrderMark) ? head.substr(kByteOrderMark.size()) : head;
}

// A serialized model starts with its first piece, and that piece with its text. Both are field 1 of
// their messages, whose tag byte is '\n'. The tag of a score (0x15) or a type (0x18) follows the
// text.
bool IsSentencePiece(std::string_view head) {
  if (head.size() < 4 || head[0] != '\n' || head[2] != '\n') return false;
  const size_t end = 4 + static_cast<unsigned char>(head[3]);
  return end < head.size() && (head[end] == '\x15' || head[end] == '\x18');
}

std::optional<Format> FormatOfText(const std::string& head, std::optional<Format> named) {
  std::string first;
  std::string second;
  std::istringstream(head) >> first >> second;
  std::string bytes;
  if (second == "0" && first.ends_with('=') && absl::Base64Unescape(first, &bytes)) {
    return Format::kTiktoken;
  }
  if (named == Format::kVocabTxt || named == Format::kVocabJson) return named;
  if (first.starts_with('{')) return Format::kJson;
  // Llama 3 keeps tiktoken's ranks under SentencePiece's ending.
  if (named) return named == Format::kSentencePiece && second == "0" ? Format::kTiktoken : named;
  if (first == "[PAD]" || head.find("\n[UNK]") != std::string::npos) return Format::kVocabTxt;
  return std::nullopt;
}

}  // namespace

std::optional<Format> FormatOfName(std::string_view name) {
  constexpr auto kEndings = std::to_array<std::pair<std::string_view, Format>>(
      {{file_name::kTokenizerJson, Format::kJson},
       {".model", Format::kSentencePiece},
       {".tiktoken", Format::kTiktoken},
       {file_name::kVocabJson, Format::kVocabJson},
       {file_name::kVocabTxt, Format::kVocabTxt}});
  const std::string lower = absl::AsciiStrToLower(std::string(name));
  for (const auto& [ending, format] : kEndings) {
    if (lower.ends_with(ending)) return format;
  }
  return std::nullopt;
}

std::optional<Format> FormatOfFile(const fs::path& file) {
  std::optional<Format> named = FormatOfName(file.filename().string());
  if (!named && file.extension() == ".txt") named = Format::kVocabTxt;
  if (!named && file.extension() == ".json") named = Format::kJson;
  std::error_code ignored;
  if (!fs::is_regular_file(file, ignored)) return named.value_or(Format::kJson);

  const std::string head = HeadOf(file);
  if (head.starts_with("GGUF") && head.find('\0') != std::string::npos) return Format::kGguf;
  return IsSentencePiece(head) ? Format::kSentencePiece : FormatOfText(head, named);
}

}  // namespace tokenfeed
