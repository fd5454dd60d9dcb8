#include <algorithm>
#include <utility>
#include <vector>

#include "core/base/pacing.h"
#include "core/feed/arranger.h"
#include "core/packing/strategy.h"

namespace tokenfeed {
namespace {

// A row is finished, however empty, once one of its sequences has been carried over this often.
constexpr uint8_t kMaxCarries = 8;

// Which rows to pack again with later inputs: the emptiest that have room, with up to half of the
// inputs and half of the tokens that wait.
std::vector<bool> RowsToCarry(const RowPlan& plan, const Backlog& backlog,
                              const RowLimits& limits) {
  std::vector<std::pair<uint64_t, size_t>> candidates;  // Tokens and row.
  for (size_t row = 0; row < plan.rows(); ++row) {
    OpenRow filled(limits);
    uint64_t tokens = 0;
    bool overdue = false;
    for (const uint32_t index : plan.Row(row)) {
      Checkpoint();
      const HeldExcerpt& held = backlog.waiting()[index];
      filled.Add(held.excerpt.length());
      tokens += held.excerpt.length();
      overdue = overdue || held.carries >= kMaxCarries;
    }
    if (filled.room() > 0 && !overdue) candidates.emplace_back(tokens, row);
  }
  PacedSort(candidates);

  std::vector<bool> carry(plan.rows());
  size_t sequences = 0;
  uint64_t total = 0;
  for (const auto& [tokens, row] : candidates) {
    Checkpoint();
    sequences += plan.Row(row).size();
    total += tokens;
    if (sequences > backlog.waiting_inputs() / 2 || total > backlog.waiting_tokens() / 2) break;
    carry[row] = true;
  }
  return carry;
}

class PackArranger final : public Arranger {
 public:
  PackArranger(const PackingOptions& options, InputCutter& cutter)
      : options_(options),
        in_order_(options.strategy == PackingStrategy::kSequential ||
                  options.strategy == PackingStrategy::kConcatenate),
        cutter_(cutter),
        open_row_(options.limits()) {}

  void Place(HeldExcerpt held, Backlog& backlog) override {
    const uint32_t length = held.excerpt.length();
    if (!in_order_) {
      backlog.Hold(std::move(held));
      return;
    }
    if (length > open_row_.room()) FinishOpenRow(backlog);
    open_row_.Add(length);
    backlog.Hold(std::move(held));
    if (open_row_.room() == 0) FinishOpenRow(backlog);
  }

  void Finish(Backlog& backlog, bool flush) override {
    if (in_order_) {
      FinishOpenRow(backlog);
      return;
    }
    const RowPlan plan = PlanRows(backlog.WaitingLengths(), options_.limits(), options_.strategy,
                                  options_.seed + turns_++);
    const std::vector<bool> carry =
        flush ? std::vector<bool>(plan.rows()) : RowsToCarry(plan, backlog, options_.limits());
    std::vector<HeldExcerpt> sequences = backlog.Release();
    std::vector<uint32_t> carried;
    for (size_t row = 0; row < plan.rows(); ++row) {
      for (const uint32_t index : plan.Row(row)) {
        Checkpoint();
        if (carry[row]) {
          carried.push_back(index);
        } else {
          AddToRow(std::move(sequences[index]), backlog);
        }
      }
      if (!carry[row]) EndRow(backlog);
    }
    PacedSort(carried);
    for (const uint32_t index : carried) {
      Checkpoint();
      ++sequences[index].carries;
      backlog.Hold(std::move(sequences[index]));
    }
  }

 private:
  static void AddToRow(HeldExcerpt held, Backlog& backlog) {
    held.ends_row = false;
    backlog.finished().push_back(std::move(held));
  }

  void EndRow(Backlog& backlog) {
    backlog.finished().back().ends_row = true;
    cutter_.EndRows(1);
  }

  void FinishOpenRow(Backlog& backlog) {
    PacedForEach<4096>(backlog.Release(),
                       [&](HeldExcerpt& held) { AddToRow(std::move(held), backlog); });
    EndRow(backlog);
    open_row_.Clear();
  }

  PackingOptions options_;
  bool in_order_;  // If set, the waiting excerpts are exactly those of `open_row_`.
  InputCutter& cutter_;
  OpenRow open_row_;
  uint64_t turns_ = 0;
};

}  // namespace

std::unique_ptr<Arranger> MakePackArranger(const PackingOptions& options, InputCutter& cutter) {
  return std::make_unique<PackArranger>(options, cutter);
}

}  // namespace tokenfeed
