// How compiling and rendering fail. These exceptions never leave the chat module.

#pragma once

#include <exception>
#include <utility>

#include "absl/status/status.h"

#include "core/base/status.h"

namespace tokenfeed::jinja {

class Failure final : public std::exception {
 public:
  enum class Kind {
    kMistake,  // Python would have raised an error, or the feature is not supported.
    kRefusal,  // The template called raise_exception.
    kLimit,
  };

  Failure(Kind kind, absl::Status status) : kind_(kind), status_(std::move(status)) {}

  Kind kind() const { return kind_; }
  const absl::Status& status() const { return status_; }
  const char* what() const noexcept override { return "a chat template failed"; }

 private:
  Kind kind_;
  absl::Status status_;
};

template <typename... Args>
[[noreturn]] void Fail(const absl::FormatSpec<Args...>& format, const Args&... args) {
  throw Failure(Failure::Kind::kMistake, InvalidArgument(format, args...));
}

// For a mistake that is found while compiling.
[[noreturn]] inline void FailAt(uint32_t line, std::string_view message) {
  Fail("line %d: %s", line, message);
}

}  // namespace tokenfeed::jinja
