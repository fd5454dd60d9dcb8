#include "server/gateway/json_reply.h"

#include <algorithm>
#include <charconv>
#include <string>
#include <utility>

#include "core/records/records.h"
#include "core/text/utf8.h"
#include "server/messages/copy.h"

namespace tokenfeed::server {

JsonReply& JsonReply::Raw(std::string_view json) {
  CopyInSteps(json, json_.Extend(json.size()));
  return *this;
}

JsonReply& JsonReply::Text(std::string_view text) {
  std::string valid;
  if (!utf8::IsValid(text)) {
    utf8::AppendLossy(text, valid);
    text = valid;
  }
  std::string json;
  AppendJsonString(text, json);
  return Raw(json);
}

JsonReply& JsonReply::Integer(int64_t value) { return Raw(std::to_string(value)); }

JsonReply& JsonReply::Ids(std::span<const TokenId> ids) {
  constexpr size_t kStep = 8192;
  constexpr size_t kMostDigits = 10;
  if (ids.empty()) return Raw("[]");
  json_.push_back('[');
  for (size_t first = 0; first < ids.size(); first += kStep) {
    Checkpoint();
    const std::span<const TokenId> some = ids.subspan(first, std::min(kStep, ids.size() - first));
    char* out = json_.Room(some.size() * (kMostDigits + 1));
    for (const TokenId id : some) {
      out = std::to_chars(out, out + kMostDigits, id).ptr;
      *out++ = ',';
    }
    json_.SetEnd(out);
  }
  json_.back() = ']';
  return *this;
}

Payload JsonReply::TakePayload() {
  Payload payload;
  payload.push_back(std::move(json_));
  return payload;
}

Reply JsonReply::Take() {
  const uint64_t bytes = size();
  Reply reply = Reply::Ready(TakePayload());
  reply.bytes = bytes;
  return reply;
}

}  // namespace tokenfeed::server
