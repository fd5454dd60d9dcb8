// The first steps of every call that has inputs.

#pragma once

#include <vector>

#include "absl/status/statusor.h"

#include "core/base/status.h"
#include "server/messages/option_reader.h"
#include "server/messages/requests.h"
#include "server/runtime/catalog.h"

namespace tokenfeed::server {

// A result for each input, good or bad.
absl::StatusOr<std::vector<absl::StatusOr<EncodedInput>>> TokenizeEach(const InputList& list,
                                                                       ServedTokenizer& served,
                                                                       const EncodeOptions& options,
                                                                       Executor& executor);

// The first bad input is an error that names its position.
absl::StatusOr<std::vector<EncodedInput>> TokenizeAll(const InputList& list,
                                                      ServedTokenizer& served,
                                                      const EncodeOptions& options,
                                                      Executor& executor);

// The same for a unary request, whose message has `options`.
template <typename Message>
absl::StatusOr<std::vector<EncodedInput>> Tokenize(const WithInputs<Message>& request,
                                                   ServedTokenizer& served, FieldSet fields,
                                                   Executor& executor) {
  TF_ASSIGN_OR_RETURN(const EncodeOptions options,
                      ReadEncodeOptions(request.message.options(), fields));
  return TokenizeAll(request.list, served, options, executor);
}

}  // namespace tokenfeed::server
