#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include "absl/status/status.h"

#include "core/records/records.h"

namespace tokenfeed {

// Finds the values of keys in JSON objects. Not thread-safe, and fit only to be destroyed once it
// has thrown.
class JsonRecordParser {
 public:
  // This many bytes after an object must be readable.
  static constexpr size_t kPadding = 64;

  // `keys` must outlive the parser.
  explicit JsonRecordParser(std::span<const Key> keys);
  JsonRecordParser(JsonRecordParser&&) noexcept;
  ~JsonRecordParser();

  // Adds to `records` a value for each key, or returns INVALID_ARGUMENT with what is wrong with the
  // record. Either way the caller must then call Records::End. Of two members with one key, the
  // later counts. Members that no key names are checked only for balanced brackets.
  absl::Status Parse(std::string_view object, Records& records);

  // Adds the value of `name` in `object`, which needs no padding, and returns whether it has one.
  bool AddMember(std::string_view object, std::string_view name, Records& records);

 private:
  class Json;

  std::unique_ptr<Json> json_;
};

}  // namespace tokenfeed
