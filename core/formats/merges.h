#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/status.h"

#include "core/tokenizer/spec.h"

namespace tokenfeed {

// Adds merges that are spelt out to a BPE model, ranked in the order of adding. A merge whose parts
// or result are not in the vocabulary is INVALID_ARGUMENT.
class MergeList {
 public:
  // Both must outlive the list, and `model` must have its prefix.
  MergeList(const Vocabulary& vocabulary, model_spec::Bpe& model)
      : vocabulary_(vocabulary), model_(model) {}

  absl::Status Add(std::string_view left, std::string_view right);

  // The two parts with a space between them, as in merges.txt. Its "#version" line is skipped.
  absl::Status AddLine(std::string_view line);

 private:
  const Vocabulary& vocabulary_;
  model_spec::Bpe& model_;
  std::string joined_;
};

}  // namespace tokenfeed
