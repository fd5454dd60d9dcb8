#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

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

// The merges of a format that lists none, but joins any two tokens that spell a third: one for each
// way to cut a token in two. `rank_of` gives the rank of a token's merges, or nothing if it is
// never the result of one. A token of over 2,048 bytes is INVALID_ARGUMENT, as the work is
// quadratic.
absl::StatusOr<std::vector<model_spec::Merge>> ImpliedMerges(
    const Vocabulary& vocabulary, absl::FunctionRef<std::optional<uint32_t>(TokenId)> rank_of);

}  // namespace tokenfeed
