#pragma once

#include <cstdint>

#include "core/base/buffer.h"
#include "core/base/pacing.h"
#include "core/chat/jinja/origin.h"

namespace tokenfeed::jinja {

// Decides for which message a template writes its own text, such as the markers around a turn.
//
// Text belongs to the innermost loop iteration over a message. An iteration over anything else,
// such as an index, counts as one over the message whose data it goes on to write. That is known
// only afterwards, so its text gets a provisional owner, which Resolve replaces.
class Ownership {
 public:
  // Lives on the caller's stack, from Begin to End.
  struct Iteration {
    Iteration* outer = nullptr;
    uint32_t message = 0;  // That of the innermost iteration over a message, this one included.
    uint32_t owner = 0;
    uint32_t latest_written = 0;  // The latest message whose data the iteration itself wrote.
    uint32_t first_nested = 0;    // The message of the first inner iteration that wrote one.
  };

  // Starts a rendering of `messages` messages.
  void Reset(uint32_t messages) {
    messages_ = messages;
    innermost_ = nullptr;
    provisional_.clear();
    hosts_.clear();
    PacedAppend(hosts_, messages + 1, 0);
  }

  void Begin(Iteration& iteration, Origin item) {
    const uint32_t own = item.part == Part::kMessage ? item.owner : 0U;
    iteration = {innermost_, own == 0 && innermost_ != nullptr ? innermost_->message : own, own};
    innermost_ = &iteration;
  }
  void End();

  // The owner for text that the template writes now.
  uint32_t Current() {
    if (innermost_ == nullptr) return 0;
    return innermost_->owner != 0 ? innermost_->owner : NewProvisional();
  }

  // Tells that a value was written to the output, or into a string.
  void NoteWritten(Origin origin) {
    if (innermost_ != nullptr && origin.is_message_data() &&
        origin.owner > innermost_->latest_written) {
      innermost_->latest_written = origin.owner;
    }
  }

  // The message that an owner stands for, once all iterations have ended.
  uint32_t Resolve(uint32_t owner) const {
    while (owner > messages_) owner = provisional_[owner - messages_ - 1];
    return owner;
  }

  // If the data of `message` was written inside another message's iteration, as a tool's result may
  // be, returns that other message. Otherwise returns 0 or `message` itself.
  uint32_t HostOf(uint32_t message) const { return Resolve(hosts_[message]); }

 private:
  uint32_t NewProvisional();

  uint32_t messages_ = 0;
  Iteration* innermost_ = nullptr;
  Buffer<uint32_t> provisional_;  // What each owner above `messages_` stands for.
  Buffer<uint32_t> hosts_;        // By message.
};

}  // namespace tokenfeed::jinja
