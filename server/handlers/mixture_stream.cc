// ReadMixture.

#include <memory>
#include <optional>
#include <utility>

#include "core/base/status.h"
#include "core/mixture/run.h"
#include "server/handlers/lay_out.h"
#include "server/handlers/load_watch.h"
#include "server/handlers/operations.h"
#include "server/messages/dataset_reader.h"

namespace tokenfeed::server {
namespace {

using MixtureReply = Planned<MixtureEvent>;

class MixtureStreamHandler final : public MixtureStream {
 public:
  explicit MixtureStreamHandler(DataLoads* loads) : loads_(loads) {}

  absl::Status Take(const v1::ReadMixtureRequest& request, const Call& call) override {
    if (loads_ == nullptr)
      return absl::FailedPreconditionError("ReadMixture is off: start the server with --data-root");
    if (spec_) return absl::InvalidArgumentError("ReadMixture takes one request");
    TF_ASSIGN_OR_RETURN(served_, call.catalog.Find(request.plan().tokenizer()));
    TF_ASSIGN_OR_RETURN(share_, ReadShare(request));
    TF_ASSIGN_OR_RETURN(MixtureSpec spec, ReadMixtureSpec(request, *served_, call.limits));
    TF_RETURN_IF_ERROR(spec.Check(share_.world_size));
    TF_ASSIGN_OR_RETURN(before_, MixtureState::Resume(request.checkpoint(), spec));
    balance_ = request.balance();
    spec_ = std::make_shared<const MixtureSpec>(std::move(spec));
    TF_ASSIGN_OR_RETURN(listing_, loads_->Join(spec_, *served_));
    return absl::OkStatus();
  }

  absl::Status End() override {
    return spec_ ? absl::OkStatus() : absl::InvalidArgumentError("the call has no request");
  }

  Event Next() override {
    while (spec_ && !has_ended_) {
      Checkpoint();
      if (!step_) {
        TF_RETURN_IF_ERROR(Advance());
        if (!step_) return Wait();
      }
      Event event = Serve();
      if (!event.ok()) TF_RETURN_IF_ERROR(Repair(event.status()));
      if (event.ok() && *event) return event;
    }
    return std::nullopt;
  }

  absl::Time due() const override { return watch_.due(); }

 private:
  uint64_t step_rows() const { return uint64_t{spec_->batching.batch_size} * share_.world_size; }

  // Sets `step_` to the next step or, if that needs a load that has not finished, `awaited_` to the
  // load.
  absl::Status Advance() {
    if (!sources_) {
      TF_ASSIGN_OR_RETURN(sources_, listing_.result());
      awaited_ = listing_.load;
      if (!sources_) return absl::OkStatus();
      listing_ = {};
      TF_RETURN_IF_ERROR(before_.Adopt(*spec_, *sources_));
      StartRun();
    }
    TF_RETURN_IF_ERROR(foreseen_);
    TF_ASSIGN_OR_RETURN(step_, run_->Next());
    if (!step_) return absl::OkStatus();
    awaited_.reset();
    watch_.Rest();
    next_leg_ = next_skipped_ = 0;
    return absl::OkStatus();
  }

  Event Wait() {
    const std::optional<Progress> progress = watch_.Look(*awaited_);
    return progress ? std::optional(MixtureReply::Ready(*progress)) : std::nullopt;
  }

  void StartRun() {
    const auto start = [this](const std::shared_ptr<const Source>& source,
                              WindowId id) -> PendingWindow {
      return [this, loading = loads_->Join(source, id, *served_)](
                 bool is_awaited) -> absl::StatusOr<std::shared_ptr<const SourceWindow>> {
        TF_RETURN_IF_ERROR(loading.status());
        if (is_awaited) awaited_ = loading->load;
        return loading->result();
      };
    };
    run_.emplace(*spec_, *sources_, before_, step_rows(), start);
  }

  // Returns the step's next message: a skipped record, on rank 0 only, or else this rank's batch.
  // If this rank gets no batch, it ends the step and returns nothing.
  Event Serve() {
    if (share_.rank == 0) {
      TF_ASSIGN_OR_RETURN(std::optional<SkippedRecord> skipped, NextSkipped());
      if (skipped) return MixtureReply::Ready(*std::move(skipped));
    }
    const BatchOptions& batching = spec_->batching;
    if (step_->rows.empty() ||
        (step_->rows.size() < step_rows() && share_.remainder == Remainder::kDrop))
      return EndStep();
    Buffer<StepRow> hand = step_->Deal(share_.rank, batching.batch_size, balance_);
    if (hand.empty() && share_.remainder == Remainder::kUneven) return EndStep();
    const uint64_t bytes = batching.Bytes(hand.empty() ? Extent::OfRow(1) : step_->ExtentOf(hand));
    return MixtureReply{
        bytes, [this, hand = std::move(hand)](const Call& call) { return Send(hand, call); }};
  }

  absl::StatusOr<std::optional<SkippedRecord>> NextSkipped() {
    for (; next_leg_ < step_->legs.size(); ++next_leg_, next_skipped_ = 0) {
      const Leg& leg = step_->legs[next_leg_];
      while (next_skipped_ < leg.skipped().size()) {
        const uint32_t number = leg.skipped().start + next_skipped_++;
        if (++seen_skipped_ <= sent_skipped_) continue;
        TF_ASSIGN_OR_RETURN(SkippedRecord skipped, leg.Skipped(number));
        ++sent_skipped_;
        repairs_ = 0;
        return skipped;
      }
    }
    return std::nullopt;
  }

  absl::StatusOr<MixtureEvent> Send(std::span<const StepRow> hand, const Call& call) {
    const BatchOptions& batching = spec_->batching;
    absl::StatusOr<MixedRows> mixed =
        hand.empty() ? MixedRows{RecordRows::Filler(batching, spec_->has_extras())}
                     : step_->Read(hand, batching, spec_->has_extras());
    if (!mixed.ok()) {
      // A planned reply must yield a message, so send an empty Progress. The batch is sent once the
      // damaged cache has been rebuilt.
      TF_RETURN_IF_ERROR(Repair(mixed.status()));
      return Progress{};
    }
    MixedBatch batch{.origins = std::move(mixed->origins), .checkpoint = run_->state().Serialize()};
    const BatchHeader header{step_->index, spec_->is_group(), hand.empty()};
    TF_ASSIGN_OR_RETURN(batch.batch, LayOut(*batching.layout, std::move(mixed->rows), header,
                                            served_->metrics(), call.executor));
    for (const auto& [name, source] : run_->state().sources)
      batch.progress.push_back({name, source.rows, source.passes()});
    CountDropped();
    EndStep();
    return MixtureEvent(std::move(batch));
  }

  // Rank 0 counts a window's dropped tokens in the step that takes its first row, so that they are
  // counted once.
  void CountDropped() const {
    for (const Leg& leg : step_->legs) {
      if (share_.rank == 0 && leg.rows.start == 0)
        served_->metrics().truncated_tokens.Add(leg.window->arranged().stats.dropped_tokens);
    }
  }

  std::nullopt_t EndStep() {
    has_ended_ = step_->rows.size() < step_rows();
    step_.reset();
    before_ = run_->state();
    repairs_ = 0;
    seen_skipped_ = sent_skipped_ = 0;
    if (!has_ended_) foreseen_ = run_->LoadAhead();
    return std::nullopt;
  }

  // If `error` is DATA_LOSS, which means a damaged cache, restarts the run from before this step,
  // and so reloads the damaged windows. Returns `error` for any other code, or after kMaxRepairs
  // tries.
  absl::Status Repair(const absl::Status& error) {
    if (!absl::IsDataLoss(error) || ++repairs_ > kMaxRepairs) return error;
    step_.reset();
    seen_skipped_ = 0;
    StartRun();
    return absl::OkStatus();
  }

  // From the request.
  DataLoads* loads_;
  ServedTokenizer* served_ = nullptr;
  std::shared_ptr<const MixtureSpec> spec_;
  Share share_;
  bool balance_ = false;

  Loading<Sources> listing_;
  std::shared_ptr<const Sources> sources_;
  std::shared_ptr<const DataLoad> awaited_;
  LoadWatch watch_;
  std::optional<MixtureRun> run_;
  absl::Status foreseen_;  // An error from LoadAhead, which is reported before the next step.
  bool has_ended_ = false;

  // The step that is being served.
  MixtureState before_;
  std::optional<Step> step_;
  int repairs_ = 0;
  size_t next_leg_ = 0;
  uint32_t next_skipped_ = 0;
  // How many of the step's skipped records this try has come to, and how many have been sent in all
  // tries. After a repair, those already sent are not sent again.
  uint64_t seen_skipped_ = 0;
  uint64_t sent_skipped_ = 0;
};

}  // namespace

std::unique_ptr<MixtureStream> NewMixtureStream(DataLoads* loads) {
  return std::make_unique<MixtureStreamHandler>(loads);
}

}  // namespace tokenfeed::server
