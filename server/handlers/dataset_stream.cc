// ReadDataset.

#include <algorithm>
#include <utility>

#include "absl/time/clock.h"

#include "core/base/status.h"
#include "server/handlers/lay_out.h"
#include "server/handlers/operations.h"
#include "server/messages/dataset_reader.h"
#include "server/runtime/epoch_loads.h"

namespace tokenfeed::server {
namespace {

using Reply = Planned<DatasetEvent>;

constexpr absl::Duration kProgressInterval = absl::Milliseconds(250);
// So that a long list of them does not keep the first batch waiting.
constexpr uint64_t kSkippedPerBatch = 1024;
// For one batch. A cache that is damaged as fast as it is built will not get better.
constexpr int kMaxRepairs = 3;

class DatasetStreamHandler final : public EpochStream {
 public:
  explicit DatasetStreamHandler(EpochLoads* loads) : loads_(loads) {}

  absl::Status Take(const v1::ReadDatasetRequest& request, const Call& call) override {
    if (loads_ == nullptr) {
      return absl::FailedPreconditionError("ReadDataset is off: start the server with --data-root");
    }
    if (spec_) return absl::InvalidArgumentError("ReadDataset takes one request");
    TF_ASSIGN_OR_RETURN(served_, call.catalog.Find(request.plan().tokenizer()));
    TF_ASSIGN_OR_RETURN(spec_, ReadEpochSpec(request, served_->tokenizer()));
    TF_ASSIGN_OR_RETURN(share_, ReadShare(request));
    return StartLoading();
  }

  absl::Status End() override {
    return spec_ ? absl::OkStatus() : absl::InvalidArgumentError("the call has no request");
  }

  Event Next() override {
    if (load_) {
      Event news = Await();
      if (!epoch_) return news;
    }
    if (!std::exchange(announced_, true)) return Announce();
    Event event = Serve();
    if (event.ok()) return event;
    TF_RETURN_IF_ERROR(Repair(event.status()));
    return std::nullopt;
  }

  absl::Time due() const override { return load_ ? next_look_ : absl::InfiniteFuture(); }

 private:
  Reply Announce() const {
    // What an epoch leaves out is counted once, with its first batch.
    if (const auto stats = epoch_->stats(); stats && share_.IndexAt(0) == 0) {
      served_->metrics().truncated_tokens.Add(stats->dropped_tokens);
    }
    return Reply::Ready(
        EpochSummary{epoch_->fingerprint(), epoch_->records(), epoch_->batches(), epoch_->stats()});
  }

  absl::Status StartLoading() {
    epoch_.reset();
    TF_ASSIGN_OR_RETURN(load_, loads_->Join(*spec_, *served_));
    load_start_ = next_look_ = absl::Now();
    return absl::OkStatus();
  }

  // Gives any news of the load, or else takes the epoch if it is ready.
  Event Await() {
    const absl::Time now = absl::Now();
    // Looking again after a part of the time so far delays a short load as little as a long one.
    next_look_ =
        now + std::clamp((now - load_start_) / 8, absl::Milliseconds(1), absl::Milliseconds(50));
    EpochLoad::State state = load_->state();
    if (state.result && !state.result->ok()) return state.result->status();
    if (state.progress != progress_ && (state.result || now >= next_progress_)) {
      progress_ = state.progress;
      next_progress_ = now + kProgressInterval;
      if (progress_) return Reply::Ready(*progress_);
    }
    if (state.result) {
      epoch_ = **std::move(state.result);
      load_.reset();
    }
    return std::nullopt;
  }

  Event Serve() {
    const bool batches_left = step_ < share_.Steps(epoch_->batches());
    if (share_.rank == 0 && skipped_ < epoch_->skipped() &&
        (!batches_left || skipped_ / kSkippedPerBatch <= step_)) {
      TF_ASSIGN_OR_RETURN(SkippedInput skipped, epoch_->Skipped(skipped_));
      ++skipped_;
      return Reply::Ready(std::move(skipped));
    }
    if (!batches_left) return std::nullopt;
    const uint64_t index = share_.IndexAt(step_);
    if (index >= epoch_->batches()) {
      return Reply{
          spec_->plan.Bytes(FillerBatch(spec_->plan, index).extent),
          [this, index](const Call& call) { return Send(FillerBatch(spec_->plan, index), call); }};
    }
    TF_ASSIGN_OR_RETURN(const StoredBatch batch, epoch_->Find(index));
    return Reply{spec_->plan.Bytes(batch.extent),
                 [this, index, batch](const Call& call) { return Send(index, batch, call); }};
  }

  absl::StatusOr<DatasetEvent> Send(uint64_t index, const StoredBatch& batch, const Call& call) {
    absl::StatusOr<Rows> rows = epoch_->Read(batch);
    if (rows.ok()) return Send({index, *std::move(rows), batch.extent}, call);
    // Some message is owed, and the batch will come once the cache is whole again.
    TF_RETURN_IF_ERROR(Repair(rows.status()));
    return Progress{};
  }

  absl::StatusOr<DatasetEvent> Send(PlannedBatch batch, const Call& call) {
    ++step_;
    repairs_ = 0;
    const bool filler = batch.index >= epoch_->batches();
    TF_ASSIGN_OR_RETURN(NumberedBatch numbered, LayOut(spec_->plan, std::move(batch), filler,
                                                       served_->metrics(), call.executor));
    return DatasetEvent(std::move(numbered));
  }

  // Loads the very same epoch again, if `error` is damage to the cache.
  absl::Status Repair(const absl::Status& error) {
    if (!absl::IsDataLoss(error) || ++repairs_ > kMaxRepairs) return error;
    spec_->expected_fingerprint = epoch_->fingerprint();
    return StartLoading();
  }

  EpochLoads* loads_;
  ServedTokenizer* served_ = nullptr;
  std::optional<EpochSpec> spec_;
  Share share_;

  // Once the request is taken, one of these is set.
  std::shared_ptr<const EpochLoad> load_;
  std::shared_ptr<const Epoch> epoch_;
  absl::Time load_start_;
  absl::Time next_look_;
  absl::Time next_progress_;
  int repairs_ = 0;

  // What has been sent.
  std::optional<Progress> progress_;
  bool announced_ = false;
  uint64_t skipped_ = 0;
  uint64_t step_ = 0;
};

}  // namespace

std::unique_ptr<EpochStream> NewDatasetStream(EpochLoads* loads) {
  return std::make_unique<DatasetStreamHandler>(loads);
}

}  // namespace tokenfeed::server
