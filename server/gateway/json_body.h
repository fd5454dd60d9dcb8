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

  // The last member of that name. Its JSON is empty if there is none, or if it is null.
  Member operator[](std::string_view name) const;

  // These take a member of the body, at any depth, and give nothing for one without JSON.
  static absl::StatusOr<std::optional<bool>> Flag(const Member& member);
  absl::StatusOr<std::optional<int64_t>> Integer(const Member& member);
  absl::StatusOr<std::optional<std::string>> Text(const Member& member);
  absl::StatusOr<std::vector<Member>> Members(const Member& member);
  // Each item has the list's name. It stops once it has more than `most`.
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

// Whether the JSON is a list, whose first item starts with one of `openings`. That of an empty list
// is ']'.
bool ListOpensWith(std::string_view json, std::string_view openings);

}  // namespace tokenfeed::server
