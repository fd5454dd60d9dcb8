#include "core/dataset/json_values.h"

#include <simdjson.h>

#include <bit>
#include <optional>

#include "core/base/pacing.h"
#include "core/cache/hash64.h"
#include "core/chat/sharegpt.h"
#include "core/dataset/combine.h"
#include "core/text/json_parser.h"

namespace tokenfeed {
namespace {

namespace ondemand = simdjson::ondemand;
using simdjson::SUCCESS;

constexpr uint64_t kNullHash = 0;

uint64_t HashOfText(std::string_view text) { return Combine('"', Hash64(text)); }

std::optional<uint64_t> HashOf(ondemand::value value, int depth);

std::optional<uint64_t> HashOf(ondemand::array array, int depth) {
  uint64_t hash = '[';
  for (auto element : array) {
    if (element.error() != SUCCESS) return std::nullopt;
    const std::optional<uint64_t> item = HashOf(element.value_unsafe(), depth);
    if (!item) return std::nullopt;
    hash = Combine(hash, *item);
  }
  return hash;
}

std::optional<uint64_t> HashOf(ondemand::object object, int depth) {
  uint64_t sum = 0;
  for (auto member : object) {
    std::string_view key;
    if (member.unescaped_key().get(key) != SUCCESS) return std::nullopt;
    ondemand::value value = member.value().value_unsafe();
    // Read ShareGPT's keys as the usual ones. A message is an object in the outermost array, at
    // depth 2.
    if (depth == 2 && key == "from") key = "role";
    if (depth == 2 && key == "value") key = "content";
    std::string_view role;
    const bool is_role = depth == 2 && key == "role" && value.get(role) == SUCCESS;
    const std::optional<uint64_t> item =
        is_role ? HashOfText(chat::RoleOfSpeaker(role).value_or(role)) : HashOf(value, depth);
    if (!item) return std::nullopt;
    if (*item != kNullHash) sum += Combine(Hash64(key), *item);
  }
  return Combine('{', sum);
}

std::optional<uint64_t> HashOf(ondemand::value value, int depth) {
  constexpr int kMostDepth = 200;
  Checkpoint();
  if (depth > kMostDepth) return std::nullopt;
  if (ondemand::array array; value.get(array) == SUCCESS) return HashOf(array, depth + 1);
  if (ondemand::object object; value.get(object) == SUCCESS) return HashOf(object, depth + 1);
  if (std::string_view text; value.get(text) == SUCCESS) return HashOfText(text);
  if (bool flag = false; value.get(flag) == SUCCESS) return Combine('?', flag ? 1 : 0);
  // All numbers are hashed as doubles, since a table may store 2 as 2.0.
  if (double number = 0; value.get(number) == SUCCESS)
    return Combine('0', std::bit_cast<uint64_t>(number));
  return kNullHash;
}

}  // namespace

class JsonValues::Parser {
 public:
  simdjson::simdjson_result<ondemand::document> Iterate(std::string_view json) {
    padded_.clear();
    PacedAppend(padded_, json);
    padded_.Append(JsonParser::kPadding, ' ');
    const BlockingCall cannot_be_paused;
    return parser_.Iterate({padded_.data(), json.size()});
  }

  template <typename Item, typename List>
  bool ReadList(std::string_view json, List& out) {
    ondemand::document document;
    ondemand::array array;
    if (Iterate(json).get(document) != SUCCESS || document.get(array) != SUCCESS) return false;
    for (auto element : array) {
      CheckpointAt(out.size());
      Item item{};
      if (element.get(item) != SUCCESS) return false;
      out.push_back(item);
    }
    return document.current_location().error() == simdjson::OUT_OF_BOUNDS;
  }

 private:
  Buffer<char> padded_;
  JsonParser parser_;
};

JsonValues::JsonValues() : parser_(std::make_unique<Parser>()) {}
JsonValues::JsonValues(JsonValues&&) noexcept = default;
JsonValues::~JsonValues() = default;

bool JsonValues::ReadStrings(std::string_view json, StringList& out) {
  return parser_->ReadList<std::string_view>(json, out);
}

bool JsonValues::ReadIntegers(std::string_view json, std::vector<int64_t>& out) {
  return parser_->ReadList<int64_t>(json, out);
}

uint64_t JsonValues::Hash(std::string_view json) {
  ondemand::document document;
  ondemand::value value;
  if (parser_->Iterate(json).get(document) != SUCCESS || document.get_value().get(value) != SUCCESS)
    return Hash64(json);
  const std::optional<uint64_t> hash = HashOf(value, 0);
  if (hash == '[' || hash == Combine('{', 0)) return Hash64("");
  return hash ? *hash : Hash64(json);
}

}  // namespace tokenfeed
