// Reading JSON with errors that say where they are.
//
// An accessor that meets something unexpected records an error and returns an empty value. Only a
// document's first error is kept, and it ends every loop, so readers need not check each step:
//
//   return ParseJson(text, [&](const JsonObject& root) {
//     size = root["box"].Object()["size"].Uint();
//   });
//
// fails with `box.size: expected a whole number, found "ten"`. No tree is built: an object or array
// is parsed when it is opened, and one that nobody opens is only checked for balance.

#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

#include "core/base/status.h"

namespace tokenfeed {

class JsonObject;

// A value in a document, or the absence of one. Valid during the call to ParseJson.
class Json {
 public:
  // A word is a number, true, false, or what else Python writes without quotes, such as NaN.
  enum class Kind { kMissing, kNull, kWord, kString, kArray, kObject };

  // Values lie at most this far inside one another.
  static constexpr int kMaxDepth = 64;

  Kind kind() const { return kind_; }
  bool is_set() const { return kind_ != Kind::kMissing && kind_ != Kind::kNull; }

  bool Bool() const;
  bool BoolOr(bool fallback) const { return is_set() ? Bool() : fallback; }
  uint64_t Uint(uint64_t max = UINT64_MAX) const;
  std::string String() const;
  char32_t Char() const;
  JsonObject Object() const;

  // Nothing, and no error, unless the value is a finite number.
  std::optional<double> AsNumber() const;

  // The choice that this string names.
  template <typename T>
  T OneOf(std::initializer_list<std::pair<std::string_view, T>> choices) const {
    const std::string name = String();
    for (const auto& [spelling, choice] : choices) {
      if (spelling == name) return choice;
    }
    Fail("%s is not supported", Quoted(name));
    return choices.begin()->second;
  }

  void ForEachItem(absl::FunctionRef<void(const Json&)> visit) const;

  // These read long lists without making a Json of each item. Views last for one call of `visit`,
  // whose error is recorded with the item's place.

  // {"text": 7, ...}
  void ForEachId(absl::FunctionRef<absl::Status(std::string_view, uint64_t)> visit) const;
  // [["text", -1.5], ...], with numbers rounded as by ParseJsonNumber.
  void ForEachScore(absl::FunctionRef<absl::Status(std::string_view, double)> visit) const;
  // ["text", ["text", "text"], ...]
  void ForEachStringOrPair(
      absl::FunctionRef<absl::Status(std::string_view)> visit_string,
      absl::FunctionRef<absl::Status(std::string_view, std::string_view)> visit_pair) const;

  // Records an error at this value's place.
  template <typename... Args>
  void Fail(const absl::FormatSpec<Args...>& format, const Args&... args) const {
    Record(InvalidArgument(format, args...));
  }

 private:
  friend class JsonObject;
  friend class JsonCursor;
  friend absl::Status ParseJson(std::string text, absl::FunctionRef<void(const JsonObject&)> read);

  explicit Json(absl::Status* error) : error_(error) {}

  // A missing value, one step inside this one.
  Json Member(std::string_view key) const;
  Json Item(size_t index) const;

  void Record(const absl::Status& status) const;
  void FailExpecting(std::string_view expected) const;

  absl::Status* error_;
  std::string place_;
  int depth_ = 0;
  Kind kind_ = Kind::kMissing;
  std::string_view source_;  // As written, unless this is a string.
  std::string string_;
};

// An object's members. Of two with one key, the later counts.
class JsonObject {
 public:
  using Members = std::map<std::string, Json, std::less<>>;

  Json operator[](std::string_view key) const;
  bool Has(std::initializer_list<std::string_view> keys) const;
  const Members& members() const { return members_; }

  // The object as a value, for its long lists and its errors.
  const Json& value() const { return value_; }

 private:
  friend class Json;

  explicit JsonObject(Json value) : value_(std::move(value)) {}

  Json value_;
  Members members_;
};

// Calls `read` with the object that `text` holds. Returns the first error, as INVALID_ARGUMENT.
absl::Status ParseJson(std::string text, absl::FunctionRef<void(const JsonObject&)> read);

}  // namespace tokenfeed
