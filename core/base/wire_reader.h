#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tokenfeed {

// One field of a serialized Protocol Buffers message.
struct WireField {
  enum class Type { kVarint = 0, kFixed64 = 1, kBytes = 2, kFixed32 = 5 };

  uint32_t number = 0;
  Type type = Type::kVarint;
  uint64_t integer = 0;    // The value, unless the type is kBytes.
  std::string_view bytes;  // The value, if the type is kBytes.
  std::string_view whole;  // The field as it was serialized, with its tag.
};

// Walks the fields of a serialized message. Unlike a generated parser it copies nothing, and does
// not check that strings are UTF-8. The deprecated group wire types count as damage.
class WireReader {
 public:
  // `message` must outlive the fields.
  explicit WireReader(std::string_view message) : rest_(message) {}

  // The next field, or nothing at the end or at damage.
  std::optional<WireField> Next();

  // The next number of a packed repeated field, or nothing at the end or at damage.
  std::optional<uint64_t> NextVarint();

  // Whether reading stopped at malformed or truncated bytes, rather than at the message's end.
  bool damaged() const { return damaged_; }

 private:
  std::string_view Take(uint64_t size);
  uint64_t TakeVarint();

  std::string_view rest_;
  bool damaged_ = false;
};

}  // namespace tokenfeed
