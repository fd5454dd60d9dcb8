#include "server/gateway/json_body.h"

#include <algorithm>
#include <new>
#include <ranges>
#include <utility>

#include "core/base/pacing.h"
#include "core/base/status.h"
#include "core/text/json_parser.h"
#include "server/messages/copy.h"

namespace tokenfeed::server {
namespace {

namespace ondemand = simdjson::ondemand;

constexpr std::string_view kJsonSpace = " \t\r\n";

simdjson::error_code ReadRaw(simdjson::simdjson_result<ondemand::value> value,
                             std::string_view& json) {
  const simdjson::error_code error = simdjson::to_json_string(value).get(json);
  json = json.substr(0, json.find_last_not_of(kJsonSpace) + 1);
  return error;
}

}  // namespace

JsonBody::JsonBody() : parser_(std::make_unique<JsonParser>()) {}
JsonBody::JsonBody(JsonBody&&) noexcept = default;
JsonBody::~JsonBody() = default;

template <typename Read>
absl::Status JsonBody::With(const Member& member, const char* kind, Read read) {
  Checkpoint();
  // The parser has no checkpoints, so for a long text let the scheduler give this worker to other
  // work.
  std::optional<BlockingCall> long_call;
  if (member.json.size() > JsonParser::kLongTextBytes) long_call.emplace();
  ondemand::document document;
  simdjson::error_code error = parser_->Iterate(member.json).get(document);
  if (error == simdjson::SUCCESS) error = read(document);
  if (error == simdjson::SUCCESS) return absl::OkStatus();
  if (error == simdjson::MEMALLOC) throw std::bad_alloc();
  if (error == simdjson::UTF8_ERROR) return InvalidArgument("%s is not valid UTF-8", member.name);
  if (error == simdjson::STRING_ERROR) {
    return InvalidArgument("%s has a bad escape, or half of a surrogate pair", member.name);
  }
  return InvalidArgument("%s must be %s", member.name, kind);
}

absl::StatusOr<JsonBody> JsonBody::Parse(std::string_view bytes) {
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  if (bytes.empty()) return InvalidArgument("the body is empty, but must be a JSON object");
  JsonBody body;
  PacedResize(body.padded_, bytes.size() + JsonParser::kPadding, ' ');
  CopyInSteps(bytes, body.padded_.data());
  TF_ASSIGN_OR_RETURN(body.members_,
                      body.Members({"the body", {body.padded_.data(), bytes.size()}}));
  return body;
}

JsonBody::Member JsonBody::operator[](std::string_view name) const {
  const auto backwards = members_ | std::views::reverse;
  const auto found = std::ranges::find(backwards, name, &Member::name);
  return {std::string(name), found == backwards.end() || found->json == "null" ? "" : found->json};
}

absl::StatusOr<std::optional<bool>> JsonBody::Flag(const Member& member) {
  if (member.json.empty()) return std::nullopt;
  if (member.json == "true" || member.json == "false") return member.json == "true";
  return InvalidArgument("%s must be true or false", member.name);
}

absl::StatusOr<std::optional<int64_t>> JsonBody::Integer(const Member& member) {
  if (member.json.empty()) return std::nullopt;
  int64_t value = 0;
  TF_RETURN_IF_ERROR(With(member, "a whole number",
                          [&](ondemand::document& json) { return json.get_int64().get(value); }));
  return value;
}

absl::StatusOr<std::optional<std::string>> JsonBody::Text(const Member& member) {
  if (member.json.empty()) return std::nullopt;
  std::string_view view;
  TF_RETURN_IF_ERROR(With(member, "a string",
                          [&](ondemand::document& json) { return json.get_string().get(view); }));
  std::string text;
  PacedAppend(text, view);
  return text;
}

absl::StatusOr<std::vector<JsonBody::Member>> JsonBody::Members(const Member& member) {
  constexpr size_t kMostMembers = 10'000;
  std::vector<Member> members;
  if (member.json.empty()) return members;
  TF_RETURN_IF_ERROR(With(member, "one valid JSON object", [&](ondemand::document& json) {
    for (auto field : json.get_object()) {
      std::string_view name;
      if (const auto error = field.unescaped_key().get(name)) return error;
      if (const auto error =
              ReadRaw(field.value(), members.emplace_back(Member{std::string(name)}).json))
        return error;
      if (members.size() > kMostMembers) return simdjson::SUCCESS;
    }
    return json.current_location().error() == simdjson::OUT_OF_BOUNDS ? simdjson::SUCCESS
                                                                      : simdjson::TAPE_ERROR;
  }));
  if (members.size() > kMostMembers)
    return InvalidArgument("%s has more than %d members", member.name, kMostMembers);
  return members;
}

absl::StatusOr<std::vector<JsonBody::Member>> JsonBody::Items(const Member& member, uint64_t most) {
  std::vector<Member> items;
  TF_RETURN_IF_ERROR(With(member, "a list", [&](ondemand::document& json) {
    for (auto item : json.get_array()) {
      if (const auto error = ReadRaw(item, items.emplace_back(Member{member.name}).json))
        return error;
      if (items.size() > most) break;
    }
    return simdjson::SUCCESS;
  }));
  return items;
}

absl::StatusOr<std::vector<TokenId>> JsonBody::Ids(const Member& member) {
  std::vector<TokenId> ids;
  TF_RETURN_IF_ERROR(With(member, "a list of token ids", [&](ondemand::document& json) {
    for (auto item : json.get_array()) {
      uint64_t id = 0;
      if (const auto error = item.get_uint64().get(id)) return error;
      if (!std::in_range<TokenId>(id)) return simdjson::NUMBER_OUT_OF_RANGE;
      ids.push_back(id);
    }
    return simdjson::SUCCESS;
  }));
  return ids;
}

bool ListOpensWith(std::string_view json, std::string_view openings) {
  const size_t first = json.find_first_not_of(kJsonSpace, 1);
  return json.starts_with('[') && first != std::string_view::npos &&
         openings.find(json[first]) != std::string_view::npos;
}

}  // namespace tokenfeed::server
