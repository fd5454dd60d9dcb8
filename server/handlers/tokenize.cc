#include "server/handlers/tokenize.h"

#include "core/base/work_context.h"
#include "core/collation/excerpt.h"

namespace tokenfeed::server {

absl::StatusOr<std::vector<absl::StatusOr<EncodedInput>>> TokenizeEach(const InputList& list,
                                                                       ServedTokenizer& served,
                                                                       const EncodeOptions& options,
                                                                       Executor& executor) {
  TF_ASSIGN_OR_RETURN(auto results, served.Encode(list.inputs, options, executor));
  for (const size_t index : list.unset) {
    Checkpoint();
    results[index] = InvalidArgument("it has none of text, pair, words, segments and token_ids");
  }
  return results;
}

absl::StatusOr<std::vector<EncodedInput>> TokenizeAll(const InputList& list,
                                                      ServedTokenizer& served,
                                                      const EncodeOptions& options,
                                                      Executor& executor) {
  TF_ASSIGN_OR_RETURN(auto results, TokenizeEach(list, served, options, executor));
  std::vector<EncodedInput> inputs;
  inputs.reserve(results.size());
  for (absl::StatusOr<EncodedInput>& result : results) {
    CheckpointAt(inputs.size());
    if (!result.ok()) return AtInput(inputs.size(), result.status());
    inputs.push_back(*std::move(result));
  }
  return inputs;
}

}  // namespace tokenfeed::server
