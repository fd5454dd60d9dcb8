#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/text/char_classes.h"
#include "core/text/table_types.h"
#include "core/tokenizer/pre_tokenizers/splitter.h"
#include "core/tokenizer/spec.h"

namespace tokenfeed {

// A way to split in which each cut depends only on the characters on its two sides.
class CutRule {
 public:
  // Splits at each character of `delimiters`, which may overlap.
  CutRule(std::vector<unicode::CodeRange> delimiters, SplitBehavior behavior);

  // One rule that does what this and then `next` do, if there is one.
  std::optional<CutRule> Then(const CutRule& next) const;

 private:
  friend class ClassSplitter;

  CharClasses::Runs classes_;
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
