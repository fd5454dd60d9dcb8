// Parsing requests. Their inputs are read in place, and are checked for UTF-8 only by the
// tokenizer, which can tell which input is at fault. All other fields go through the generated
// parser.

#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

#include "core/tokenizer/input.h"
#include "server/runtime/limits.h"

namespace google::protobuf {
class MessageLite;
}

namespace tokenfeed::server {

struct InputList {
  std::vector<Input> inputs;
  // The positions of those that have no kind set, which stand in `inputs` as empty lists of ids.
  std::vector<size_t> unset;
};

// Each of these fails with INVALID_ARGUMENT if `bytes` are no such message.

absl::Status ReadRequest(std::string_view bytes, google::protobuf::MessageLite& request);

// Returns the repeated Input that is `field`, as views of `bytes`, and puts the rest in `request`.
absl::StatusOr<InputList> ReadInputs(std::string_view bytes, int field, const Limits& limits,
                                     google::protobuf::MessageLite& request);

// The same for a repeated TokenIds.
absl::StatusOr<std::vector<TokenIds>> ReadSequences(std::string_view bytes, int field,
                                                    const Limits& limits,
                                                    google::protobuf::MessageLite& request);

}  // namespace tokenfeed::server
