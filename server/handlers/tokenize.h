// The first steps of every call that has inputs.

#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

#include "core/base/status.h"
#include "server/handlers/handler.h"
#include "server/messages/option_reader.h"
#include "server/messages/request_reader.h"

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

// A unary request with `tokenizer`, `inputs` and `options`. It holds views of its bytes.
template <typename Message>
struct TokenizeRequest {
  Message message;  // Without its inputs.
  InputList inputs;
  ServedTokenizer* served = nullptr;

  absl::Status Read(std::string_view bytes, const Call& call) {
    TF_ASSIGN_OR_RETURN(inputs,
                        ReadInputs(bytes, Message::kInputsFieldNumber, call.limits, message));
    TF_ASSIGN_OR_RETURN(served, call.catalog.Find(message.tokenizer()));
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<EncodedInput>> Tokenize(FieldSet fields, const Call& call) const {
    TF_ASSIGN_OR_RETURN(const EncodeOptions options, ReadEncodeOptions(message.options(), fields));
    return TokenizeAll(inputs, *served, options, call.executor);
  }
};

}  // namespace tokenfeed::server
