#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "core/text/char_classes.h"
#include "core/tokenizer/pre_tokenizers/splitter.h"
#include "core/tokenizer/spec.h"

namespace tokenfeed {

// A way to split in which each cut depends only on the characters on its two sides.
class CutRule {
 public:
  // Splits at each character that `is_delimiter`.
  CutRule(std::function<bool(char32_t)> is_delimiter, SplitBehavior behavior);

  // One rule that does what this and then `next` do, if there is one.
  std::optional<CutRule> Then(const CutRule& next) const;

 private:
  friend class ClassSplitter;

  std::function<uint32_t(char32_t)> classes_of_;
  bool has_runs_;
};

// Carries out a CutRule with bit masks.
class ClassSplitter final : public Splitter {
 public:
  explicit ClassSplitter(const CutRule& rule);

  absl::Status Split(std::string_view text, uint32_t base, SplitScratch& scratch,
                     WordList& words) const override;
  AtSeam at_seam() const override;

  // The scalar twin of Split.
  void SplitScalar(std::string_view text, uint32_t base, WordList& words) const;

 private:
  CharClasses classes_;
};

}  // namespace tokenfeed
