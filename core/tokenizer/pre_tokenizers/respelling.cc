#include "core/tokenizer/pre_tokenizers/respelling.h"

#include "absl/strings/str_replace.h"

#include "core/base/pacing.h"
#include "core/text/byte_alphabet.h"
#include "core/text/utf8.h"

namespace tokenfeed {

void Respelling::Apply(Span word, Rewriter& text) const {
  const std::string_view input = text.input();
  switch (kind) {
    case Kind::kPrefix:
    case Kind::kFirstPrefix:
      if (input[word.start] != ' ' && !word.In(input).starts_with(marker)) {
        text.Replace(word.start, word.start, marker, word.start);
      }
      break;
    case Kind::kMarkSpaces:
      for (uint32_t at = word.start; at < word.end; ++at) {
        CheckpointNear(at);
        if (input[at] == ' ') text.Replace(at, at + 1, marker, at);
      }
      break;
    case Kind::kBytes:
      for (uint32_t at = word.start; at < word.end; ++at) {
        CheckpointNear(at);
        const char32_t code = byte_alphabet::CharOf(input[at]);
        if (code >= 0x80) text.Replace(at, at + 1, utf8::Encode(code), at);
      }
      break;
  }
}

std::optional<std::string> Respelling::Undo(std::string_view spelled) const {
  if (kind == Kind::kBytes) return byte_alphabet::Unspell(spelled);
  if (kind != Kind::kMarkSpaces) return std::string(spelled);
  return absl::StrReplaceAll({spelled.data(), spelled.size()}, {{marker, " "}});
}

}  // namespace tokenfeed
