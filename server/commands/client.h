#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

#include "core/base/string_list.h"
#include "core/chat/chat.h"
#include "core/chunking/chunker.h"
#include "core/text/span.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace tokenfeed::commands {

// The tokens of one text. Each list has one entry for each token.
struct Tokens {
  std::span<const uint32_t> ids;
  std::span<const std::string_view> spellings;
  std::span<const uint32_t> starts;  // In code points, as are the ends.
  std::span<const uint32_t> ends;
  std::span<const uint32_t> from_frame;  // 1 for a token that the frame added, else 0.
};

// A rendered chat, as `tokenfeed chat` shows it.
struct ChatView {
  std::string text;
  std::vector<Span> trained;  // The bytes of the tokens that have labels.
  size_t tokens = 0;
  size_t trained_tokens = 0;
  size_t dropped_messages = 0;
  std::vector<std::string> warnings;
};

// One chunk of a text, as the Chunk RPC cuts it.
struct ChunkSpan {
  size_t input_index = 0;
  Span span;  // In bytes.
  uint32_t tokens = 0;
};

// If `status` is a Client's error about one input, returns that input's index in the call.
std::optional<size_t> InputAtFault(const absl::Status& status);

// The RPCs that the commands make to one tokenizer, behind a header that needs none of gRPC's,
// which are slow to compile. A call that finds the server unavailable or stopping is retried for up
// to 1.5 seconds.
class Client {
 public:
  // An empty name is the server's first tokenizer.
  Client(std::shared_ptr<grpc::Channel> channel, std::string tokenizer)
      : channel_(std::move(channel)), tokenizer_(std::move(tokenizer)) {}

  // Calls `visit` with each text's index and tokens, which last only for that call.
  absl::Status Encode(const StringList& texts, bool add_special_tokens,
                      absl::FunctionRef<void(size_t, const Tokens&)> visit) const;

  absl::StatusOr<std::vector<uint32_t>> Count(const StringList& texts,
                                              bool add_special_tokens) const;
  // As Count, but as if `last` were appended to each text that has tokens and does not already end
  // in it.
  absl::StatusOr<std::vector<uint32_t>> CountEndingIn(uint32_t last, const StringList& texts,
                                                      bool add_special_tokens) const;

  absl::StatusOr<std::vector<ChunkSpan>> Chunk(const StringList& texts,
                                               const ChunkingOptions& options) const;

  absl::StatusOr<ChatView> View(const Chat& chat, const ChatOptions& options) const;

  // An id that has no token is an error.
  absl::StatusOr<std::vector<std::string>> Decode(std::span<const std::vector<uint32_t>> sequences,
                                                  bool skip_special_tokens) const;

  // An error if the tokenizer has none.
  absl::StatusOr<uint32_t> EndOfSequenceId() const;

 private:
  std::shared_ptr<grpc::Channel> channel_;
  std::string tokenizer_;
};

}  // namespace tokenfeed::commands
