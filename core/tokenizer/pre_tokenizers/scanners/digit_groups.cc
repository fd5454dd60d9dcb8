#include "core/tokenizer/pre_tokenizers/scanners/common_rules.h"
#include "core/tokenizer/pre_tokenizers/scanners/families.h"

namespace tokenfeed::scanners {
namespace {

struct DigitGroupRules {
  static constexpr AtSeam kAtSeam = AtSeam::kJoins;

  static constexpr int kRest = kLetter;

  int max_digits;

  static const CharClasses& Classes() {
    static const auto* const kClasses = new CharClasses(kNumber + 1, [](char32_t code) {
      return unicode::Is(unicode::kNumber, code) ? Bit(kNumber) : Bit(kRest);
    });
    return *kClasses;
  }

  size_t WordEnd(std::string_view text, size_t at) const {
    const Cursor cursor(Classes(), text);
    return cursor.Has(at, Bit(kNumber)) ? cursor.Skip(at, Bit(kNumber), max_digits)
                                        : cursor.Skip(at, Bit(kRest));
  }

  Marks Mark(ClassBlock block) const {
    Marks marks{.anchors = block.Begins(kRest)};
    MarkNumbers(block, max_digits, marks);
    return marks;
  }
};

}  // namespace

std::unique_ptr<const Scanner> RecognizeDigitGroups(std::string_view regex) {
  for (int max_digits = 1; max_digits <= kMaxDigits; ++max_digits) {
    if (regex != DigitsPattern(max_digits)) continue;
    return std::make_unique<const ScannerOf<DigitGroupRules>>(DigitGroupRules{max_digits});
  }
  return nullptr;
}

}  // namespace tokenfeed::scanners
