#include "core/feed/batcher.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "core/base/pacing.h"

namespace tokenfeed {
namespace {

Extent FirstRowOf(const std::deque<HeldExcerpt>& finished) {
  Extent row;
  for (const HeldExcerpt& held : finished) {
    CheckpointNear(row.excerpts);
    row += Extent::OfRow(held.excerpt.length());
    if (held.ends_row) break;
  }
  row.rows = 1;
  return row;
}

}  // namespace

Batcher::Batcher(const BatchOptions& batching, uint32_t lookahead, uint64_t max_batch_bytes,
                 uint64_t max_waiting_tokens)
    : batching_(batching),
      lookahead_(lookahead),
      max_batch_bytes_(max_batch_bytes),
      cutter_(batching.layout->NewCutter()),
      arranger_(batching.layout->NewArranger(*cutter_, batching.group_by_length)),
      backlog_(max_waiting_tokens) {}

absl::StatusOr<std::optional<SkippedInput>> Batcher::Add(absl::StatusOr<EncodedInput> input,
                                                         absl::Time arrival) {
  Checkpoint();
  const uint64_t index = inputs_++;
  last_arrival_ = arrival;
  if (input.ok()) {
    if (input->columns != last_columns_) {
      Unpin();
      last_columns_ = Metered(std::move(input->columns));
    }
    input->columns = last_columns_;
  }
  Layout::KeepDecision decision{
      {.rejected = true, .reason = std::string(input.status().message())}};
  if (input.ok()) {
    last_input_ = Outline::Of(*input);
    decision = batching_.WhatToKeep(last_input_);
  }
  Verdict& verdict = decision.verdict;
  cutter_->Count(verdict);
  if (verdict.rejected && !batching_.skip_bad_inputs) {
    return AtInput(index, input.ok() ? absl::InvalidArgumentError(verdict.reason) : input.status());
  }
  if (!verdict.reason.empty()) return SkippedInput{index, std::move(verdict.reason)};
  cutter_->Begin(decision.kept, *input->form);
  return std::nullopt;
}

std::optional<PlannedBatch> Batcher::Next() {
  do {
    Checkpoint();
    if (FillBatch()) return TakeBatch();
  } while (FinishRows());
  if (std::exchange(flushing_, false) && batch_.extent.rows > 0) return TakeBatch();
  return std::nullopt;
}

absl::Time Batcher::OldestArrival() const {
  if (backlog_.waiting().empty()) return batch_arrival_;
  return std::min(batch_arrival_, backlog_.waiting().front().arrival);
}

uint64_t Batcher::HeldBytes() const {
  return *column_bytes_ + backlog_.waiting().capacity() * sizeof(HeldExcerpt) +
         batch_.rows.excerpts.capacity() * sizeof(Excerpt);
}

// Moves finished rows into the batch, and returns whether that is complete.
bool Batcher::FillBatch() {
  std::deque<HeldExcerpt>& finished = backlog_.finished();
  while (!finished.empty()) {
    const Extent row = FirstRowOf(finished);
    if (!batching_.HasRoom(batch_.extent, row)) return true;
    for (uint64_t i = 0; i < row.excerpts; ++i) {
      Checkpoint();
      batch_arrival_ = std::min(batch_arrival_, finished.front().arrival);
      PacedMakeRoom(batch_.rows.excerpts);
      batch_.rows.excerpts.push_back(std::move(finished.front().excerpt));
      finished.pop_front();
    }
    batch_.rows.ends.push_back(batch_.rows.excerpts.size());
    batch_.extent += row;
    if (batching_.IsFull(batch_.extent) || batching_.Bytes(batch_.extent) > max_batch_bytes_)
      return true;
  }
  return false;
}

// Takes one step towards more finished rows, and returns whether there was one to take.
bool Batcher::FinishRows() {
  if (backlog_.at_limit()) {
    arranger_->Finish(backlog_, /*flush=*/false);
  } else if (const std::optional<Cut> cut = cutter_->Next()) {
    arranger_->Place({batching_.layout->ExcerptOf(last_input_, inputs_ - 1, *cut), last_arrival_},
                     backlog_);
  } else if (backlog_.waiting_inputs() >= (flushing_ ? 1 : lookahead_)) {
    arranger_->Finish(backlog_, flushing_);
  } else {
    return false;
  }
  return true;
}

PlannedBatch Batcher::TakeBatch() {
  batch_arrival_ = absl::InfiniteFuture();
  return std::exchange(batch_, {.index = batch_.index + 1});
}

// An excerpt keeps alive the columns that it points into, with all of its input and the
// neighbouring inputs. Once those may hold over four times the tokens that are still needed, this
// copies the needed tokens to new columns, so that the old ones can be freed.
void Batcher::Unpin() {
  constexpr uint64_t kSlackTokens = 1 << 20;
  constexpr uint64_t kOverheadTokens = 64;  // What an excerpt or a set of columns weighs empty.
  if (last_columns_) pinned_tokens_ += last_columns_->ids.capacity() + kOverheadTokens;

  const size_t count = backlog_.waiting().size() + batch_.rows.excerpts.size();
  const uint64_t held = backlog_.waiting_tokens() + batch_.extent.tokens + count * kOverheadTokens;
  if (pinned_tokens_ <= 4 * held + kSlackTokens) return;
  std::vector<Excerpt*> excerpts;
  excerpts.reserve(count);
  PacedForEach(backlog_.waiting(),
               [&](HeldExcerpt& waiting) { excerpts.push_back(&waiting.excerpt); });
  PacedForEach(batch_.rows.excerpts, [&](Excerpt& excerpt) { excerpts.push_back(&excerpt); });
  Detach(excerpts);
  pinned_tokens_ = held;
  if (excerpts.empty()) return;
  const auto detached = Metered(excerpts.front()->source.columns);
  PacedForEach(excerpts, [&](Excerpt* excerpt) { excerpt->source.columns = detached; });
}

// The same columns, which count towards HeldBytes while the result or a copy of it lives.
std::shared_ptr<const TokenColumns> Batcher::Metered(
    std::shared_ptr<const TokenColumns> columns) const {
  if (!columns) return nullptr;
  *column_bytes_ += columns->bytes();
  const TokenColumns* same = columns.get();
  return {same, [columns = std::move(columns), total = column_bytes_](const TokenColumns*) mutable {
            *total -= std::exchange(columns, nullptr)->bytes();
          }};
}

}  // namespace tokenfeed
