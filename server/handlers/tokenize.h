// The first steps of every call that has inputs.

#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

#include "core/base/status.h"
#include "core/chat/renderer.h"
#include "core/packing/packer.h"
#include "server/handlers/operation.h"
#include "server/messages/option_reader.h"
#include "server/messages/requests.h"
#include "server/runtime/catalog.h"

namespace tokenfeed::server {

// How a call's inputs become tokens.
struct InputOptions {
  EncodeOptions encode;
  ChatRenderer renderer;
};

// For a result with `fields`; see ReadEncodeOptions.
absl::StatusOr<InputOptions> ReadInputOptions(const v1::EncodeOptions& options, FieldSet fields,
                                              const ServedTokenizer& served, const Limits& limits);

// Takes a chat's position among the inputs, its rendering, and its tokens or why it is bad.
using TakeChat = absl::FunctionRef<void(size_t, RenderedChat&, absl::StatusOr<EncodedInput>)>;

// Renders and tokenizes chats. `take` is called for each, from any thread. What is no fault of one
// chat, such as a tokenizer without a template, fails the whole.
absl::Status TokenizeChats(std::span<const PlacedChat> chats, ChatDetail detail,
                           ServedTokenizer& served, const InputOptions& options, Executor& executor,
                           TakeChat take);

// A result for each input, good or bad.
absl::StatusOr<std::vector<absl::StatusOr<EncodedInput>>> TokenizeEach(const InputList& list,
                                                                       ServedTokenizer& served,
                                                                       const InputOptions& options,
                                                                       Executor& executor);

// A unary request's inputs.
struct GoodInputs {
  // The position in the request of `inputs[index]`.
  uint64_t PositionOf(uint64_t index) const;

  std::vector<EncodedInput> inputs;
  std::vector<SkippedInput> skipped;  // The others, in order.
};

// Tells what else is wrong with an input that has been tokenized.
using CheckInput = absl::FunctionRef<absl::Status(const EncodedInput&)>;

// With `skip_bad`, inputs that are bad or fail `check` are skipped. Otherwise the first bad one is
// an error that names its position, and `check` is left to the caller.
absl::StatusOr<GoodInputs> KeepGood(std::vector<absl::StatusOr<EncodedInput>> results,
                                    bool skip_bad, CheckInput check);

// The same for a unary request, whose message has `options` and `skip_bad_inputs`.
template <typename Message>
absl::StatusOr<GoodInputs> Tokenize(const WithInputs<Message>& request, ServedTokenizer& served,
                                    FieldSet fields, CheckInput check, const Call& call) {
  TF_ASSIGN_OR_RETURN(const InputOptions options,
                      ReadInputOptions(request.message.options(), fields, served, call.limits));
  TF_ASSIGN_OR_RETURN(auto results, TokenizeEach(request.list, served, options, call.executor));
  return KeepGood(std::move(results), request.message.skip_bad_inputs(), check);
}

}  // namespace tokenfeed::server
