// Assertions on absl::Status and absl::StatusOr.

#pragma once

#include <utility>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

#include "core/base/status.h"

namespace tokenfeed {

inline absl::Status StatusOf(const absl::Status& status) { return status; }
template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// Matches an error of this code whose message holds `text`.
MATCHER_P2(FailsWith, code, text, "") {
  const absl::Status status = StatusOf(arg);
  *result_listener << "which is " << status;
  return status.code() == code && status.message().find(text) != absl::string_view::npos;
}

inline auto IsInvalid(const char* text) {
  return FailsWith(absl::StatusCode::kInvalidArgument, text);
}

// The value of a result that must be one. An error throws, which fails the test.
template <typename T>
T Must(absl::StatusOr<T> result) {
  return std::move(result).value();
}

}  // namespace tokenfeed

#define ASSERT_OK(expression) ASSERT_EQ(::tokenfeed::StatusOf(expression), absl::OkStatus())
#define EXPECT_OK(expression) EXPECT_EQ(::tokenfeed::StatusOf(expression), absl::OkStatus())
