#include <algorithm>
#include <utility>

#include "core/base/pacing.h"
#include "core/feed/arranger.h"
#include "core/packing/ordering.h"

namespace tokenfeed {
namespace {

class WindowArranger final : public Arranger {
 public:
  explicit WindowArranger(bool group_by_length) : group_by_length_(group_by_length) {}

  void Place(HeldExcerpt held, Backlog& backlog) override {
    if (group_by_length_) {
      backlog.Hold(std::move(held));
    } else {
      backlog.finished().push_back(std::move(held));
    }
  }

  void Finish(Backlog& backlog, bool /*flush*/) override {
    Buffer<uint32_t> order = OrderByLength(backlog.WaitingLengths()).indices;
    // Sort ascending and descending by turns, so that a batch that spans two calls has rows of
    // similar length.
    if (std::exchange(descending_, !descending_)) std::ranges::reverse(order);
    std::vector<HeldExcerpt> rows = backlog.Release();
    PacedForEach<4096>(
        order, [&](uint32_t index) { backlog.finished().push_back(std::move(rows[index])); });
  }

 private:
  bool group_by_length_;
  bool descending_ = false;
};

}  // namespace

std::unique_ptr<Arranger> MakeWindowArranger(bool group_by_length) {
  return std::make_unique<WindowArranger>(group_by_length);
}

}  // namespace tokenfeed
