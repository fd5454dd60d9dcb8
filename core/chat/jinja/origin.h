// Where a value, or a byte of output, came from.

#pragma once

#include <cstdint>

namespace tokenfeed::jinja {

// The kind of data that a value was made from.
enum class Part : uint32_t {
  kNone,     // The template's own text, or a variable.
  kTools,    // The list of tools, which belongs to no message.
  kMessage,  // A whole message, as opposed to one of its members.
  kRole,
  kContent,
  kReasoning,
  kToolCall,
  kOther,  // Any other member of a message, or a member's key.
};

struct Origin {
  constexpr Origin() : Origin(0, Part::kNone) {}
  constexpr Origin(uint32_t message, Part kind) : owner(message), part(kind) {}

  // The message's position, counted from 1, or 0 for none. The template's own text belongs to the
  // message for which it was written; see Ownership.
  uint32_t owner : 28;
  Part part : 3;
  // Whether it was written inside {% generation %}.
  uint32_t marked : 1 = 0;

  bool is_message_data() const { return part >= Part::kMessage; }

  friend bool operator==(Origin, Origin) = default;
};

// Consecutive bytes with one origin. A run starts where the one before it ends.
struct Run {
  uint32_t end = 0;
  Origin origin;
};

}  // namespace tokenfeed::jinja
