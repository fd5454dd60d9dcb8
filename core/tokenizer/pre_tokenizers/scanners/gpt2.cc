#include "core/tokenizer/pre_tokenizers/scanners/common_rules.h"
#include "core/tokenizer/pre_tokenizers/scanners/families.h"

namespace tokenfeed::scanners {
namespace {

struct Gpt2Rules {
  static constexpr AtSeam kAtSeam = AtSeam::kSplits;

  static const CharClasses& Classes() { return CommonClasses(); }

  static size_t WordEnd(std::string_view text, size_t at) {
    const Cursor cursor(Classes(), text);
    if (const size_t end = cursor.Contraction(at, false); end > at) return end;
    const size_t body = text[at] == ' ' ? at + 1 : at;
    const uint32_t kind = cursor.ClassesAt(body) & (Bit(kLetter) | Bit(kNumber) | Bit(kOther));
    return kind != 0 ? cursor.Skip(body, kind) : cursor.Whitespace(at);
  }

  static Marks Mark(ClassBlock block) {
    const uint64_t runs = (block.Begins(kLetter) | block.Begins(kNumber) | block.Begins(kOther)) &
                          ~block.Follows(kSpace);
    const uint64_t contractions = runs & block.Is(kApostrophe) & block.Precedes(kLetter);
    return {
        .starts = runs | (block.Is(kWhite) & PrecedesVisible(block)),
        .anchors =
            block.Begins(kWhite) | (runs & ~(block.Is(kLetter) & block.Follows(kApostrophe))),
        .hard = contractions | (block.Is(kWhite) & block.continuations()),
    };
  }
};

}  // namespace

std::unique_ptr<const Scanner> RecognizeGpt2(std::string_view regex) {
  if (regex != kGpt2Pattern) return nullptr;
  return std::make_unique<const ScannerOf<Gpt2Rules>>(Gpt2Rules{});
}

}  // namespace tokenfeed::scanners
