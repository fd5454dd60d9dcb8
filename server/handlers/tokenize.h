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

// Reads a request's options, for a reply that is to have `fields`. See ReadEncodeOptions.
absl::StatusOr<InputOptions> ReadInputOptions(const v1::EncodeOptions& options, FieldSet fields,
                                              const ServedTokenizer& served, const Limits& limits);

// Takes a chat's position among the inputs, its rendering, and its tokens or why it is bad.
using TakeChat = absl::FunctionRef<void(size_t, RenderedChat&, absl::StatusOr<EncodedInput>)>;

// Renders and tokenizes chats, and calls `take` once for each, possibly on several threads at once.
// A bad chat's error goes to `take`. An error that is not one chat's fault, such as a tokenizer
// without a template, is returned instead.
absl::Status TokenizeChats(std::span<const PlacedChat> chats, ChatDetail detail,
                           ServedTokenizer& served, const InputOptions& options, Executor& executor,
                           TakeChat take);

// Returns each input's tokens, or why that input is bad, in the request's order. An error that is
// not one input's fault fails the whole call.
absl::StatusOr<std::vector<absl::StatusOr<EncodedInput>>> TokenizeEach(const InputList& list,
                                                                       ServedTokenizer& served,
                                                                       const InputOptions& options,
                                                                       Executor& executor);

// A unary request's inputs after tokenizing, divided into the usable and the skipped.
struct GoodInputs {
  // The position in the request of `inputs[index]`. If input 1 was skipped, PositionOf(1) is 2.
  uint64_t PositionOf(uint64_t index) const;

  std::vector<EncodedInput> inputs;
  std::vector<SkippedInput> skipped;  // The others, in order.
};

// Returns an error if an input that tokenized well still cannot be used.
using CheckInput = absl::FunctionRef<absl::Status(const EncodedInput&)>;

// With `skip_bad`, an input whose result or `check` is INVALID_ARGUMENT is skipped. Any other bad
// input fails the call, with an error that names its position. Without `skip_bad`, `check` is not
// called, and the caller must make that check itself.
absl::StatusOr<GoodInputs> KeepGood(std::vector<absl::StatusOr<EncodedInput>> results,
                                    bool skip_bad, CheckInput check);

// Tokenizes a unary request's inputs, and applies KeepGood. `Message` must have the fields
// `options` and `skip_bad_inputs`.
template <typename Message>
absl::StatusOr<GoodInputs> Tokenize(const WithInputs<Message>& request, ServedTokenizer& served,
                                    FieldSet fields, CheckInput check, const Call& call) {
  TF_ASSIGN_OR_RETURN(const InputOptions options,
                      ReadInputOptions(request.message.options(), fields, served, call.limits));
  TF_ASSIGN_OR_RETURN(auto results, TokenizeEach(request.list, served, options, call.executor));
  return KeepGood(std::move(results), request.message.skip_bad_inputs(), check);
}

}  // namespace tokenfeed::server
