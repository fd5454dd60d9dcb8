#include "core/dataset/planner.h"

#include <algorithm>
#include <utility>

#include "core/base/pacing.h"
#include "core/packing/ordering.h"

namespace tokenfeed {
namespace {

// Rows are sorted by length within groups of this many batches. Larger groups would need less
// padding, but a row would then share its batch with the same rows in every epoch.
constexpr uint64_t kBatchesInGroup = 256;

Buffer<uint32_t> GroupByLength(std::span<const uint32_t> lengths, uint64_t group_size) {
  Buffer<uint32_t> order;
  order.Room(lengths.size());
  for (uint64_t first = 0; first < lengths.size(); first += group_size) {
    Checkpoint();
    const auto group = lengths.subspan(first, std::min(group_size, lengths.size() - first));
    Buffer<uint32_t> sorted = OrderByLength(group).indices;
    // Every other group descends, so that a batch that spans two groups has rows of similar length.
    if (first / group_size % 2 == 1) PacedReverse(std::span(sorted));
    PacedForEach(sorted, [&](uint32_t index) { order.push_back(first + index); });
  }
  return order;
}

class Planner {
 public:
  Planner(const EpochSpec& spec, Arrangement arranged)
      : spec_(spec), arranged_(std::move(arranged)) {
    const BatchOptions& batching = spec.batching;
    FormBatches(batching.group_by_length
                    ? GroupByLength(arranged_.lengths, kBatchesInGroup * batching.batch_size)
                    : std::move(arranged_.row_order));
    OrderBatches();
  }

  PlanHeader Write(CacheDraft& draft) const {
    PlanHeader header;
    const auto next_batch = [&, batch = batch_order_.begin(), first = uint64_t{0}]() mutable {
      Extent extent;
      for (const uint32_t row : batches_.Row(*batch++)) extent += arranged_.ExtentOf(row);
      return StoredBatch{std::exchange(first, first + extent.excerpts), extent};
    };
    header.batches = draft.AppendArray(batch_order_.size(), next_batch);
    header.excerpts = draft.AppendArray(arranged_.lengths.size(), Walk{*this});
    header.skipped = {draft.Append(std::as_bytes(std::span(arranged_.skipped))),
                      arranged_.skipped.size()};
    header.held_out = arranged_.held_out;
    header.stats = arranged_.stats;
    return header;
  }

 private:
  // Gives the excerpts, batch after batch and row after row.
  struct Walk {
    const Planner& planner;
    size_t next_batch = 0;
    std::span<const uint32_t> rows;
    std::span<const uint32_t> excerpts;

    StoredExcerpt operator()() {
      if (excerpts.empty()) {
        if (rows.empty()) rows = planner.batches_.Row(planner.batch_order_[next_batch++]);
        excerpts = planner.arranged_.rows.Row(std::exchange(rows, rows.subspan(1)).front());
      }
      const uint32_t i = std::exchange(excerpts, excerpts.subspan(1)).front();
      return planner.arranged_.ExcerptAt(i, excerpts.empty());
    }
  };

  void FormBatches(Buffer<uint32_t> row_order) {
    batches_.sequences = std::move(row_order);
    Extent batch;
    for (size_t i = 0; i < batches_.sequences.size(); ++i) {
      const Extent row = arranged_.ExtentOf(batches_.sequences[i]);
      if (!spec_.batching.HasRoom(batch, row)) {
        batches_.row_ends.push_back(i);
        batch = {};
      }
      batch += row;
    }
    if (batch.rows > 0) batches_.row_ends.push_back(batches_.sequences.size());
  }

  void OrderBatches() {
    const size_t count = batches_.rows();
    if (!spec_.batching.group_by_length || count == 0) {
      batch_order_ = InputOrder(count);
      return;
    }
    // A batch that is short for want of rows stays last.
    const bool short_last = batches_.Row(count - 1).size() < spec_.batching.batch_size;
    batch_order_ = Mix(batches_, count - (short_last ? 1 : 0), SeedFor(spec_, "batches"));
    if (short_last) batch_order_.push_back(count - 1);
  }

  const EpochSpec& spec_;
  Arrangement arranged_;
  RowPlan batches_;  // Groups of rows.
  Buffer<uint32_t> batch_order_;
};

}  // namespace

absl::StatusOr<PlanHeader> WritePlan(const EpochSpec& spec, const TokenStore& tokens,
                                     CacheDraft& draft) {
  TF_ASSIGN_OR_RETURN(
      Arrangement arranged,
      Arrange(tokens, spec.batching, {SeedFor(spec, "records"), SeedFor(spec, "rows")}));
  const Planner planner(spec, std::move(arranged));
  return planner.Write(draft);
}

}  // namespace tokenfeed
