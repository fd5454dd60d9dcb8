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

  // The same for two spellings of one array or object. The order of members does not count, nor do
  // those that are null, nor whether messages are ShareGPT's; an empty value hashes as no bytes do.
  // Anything else is hashed as bytes. Holdouts depend on it, so it must never change.
  uint64_t Hash(std::string_view json);

 private:
  class Parser;

  std::unique_ptr<Parser> parser_;
};

}  // namespace tokenfeed
