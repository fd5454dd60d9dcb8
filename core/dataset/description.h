#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "core/base/sha256.h"
#include "core/base/status.h"
#include "core/tokenizer/vocabulary.h"

namespace tokenfeed {

// Builds a SHA-256 digest of named settings, each hashed as a line "name size:value".
//
// Users' saved checkpoints hold such digests, so the lines for a given request must never change. A
// new option must therefore add a line only when it is set, as AddIfSet does.
class Description {
 public:
  void Add(std::string_view name, std::string_view value) {
    digest_.Add(SafeFormat("%s %d:%s\n", name, value.size(), value));
  }
  void Add(std::string_view name, uint64_t value) { Add(name, std::to_string(value)); }
  void Add(std::string_view name, std::optional<TokenId> id) {
    if (id) Add(name, uint64_t{*id});
  }
  void AddIfSet(std::string_view name, uint64_t value) {
    if (value != 0) Add(name, value);
  }

  // A choice goes by its name, so that the order of an enum is free to change.
  template <typename Enum>
  void Add(std::string_view name, Enum value,
           std::initializer_list<std::pair<Enum, std::string_view>> choices) {
    for (const auto& [choice, spelling] : choices) {
      if (choice == value) Add(name, spelling);
    }
  }

  std::string Finish() && { return std::move(digest_).Finish(); }

  // The first 64 bits of that.
  uint64_t FinishShort() && {
    return std::stoull(std::move(*this).Finish().substr(0, 16), nullptr, 16);
  }

 private:
  Sha256 digest_;
};

}  // namespace tokenfeed
