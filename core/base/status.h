// Making errors and passing them on.

#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_format.h"

#include "core/base/work_context.h"

namespace tokenfeed {

// As absl::StrFormat, but safe where memory may be refused. Abseil grows the string in a
// destructor, where std::bad_alloc would end the process, so only a copy is charged to the work.
template <typename... Args>
std::string SafeFormat(const absl::FormatSpec<Args...>& format, const Args&... args) {
  std::string text;
  {
    const WorkContext::Scope outside(nullptr);
    text = absl::StrFormat(format, args...);
  }
  return {text.data(), text.size()};
}

template <typename... Args>
absl::Status Error(absl::StatusCode code, const absl::FormatSpec<Args...>& format,
                   const Args&... args) {
  return absl::Status(code, SafeFormat(format, args...));
}

template <typename... Args>
absl::Status InvalidArgument(const absl::FormatSpec<Args...>& format, const Args&... args) {
  return Error(absl::StatusCode::kInvalidArgument, format, args...);
}

// An error with "`context`: " before its message. OK stays OK.
absl::Status WithContext(std::string_view context, const absl::Status& status);

// Makes untrusted text fit for an error message: quotes it, cuts it to 80 bytes, and escapes its
// control characters.
std::string Quoted(std::string_view text);

}  // namespace tokenfeed

#define TF_RETURN_IF_ERROR(expression)                                            \
  do {                                                                            \
    if (absl::Status tf_status = (expression); !tf_status.ok()) return tf_status; \
  } while (false)

#define TF_CONCAT_INNER(a, b) a##b
#define TF_CONCAT(a, b) TF_CONCAT_INNER(a, b)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define TF_ASSIGN_OR_RETURN_INNER(result, target, ...) \
  auto result = (__VA_ARGS__);                         \
  if (!result.ok()) return std::move(result).status(); \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

// TF_ASSIGN_OR_RETURN(const int size, Measure(file));
#define TF_ASSIGN_OR_RETURN(target, ...) \
  TF_ASSIGN_OR_RETURN_INNER(TF_CONCAT(tf_result_, __LINE__), target, __VA_ARGS__)
