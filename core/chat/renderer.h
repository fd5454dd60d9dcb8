// From chats to Segments, after which nothing needs to know of chats.

#pragma once

#include <cstdint>
#include <ctime>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

#include "core/chat/chat.h"
#include "core/chat/chat_format.h"
#include "core/text/span.h"
#include "core/tokenizer/input.h"

namespace tokenfeed {

// All spans are in bytes, in order, and apart from one another.
struct RenderedChat {
  std::string text;
  std::vector<Span> trained;
  std::vector<Span> untrusted;
  // The positions of the messages that ChatOptions::max_tokens left out.
  std::vector<uint32_t> dropped_messages;
  // Whether the template asked for the time, and ChatOptions::now was not set.
  bool read_clock = false;

  // The rest is filled only with ChatDetail::kReport.
  uint32_t message_count = 0;
  // Runs that cover the text. An owner is a message's position plus 1, or 0 for no message.
  std::vector<jinja::Run> owners;
  std::vector<std::string> warnings;

  // The segments view `text`, and so must not outlive it.
  Segments ToSegments() const;

  // How many of the tokens with these offsets belong to each message.
  std::vector<uint32_t> CountByMessage(std::span<const Span> offsets) const;
};

enum class ChatDetail { kText, kLabels, kReport };

// Renders chats with one set of options. Immutable and thread-safe.
class ChatRenderer {
 public:
  // Working memory, for one thread at a time. It is fit only to be destroyed once Render has
  // thrown.
  class Workspace {
   public:
    Workspace();
    ~Workspace();

   private:
    friend class ChatRenderer;
    struct State;

    std::unique_ptr<State> state_;
  };

  using CountTokens = absl::FunctionRef<absl::StatusOr<uint32_t>(const Segments&)>;

  // `format` must outlive the renderer. Bad options are INVALID_ARGUMENT.
  static absl::StatusOr<ChatRenderer> Create(const ChatFormat& format, ChatOptions options);

  const ChatFormat& format() const { return *format_; }
  const ChatOptions& options() const { return options_; }

  // INVALID_ARGUMENT means that the chat is bad, and FAILED_PRECONDITION that there is no template
  // for it that compiles. `count` is called only to fit the chat to ChatOptions::max_tokens.
  absl::StatusOr<RenderedChat> Render(const Chat& chat, ChatDetail detail, CountTokens count,
                                      Workspace& workspace) const;

 private:
  ChatRenderer(const ChatFormat& format, ChatOptions options)
      : format_(&format), options_(std::move(options)) {}

  absl::StatusOr<RenderedChat> RenderOrThrow(const Chat& chat, ChatDetail detail, CountTokens count,
                                             Workspace& workspace) const;

  const ChatFormat* format_;
  ChatOptions options_;
  std::optional<ChatTemplate> chosen_;  // Unset if that depends on the chat.
  std::optional<std::tm> fixed_time_;
};

}  // namespace tokenfeed
