#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

#include "core/chat/jinja/dict.h"
#include "core/chat/jinja/value.h"

namespace tokenfeed::jinja {

// What a filter, test, method or macro is called with. It views the caller's values.
class Arguments {
 public:
  Arguments() = default;
  // The keys of `keywords` are strings.
  explicit Arguments(std::span<const Value> positional, std::span<const Entry> keywords = {})
      : positional_(positional), keywords_(keywords) {}

  std::span<const Value> positional() const { return positional_; }
  std::span<const Entry> keywords() const { return keywords_; }

  // Matches the arguments to parameters, of which the first `kRequired` must be given. Throws
  // Failure for one that is missing, unknown or given twice.
  //
  //   const auto [old, replacement, count] = arguments.Bind<2>("old", "new", "count");
  template <size_t kRequired = 0, typename... Names>
  std::array<std::optional<Value>, sizeof...(Names)> Bind(const Names&... names) const {
    std::array<std::optional<Value>, sizeof...(Names)> values;
    Match(std::array<std::string_view, sizeof...(Names)>{names...}, kRequired, values);
    return values;
  }

  void RequireNone() const { Match({}, 0, {}); }

 private:
  void Match(std::span<const std::string_view> names, size_t required,
             std::span<std::optional<Value>> values) const;

  std::span<const Value> positional_;
  std::span<const Entry> keywords_;
};

// For an optional parameter whose default is None or false.
inline bool IsGiven(const std::optional<Value>& value) { return value && !value->is(Kind::kNone); }
inline bool IsTrue(const std::optional<Value>& value) { return value && IsTrue(*value); }

}  // namespace tokenfeed::jinja
