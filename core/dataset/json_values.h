#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

#include "core/base/string_list.h"

namespace tokenfeed {

// Reads the values of a record that are JSON. Not thread-safe.
class JsonValues {
 public:
  JsonValues();
  JsonValues(JsonValues&&) noexcept;
  ~JsonValues();

  // These two append a list's items, and return false if `json` is no list of that kind.
  bool ReadStrings(std::string_view json, StringList& out);
  bool ReadIntegers(std::string_view json, std::vector<int64_t>& out);

  // Hashes a JSON array or object so that equivalent spellings agree. It ignores the order of an
  // object's members, members that are null, and whether messages have ShareGPT's "from" and
  // "value" or "role" and "content". [] and {} hash as the empty string does. Any other text is
  // hashed as bytes. Holdouts depend on this hash, so it must never change.
  uint64_t Hash(std::string_view json);

 private:
  class Parser;

  std::unique_ptr<Parser> parser_;
};

}  // namespace tokenfeed
