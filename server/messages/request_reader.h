// Parsing requests. Their inputs are read in place, and are checked for UTF-8 only by the
// tokenizer, which can tell which input is at fault. All other fields go through the generated
// parser.

#pragma once

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

#include "core/base/status.h"
#include "server/messages/requests.h"
#include "server/runtime/limits.h"

namespace tokenfeed::server {

// Each of these fails with INVALID_ARGUMENT if `bytes` are not a valid message of the request's
// type. Those that read inputs or sequences fail with RESOURCE_EXHAUSTED beyond --max-inputs.

absl::Status Parse(std::string_view bytes, const Limits& limits,
                   google::protobuf::MessageLite& request);
absl::Status Parse(std::string_view bytes, const Limits& limits, WithSequences& request);

// Returns the repeated Input with the field number `field`, and parses the other fields into
// `request`. The inputs' texts are views of `bytes`, which must outlive them.
absl::StatusOr<InputList> ReadInputs(std::string_view bytes, int field, const Limits& limits,
                                     google::protobuf::MessageLite& request);

template <typename Message>
absl::Status Parse(std::string_view bytes, const Limits& limits, WithInputs<Message>& request) {
  TF_ASSIGN_OR_RETURN(request.list,
                      ReadInputs(bytes, Message::kInputsFieldNumber, limits, request.message));
  return absl::OkStatus();
}

}  // namespace tokenfeed::server
