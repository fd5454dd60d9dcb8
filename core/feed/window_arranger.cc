#include <algorithm>
#include <utility>

#include "core/base/pacing.h"
#include "core/base/status.h"
#include "core/feed/arranger.h"
#include "core/packing/ordering.h"

namespace tokenfeed {
namespace {

class WindowArranger final : public Arranger {
 public:
  WindowArranger(const TruncationOptions& options, bool group_by_length)
      : options_(options), group_by_length_(group_by_length) {}

  absl::StatusOr<std::optional<SkippedInput>> Begin(uint64_t index,
                                                    absl::StatusOr<EncodedInput> input) override {
    TF_ASSIGN_OR_RETURN(input_, std::move(input));
    TF_ASSIGN_OR_RETURN(windows_, Windows::Plan(input_, options_));
    index_ = index;
    next_window_ = 0;
    return std::nullopt;
  }

  std::optional<Excerpt> Cut() override {
    if (!windows_ || next_window_ == windows_->size()) return std::nullopt;
    return windows_->Cut(input_, index_, next_window_++);
  }

  void Place(HeldExcerpt held, Backlog& backlog) override {
    if (group_by_length_) {
      backlog.Hold(std::move(held));
    } else {
      backlog.finished().push_back(std::move(held));
    }
  }

  void Finish(Backlog& backlog, bool /*flush*/) override {
    Buffer<uint32_t> order = OrderByLength(backlog.WaitingLengths()).indices;
    // By turns up and down, so that rows left over from one turn join others of like length.
    if (std::exchange(descending_, !descending_)) std::ranges::reverse(order);
    std::vector<HeldExcerpt> rows = backlog.Release();
    PacedForEach<4096>(
        order, [&](uint32_t index) { backlog.finished().push_back(std::move(rows[index])); });
  }

 private:
  TruncationOptions options_;
  bool group_by_length_;
  bool descending_ = false;

  EncodedInput input_;
  uint64_t index_ = 0;
  std::optional<Windows> windows_;
  uint32_t next_window_ = 0;
};

}  // namespace

std::unique_ptr<Arranger> MakeWindowArranger(const TruncationOptions& options,
                                             bool group_by_length) {
  return std::make_unique<WindowArranger>(options, group_by_length);
}

}  // namespace tokenfeed
