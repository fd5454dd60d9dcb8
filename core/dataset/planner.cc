#include "core/dataset/planner.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/base/pacing.h"
#include "core/dataset/record_cutter.h"
#include "core/packing/ordering.h"
#include "core/packing/strategy.h"

namespace tokenfeed {
namespace {

// Rows are grouped by length among this many batches' worth. More would pad less, but give a row
// the same company in every epoch.
constexpr uint64_t kBatchesInGroup = 256;

// An order for the first `count` groups that undoes any sorting by length: a shuffle, or else the
// order in which their first members came.
Buffer<uint32_t> Mix(const RowPlan& groups, size_t count, std::optional<uint64_t> seed) {
  if (seed) return ShuffledOrder(count, *seed);
  Buffer<uint32_t> order = InputOrder(count);
  PacedSort(order, [&](uint32_t group) { return groups.Row(group).front(); });
  return order;
}

RowPlan OneToARow(size_t count) {
  RowPlan rows{.sequences = InputOrder(count)};
  rows.row_ends.resize(count);
  PacedIota(rows.row_ends, 1);
  return rows;
}

Buffer<uint32_t> GroupByLength(std::span<const uint32_t> lengths, uint64_t group_size) {
  Buffer<uint32_t> order;
  order.Room(lengths.size());
  for (uint64_t first = 0; first < lengths.size(); first += group_size) {
    Checkpoint();
    const auto group = lengths.subspan(first, std::min(group_size, lengths.size() - first));
    Buffer<uint32_t> sorted = OrderByLength(group).indices;
    // By turns up and down, so that a batch that spans two groups has rows of like length.
    if (first / group_size % 2 == 1) PacedReverse(std::span(sorted));
    PacedForEach(sorted, [&](uint32_t index) { order.push_back(first + index); });
  }
  return order;
}

class Planner {
 public:
  Planner(const EpochSpec& spec, CutRecords cut) : spec_(spec), cut_(std::move(cut)) {
    FormBatches(FormRows());
    OrderBatches();
  }

  absl::StatusOr<PlanHeader> Write(CacheDraft& draft) const {
    PlanHeader header;
    const auto next_batch = [&, batch = batch_order_.begin(), first = uint64_t{0}]() mutable {
      Extent extent;
      for (const uint32_t row : batches_.Row(*batch++)) extent += ExtentOf(row);
      return StoredBatch{std::exchange(first, first + extent.excerpts), extent};
    };
    TF_ASSIGN_OR_RETURN(header.batches, draft.AppendArray(batch_order_.size(), next_batch));
    TF_ASSIGN_OR_RETURN(header.excerpts, draft.AppendArray(cut_.lengths.size(), Walk{*this}));
    TF_ASSIGN_OR_RETURN(header.skipped.position,
                        draft.Append(std::as_bytes(std::span(cut_.skipped))));
    header.skipped.size = cut_.skipped.size();
    header.stats = cut_.tally.stats();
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
        excerpts = planner.rows_.Row(std::exchange(rows, rows.subspan(1)).front());
      }
      const uint32_t i = std::exchange(excerpts, excerpts.subspan(1)).front();
      const CutRecords& cut = planner.cut_;
      return {cut.records[i], cut.places[i], cut.lengths[i], excerpts.empty() ? 1U : 0U};
    }
  };

  // Returns the order in which the rows fill batches.
  Buffer<uint32_t> FormRows() {
    if (const auto* packer = std::get_if<Packer>(&spec_.plan.layout)) {
      const PackingOptions& options = packer->options();
      rows_ = PlanRows(cut_.lengths, options.limits(), options.strategy, options.seed);
      cut_.tally.AddRows(rows_.rows());
      return Mix(rows_, rows_.rows(), SeedFor(spec_, "rows"));
    }
    rows_ = OneToARow(cut_.lengths.size());
    if (!spec_.plan.group_by_length) return InputOrder(rows_.rows());
    return GroupByLength(cut_.lengths, kBatchesInGroup * spec_.plan.batch_size);
  }

  void FormBatches(Buffer<uint32_t> row_order) {
    batches_.sequences = std::move(row_order);
    Extent batch;
    for (size_t i = 0; i < batches_.sequences.size(); ++i) {
      const Extent row = ExtentOf(batches_.sequences[i]);
      if (!spec_.plan.HasRoom(batch, row)) {
        batches_.row_ends.push_back(i);
        batch = {};
      }
      batch += row;
    }
    if (batch.rows > 0) batches_.row_ends.push_back(batches_.sequences.size());
  }

  void OrderBatches() {
    const size_t count = batches_.rows();
    if (!spec_.plan.group_by_length || count == 0) {
      batch_order_ = InputOrder(count);
      return;
    }
    // A batch that is short for want of rows stays last.
    const bool short_last = batches_.Row(count - 1).size() < spec_.plan.batch_size;
    batch_order_ = Mix(batches_, count - (short_last ? 1 : 0), SeedFor(spec_, "batches"));
    if (short_last) batch_order_.push_back(count - 1);
  }

  Extent ExtentOf(uint32_t row) const {
    Extent extent;
    Checkpoint();
    PacedForEach(rows_.Row(row),
                 [&](uint32_t excerpt) { extent += Extent::OfRow(cut_.lengths[excerpt]); });
    extent.rows = 1;
    return extent;
  }

  const EpochSpec& spec_;
  CutRecords cut_;
  RowPlan rows_;     // Groups of excerpts.
  RowPlan batches_;  // Groups of rows.
  Buffer<uint32_t> batch_order_;
};

}  // namespace

absl::StatusOr<PlanHeader> WritePlan(const EpochSpec& spec, const TokenStore& tokens,
                                     CacheDraft& draft) {
  TF_ASSIGN_OR_RETURN(CutRecords cut, CutAllRecords(spec, tokens));
  const Planner planner(spec, std::move(cut));
  return planner.Write(draft);
}

}  // namespace tokenfeed
