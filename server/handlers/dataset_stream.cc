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

// The most skipped records that are reported before each batch, so that a long list of them does
// not delay the first batch.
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
    // Only the stream that starts at batch 0 counts the epoch's dropped tokens, so that they are
    // not counted again for each rank.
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

  // Returns the load's progress if some is to be sent. Otherwise, if the load has finished, sets
  // `epoch_`.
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
      return EpochReply{
          spec_->batching.Bytes(Extent::OfRow(1)), [this, index, with_extras](const Call& call) {
            return Send(index, RecordRows::Filler(spec_->batching, with_extras), call);
          }};
    }
    TF_ASSIGN_OR_RETURN(const StoredBatch batch, epoch_->Find(index));
    return EpochReply{spec_->batching.Bytes(batch.extent),
                      [this, index, batch](const Call& call) { return Send(index, batch, call); }};
  }

  absl::StatusOr<DatasetEvent> Send(uint64_t index, const StoredBatch& batch, const Call& call) {
    absl::StatusOr<RecordRows> rows = epoch_->Read(batch);
    if (rows.ok()) return Send(index, *std::move(rows), call);
    // A planned reply must yield a message, so send an empty Progress. The batch is sent once the
    // damaged cache has been rebuilt.
    TF_RETURN_IF_ERROR(Repair(rows.status()));
    return Progress{};
  }

  absl::StatusOr<DatasetEvent> Send(uint64_t index, RecordRows rows, const Call& call) {
    ++step_;
    repairs_ = 0;
    const BatchHeader header{index, spec_->recipe.columns.is_group, index >= epoch_->batches()};
    TF_ASSIGN_OR_RETURN(NumberedBatch numbered, LayOut(*spec_->batching.layout, std::move(rows),
                                                       header, served_->metrics(), call.executor));
    return DatasetEvent(std::move(numbered));
  }

  // If `error` is DATA_LOSS, which means a damaged cache, starts loading the same epoch again.
  // Returns `error` for any other code, or after kMaxRepairs tries.
  absl::Status Repair(const absl::Status& error) {
    if (!absl::IsDataLoss(error) || ++repairs_ > kMaxRepairs) return error;
    spec_->expected_fingerprint = epoch_->fingerprint();
    return StartLoading();
  }

  DataLoads* loads_;
  ServedTokenizer* served_ = nullptr;
  std::optional<EpochSpec> spec_;
  Share share_;

  // After the request, `loading_` is set while the epoch loads, and `epoch_` once it has.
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
