#include "core/tokenizer/normalizers/charsmap.h"

#include <utility>

#include "core/base/status.h"
#include "core/text/utf8.h"

namespace tokenfeed {
namespace {

constexpr size_t kUnitSize = 4;
constexpr size_t kUnitsPerBlock = 256;
constexpr size_t kMaxPrefixes = 1 << 20;

uint32_t LittleEndianAt(std::string_view bytes, size_t at) {
  uint32_t value = 0;
  for (size_t i = kUnitSize; i-- > 0;) value = value << 8 | static_cast<uint8_t>(bytes[at + i]);
  return value;
}

absl::Status Damaged(std::string_view how) {
  return InvalidArgument("the precompiled charsmap is damaged: %s", std::string(how));
}

}  // namespace

// The bytes are the trie's size in bytes, the trie, and the replacements.
absl::StatusOr<Charsmap> Charsmap::Parse(std::string_view bytes) {
  Charsmap map;
  size_t count = 0;
  if (!bytes.empty()) {
    if (bytes.size() < kUnitSize) return Damaged("it is cut short");
    count = LittleEndianAt(bytes, 0) / kUnitSize;
    if (count >= bytes.size() / kUnitSize) return Damaged("it is cut short");
    map.replacements_ = bytes.substr((count + 1) * kUnitSize);
  }
  map.units_.resize((count / kUnitsPerBlock + 1) * kUnitsPerBlock);
  for (size_t i = 0; i < count; ++i) map.units_[i] = {LittleEndianAt(bytes, (i + 1) * kUnitSize)};
  TF_RETURN_IF_ERROR(map.Validate());
  return map;
}

absl::Status Charsmap::Validate() const {
  if (!utf8::IsValid(replacements_)) return Damaged("its replacements are not valid UTF-8");
  for (uint32_t slot = 0; slot < units_.size(); ++slot) {
    if (slot != 0 && units_[slot].is_value()) continue;
    const Node node = NodeAt(slot);
    if (node.base >= units_.size()) return Damaged("a link leads out of its trie");
    if (!node.ends_key) continue;
    const uint32_t start = units_[node.base].value();
    if (start > replacements_.size() || utf8::IsContinuation(replacements_[start])) {
      return Damaged("a key has no replacement");
    }
  }
  return absl::OkStatus();
}

std::optional<Charsmap::Node> Charsmap::Child(Node node, uint8_t byte) const {
  if (byte == 0 || !units_[node.base ^ byte].has_label(byte)) return std::nullopt;
  return NodeAt(node.base ^ byte);
}

std::string_view Charsmap::ReplacementOf(Node node) const {
  return replacements_.c_str() + units_[node.base].value();
}

std::optional<Charsmap::Match> Charsmap::Prefix(std::string_view text, bool longest) const {
  std::optional<Match> match;
  std::optional<Node> node = Root();
  for (size_t size = 1; size <= text.size() && (longest || !match); ++size) {
    node = Child(*node, text[size - 1]);
    if (!node) break;
    if (node->ends_key && utf8::Ceil(text, size) == size) match = {size, ReplacementOf(*node)};
  }
  return match;
}

std::optional<Charsmap::Match> Charsmap::ShortestPrefix(std::string_view text) const {
  return Prefix(text, /*longest=*/false);
}

std::optional<Charsmap::Match> Charsmap::LongestPrefix(std::string_view text) const {
  return Prefix(text, /*longest=*/true);
}

bool Charsmap::HasKeyStartingWith(uint8_t first, uint8_t second) const {
  const std::optional<Node> node = Child(Root(), first);
  return node && Child(*node, second);
}

absl::Status Charsmap::ForEachShortestKey(
    size_t max_size, absl::FunctionRef<void(std::string_view, std::string_view)> visit) const {
  std::vector<std::pair<Node, std::string>> pending = {{Root(), ""}};
  for (size_t visited = 0; !pending.empty(); ++visited) {
    if (visited == kMaxPrefixes) return Damaged("it has too many keys");
    const auto [node, prefix] = std::move(pending.back());
    pending.pop_back();
    if (node.ends_key && utf8::IsValid(prefix)) {
      visit(prefix, ReplacementOf(node));
    } else if (prefix.size() < max_size) {
      for (int byte = 0; byte < 256; ++byte) {
        const std::optional<Node> child = Child(node, byte);
        if (child) pending.emplace_back(*child, prefix + static_cast<char>(byte));
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace tokenfeed
