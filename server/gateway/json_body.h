#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

#include "core/tokenizer/vocabulary.h"

namespace tokenfeed {
class JsonParser;
}

namespace tokenfeed::server {

// A request that is one JSON object. A value is kept as its JSON, and is checked only once it is
// read. Every error is INVALID_ARGUMENT, and names the member. Not thread-safe.
class JsonBody {
 public:
  struct Member {
    std::string name;
    std::string_view json;
  };

  static absl::StatusOr<JsonBody> Parse(std::string_view bytes);
  JsonBody(JsonBody&&) noexcept;
  ~JsonBody();

  // Returns the last member with that name. Its `json` is empty if there is none, or if it is null.
  Member operator[](std::string_view name) const;

  // Each of these reads a member of this body, at any depth. If its `json` is empty, Flag, Integer
  // and Text return nullopt, and Members returns an empty list.
  static absl::StatusOr<std::optional<bool>> Flag(const Member& member);
  absl::StatusOr<std::optional<int64_t>> Integer(const Member& member);
  absl::StatusOr<std::optional<std::string>> Text(const Member& member);
  absl::StatusOr<std::vector<Member>> Members(const Member& member);
  // Returns a list's items, each under the list's name for use in errors. It stops after `most + 1`
  // items, so that the caller can tell that there are too many.
  absl::StatusOr<std::vector<Member>> Items(const Member& member, uint64_t most);
  absl::StatusOr<std::vector<TokenId>> Ids(const Member& member);

 private:
  JsonBody();

  template <typename Read>
  absl::Status With(const Member& member, const char* kind, Read read);

  std::unique_ptr<JsonParser> parser_;
  std::vector<char> padded_;
  std::vector<Member> members_;
};

// Whether `json` is a list whose first item starts with one of the characters in `openings`. For
// example, "[" matches a list of lists, and "]" matches an empty list.
bool ListOpensWith(std::string_view json, std::string_view openings);

}  // namespace tokenfeed::server
