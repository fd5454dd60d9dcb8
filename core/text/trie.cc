#include "core/text/trie.h"

#include <algorithm>
#include <span>

#include "core/base/status.h"

namespace tokenfeed {

class Trie::Builder {
 public:
  absl::StatusOr<Trie> Build(std::span<const Entry> sorted) && {
    AddBlock();
    base_used_[kRootBase] = true;
    Place({0, 0, sorted}, kRootBase);
    while (!pending_.empty()) {
      const Subtree subtree = pending_.back();
      pending_.pop_back();
      const uint32_t base = FindBase(subtree);
      if (base >= kMaxNodes) return InvalidArgument("the tokens are too many or too long");
      nodes_[subtree.node].base = base;
      Place(subtree, base);
    }
    return Trie(std::move(nodes_));
  }

 private:
  static constexpr uint32_t kBlock = 256;
  static constexpr uint32_t kMaxNodes = 1 << 23;
  // A hole is a free node. Only about this many of the newest are tried as places for children,
  // which keeps the build linear.
  static constexpr size_t kMaxHoles = 2 * size_t{kBlock};

  // The keys below `node`, all longer than the `depth` bytes that they share.
  struct Subtree {
    uint32_t node;
    size_t depth;
    std::span<const Entry> entries;
  };

  void AddBlock() {
    const uint32_t start = nodes_.size();
    nodes_.resize(start + kBlock);
    base_used_.resize(start + kBlock);
    if (holes_.size() > kMaxHoles) holes_.erase(holes_.begin(), holes_.end() - kMaxHoles);
    for (uint32_t node = start; node < start + kBlock; ++node) holes_.push_back(node);
  }

  bool IsFree(uint32_t node) const { return nodes_[node].label == kNoLabel; }

  uint32_t FindBase(const Subtree& subtree) {
    labels_.clear();
    for (const auto& [key, value] : subtree.entries) {
      const auto label = static_cast<uint8_t>(key[subtree.depth]);
      if (labels_.empty() || labels_.back() != label) labels_.push_back(label);
    }
    for (size_t i = holes_.size(); i-- > 0;) {
      if (!IsFree(holes_[i])) {
        holes_.erase(holes_.begin() + static_cast<ptrdiff_t>(i));
        continue;
      }
      const uint32_t base = holes_[i] ^ labels_[0];
      if (!base_used_[base] &&
          std::ranges::all_of(labels_, [&](uint8_t label) { return IsFree(base ^ label); })) {
        return base;
      }
    }
    AddBlock();
    return nodes_.size() - 1;
  }

  void Place(const Subtree& subtree, uint32_t base) {
    base_used_[base] = true;
    const size_t depth = subtree.depth;
    for (std::span<const Entry> rest = subtree.entries; !rest.empty();) {
      const char label = rest[0].first[depth];
      const uint32_t node = base ^ static_cast<uint8_t>(label);
      nodes_[node].label = static_cast<uint8_t>(label);
      size_t first = 0;
      size_t end = 0;
      for (; end < rest.size() && rest[end].first[depth] == label; ++end) {
        if (rest[end].first.size() > depth + 1) continue;
        nodes_[node].value = rest[end].second;
        first = end + 1;
      }
      if (first < end) pending_.push_back({node, depth + 1, rest.subspan(first, end - first)});
      rest = rest.subspan(end);
    }
  }

  std::vector<Node> nodes_ = std::vector<Node>(kBlock);
  std::vector<bool> base_used_;
  std::vector<uint32_t> holes_;
  std::vector<uint8_t> labels_;
  std::vector<Subtree> pending_;
};

absl::StatusOr<Trie> Trie::Build(std::vector<Entry> entries) {
  std::erase_if(entries, [](const Entry& entry) { return entry.first.empty(); });
  std::ranges::stable_sort(entries, {}, &Entry::first);
  return Builder().Build(entries);
}

}  // namespace tokenfeed
