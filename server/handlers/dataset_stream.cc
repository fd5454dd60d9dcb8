// ReadDataset.

#include <optional>
#include <utility>

#include "core/base/status.h"
#include "server/handlers/lay_out.h"
#include "server/handlers/load_watch.h"
#include "server/handlers/operations.h"
#include "server/messages/dataset_reader.h"
#include "server/runtime/data_loads.h"

namespace tokenfeed::server {
namespace {

using EpochReply = Planned<DatasetEvent>;

// So that a long list of them does not keep the first batch waiting.
constexpr uint64_t kSkippedPerBatch = 1024;

class DatasetStreamHandler final : public EpochStream {
 public:
  explicit DatasetStreamHandler(DataLoads* loads) : loads_(loads) {}

  absl::Status Take(const v1::ReadDatasetRequest& request, const Call& call) override {
    if (loads_ == nullptr) {
      return absl::FailedPreconditionError("ReadDataset is off: start the server with --data-root");
    }
    if (spec_) return absl::InvalidArgumentError("ReadDataset takes one request");
    TF_ASSIGN_OR_RETURN(served_, call.catalog.Find(request.plan().tokenizer()));
    TF_ASSIGN_OR_RETURN(spec_, ReadEpochSpec(request, *served_, call.limits));
    TF_ASSIGN_OR_RETURN(share_, ReadShare(request));
    return StartLoading();
  }

  absl::Status End() override {
    return spec_ ? absl::OkStatus() : absl::InvalidArgumentError("the call has no request");
  }

  Event Next() override {
    if (loading_.load) {
      Event news = Await();
      if (!epoch_) return news;
    }
    if (!std::exchange(announced_, true)) return Announce();
    Event event = Serve();
    if (event.ok()) return event;
    TF_RETURN_IF_ERROR(Repair(event.status()));
    return Next();
  }

  absl::Time due() const override { return watch_.due(); }

 private:
  EpochReply Announce() const {
    // What an epoch leaves out is counted once, with its first batch.
    if (const auto stats = epoch_->stats(); stats && share_.IndexAt(0) == 0) {
      served_->metrics().truncated_tokens.Add(stats->dropped_tokens);
    }
    return EpochReply::Ready(
        EpochSummary{epoch_->fingerprint(), epoch_->records(), epoch_->batches(), epoch_->stats()});
  }

  absl::Status StartLoading() {
    epoch_.reset();
    TF_ASSIGN_OR_RETURN(loading_, loads_->Join(*spec_, *served_));
    return absl::OkStatus();
  }

  // Gives any news of the load, or else takes the epoch if it is ready.
  Event Await() {
    TF_ASSIGN_OR_RETURN(std::shared_ptr<const Epoch> loaded, loading_.result());
    if (const std::optional<Progress> progress = watch_.Look(*loading_.load))
      return EpochReply::Ready(*progress);
    if (loaded) {
      epoch_ = std::move(loaded);
      loading_ = {};
      watch_.Rest();
    }
    return std::nullopt;
  }

  Event Serve() {
    const bool batches_left = step_ < share_.Steps(epoch_->batches());
    if (share_.rank == 0 && skipped_ < epoch_->skipped() &&
        (!batches_left || skipped_ / kSkippedPerBatch <= step_)) {
      TF_ASSIGN_OR_RETURN(SkippedInput skipped, epoch_->Skipped(skipped_));
      ++skipped_;
      repairs_ = 0;
      return EpochReply::Ready(std::move(skipped));
    }
    if (!batches_left) return std::nullopt;
    const uint64_t index = share_.IndexAt(step_);
    if (index >= epoch_->batches()) {
      const bool with_extras = !spec_->recipe.columns.extra_keys.empty();
      return EpochReply{spec_->plan.Bytes(Extent::OfRow(1)),
                        [this, index, with_extras](const Call& call) {
                          return Send(index, RecordRows::Filler(spec_->plan, with_extras), call);
                        }};
    }
    TF_ASSIGN_OR_RETURN(const StoredBatch batch, epoch_->Find(index));
    return EpochReply{spec_->plan.Bytes(batch.extent),
                      [this, index, batch](const Call& call) { return Send(index, batch, call); }};
  }

  absl::StatusOr<DatasetEvent> Send(uint64_t index, const StoredBatch& batch, const Call& call) {
    absl::StatusOr<RecordRows> rows = epoch_->Read(batch);
    if (rows.ok()) return Send(index, *std::move(rows), call);
    // Some message is owed, and the batch will come once the cache is whole again.
    TF_RETURN_IF_ERROR(Repair(rows.status()));
    return Progress{};
  }

  absl::StatusOr<DatasetEvent> Send(uint64_t index, RecordRows rows, const Call& call) {
    ++step_;
    repairs_ = 0;
    const BatchLabel label{index, spec_->recipe.columns.is_group, index >= epoch_->batches()};
    TF_ASSIGN_OR_RETURN(NumberedBatch numbered, LayOut(*spec_->plan.layout, std::move(rows), label,
                                                       served_->metrics(), call.executor));
    return DatasetEvent(std::move(numbered));
  }

  // Loads the very same epoch again, if `error` is damage to the cache.
  absl::Status Repair(const absl::Status& error) {
    if (!absl::IsDataLoss(error) || ++repairs_ > kMaxRepairs) return error;
    spec_->expected_fingerprint = epoch_->fingerprint();
    return StartLoading();
  }

  DataLoads* loads_;
  ServedTokenizer* served_ = nullptr;
  std::optional<EpochSpec> spec_;
  Share share_;

  // Once the request is taken, one of these is set.
  Loading<Epoch> loading_;
  std::shared_ptr<const Epoch> epoch_;
  LoadWatch watch_;
  int repairs_ = 0;

  // What has been sent.
  bool announced_ = false;
  uint64_t skipped_ = 0;
  uint64_t step_ = 0;
};

}  // namespace

std::unique_ptr<EpochStream> NewDatasetStream(DataLoads* loads) {
  return std::make_unique<DatasetStreamHandler>(loads);
}

}  // namespace tokenfeed::server
