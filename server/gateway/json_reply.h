#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "absl/status/statusor.h"

#include "core/tokenizer/vocabulary.h"
#include "server/calls/method.h"

namespace tokenfeed::server {

// Writes a reply in JSON.
class JsonReply {
 public:
  JsonReply& Raw(std::string_view json);
  // Appends `text` as a JSON string. Invalid UTF-8 becomes U+FFFD.
  JsonReply& Text(std::string_view text);
  JsonReply& Integer(int64_t value);
  JsonReply& Ids(std::span<const TokenId> ids);

  uint64_t size() const { return json_.size(); }
  // Each of these moves the JSON out, after which nothing more may be written.
  Payload TakePayload();
  Reply Take();

 private:
  Buffer<char> json_;
};

}  // namespace tokenfeed::server
