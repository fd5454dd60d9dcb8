// StreamBatches.

#include <utility>
#include <vector>

#include "absl/time/clock.h"

#include "core/base/work_context.h"
#include "core/feed/batcher.h"
#include "server/handlers/lay_out.h"
#include "server/handlers/operations.h"
#include "server/handlers/tokenize.h"

namespace tokenfeed::server {
namespace {

using Request = v1::StreamBatchesRequest;
using Reply = Planned<BatchEvent>;

constexpr uint32_t kDefaultLookahead = 1024;

Reply BatchReply(const BatchOptions& batching, PlannedBatch batch,
                 const TokenizerMetrics& metrics) {
  Reply reply{.bytes = batching.Bytes(batch.extent)};
  reply.make = [&batching, &metrics,
                batch = std::move(batch)](const Call& call) mutable -> absl::StatusOr<BatchEvent> {
    RecordRows rows;
    rows.parts.push_back(std::move(batch.rows));
    TF_ASSIGN_OR_RETURN(NumberedBatch numbered, LayOut(*batching.layout, std::move(rows),
                                                       {batch.index}, metrics, call.executor));
    return BatchEvent(std::move(numbered));
  };
  return reply;
}

uint64_t BytesOf(const std::vector<absl::StatusOr<EncodedInput>>& inputs) {
  uint64_t bytes = inputs.capacity() * sizeof(inputs[0]);
  const TokenColumns* last = nullptr;
  for (const auto& input : inputs) {
    if (input.ok() && std::exchange(last, input->columns.get()) != input->columns.get()) {
      bytes += last->bytes();
    }
  }
  return bytes;
}

class BatchStreamHandler final : public BatchStream {
 public:
  absl::Status Take(const WithInputs<Request>& request, const Call& call) override {
    arrival_ = absl::Now();
    if (!batcher_) TF_RETURN_IF_ERROR(Start(request.message, call));
    TF_ASSIGN_OR_RETURN(inputs_, TokenizeEach(request.list, *served_, *options_, call.executor));
    held_bytes_ = batcher_->HeldBytes() + BytesOf(inputs_);
    flush_ = request.message.flush();
    return absl::OkStatus();
  }

  absl::Status End() override {
    flush_ = stats_owed_ = true;
    return absl::OkStatus();
  }

  // Inputs go to the batcher one by one, so the replies are the same however they arrived.
  Event Next() override {
    if (!batcher_) return std::nullopt;
    while (true) {
      Checkpoint();
      if (auto batch = batcher_->Next()) {
        return BatchReply(batcher_->batching(), *std::move(batch), served_->metrics());
      }
      if (next_input_ < inputs_.size()) {
        TF_ASSIGN_OR_RETURN(auto skipped,
                            batcher_->Add(std::move(inputs_[next_input_++]), arrival_));
        CountDropped();
        if (skipped) return Reply::Ready(*std::move(skipped));
      } else if (std::exchange(flush_, false) || due() <= absl::Now()) {
        batcher_->Flush();
      } else {
        break;
      }
    }
    inputs_ = std::vector<absl::StatusOr<EncodedInput>>();
    next_input_ = 0;
    held_bytes_ = batcher_->HeldBytes();
    if (!std::exchange(stats_owed_, false) || !batcher_->stats()) return std::nullopt;
    return Reply::Ready(*batcher_->stats());
  }

  absl::Time due() const override {
    return batcher_ ? batcher_->OldestArrival() + max_delay_ : absl::InfiniteFuture();
  }

  uint64_t held_bytes() const override { return held_bytes_; }

 private:
  void CountDropped() {
    const uint64_t dropped = batcher_->stats().value_or(PackingStats()).dropped_tokens;
    served_->metrics().truncated_tokens.Add(dropped - std::exchange(dropped_, dropped));
  }

  absl::Status Start(const Request& request, const Call& call) {
    TF_ASSIGN_OR_RETURN(served_, call.catalog.Find(request.plan().tokenizer()));
    TF_ASSIGN_OR_RETURN(const BatchOptions batching,
                        ReadBatchOptions(request.plan(), served_->info()));
    FieldSet fields = batching.layout->fields();
    if (batching.skip_unlabelled) fields.insert(Field::kLabels);
    TF_ASSIGN_OR_RETURN(options_,
                        ReadInputOptions(request.plan().options(), fields, *served_, call.limits));
    if (request.max_delay_ms() > 0) max_delay_ = absl::Milliseconds(request.max_delay_ms());
    batcher_.emplace(batching, request.lookahead() > 0 ? request.lookahead() : kDefaultLookahead,
                     call.limits.max_reply_bytes, call.limits.max_held_tokens);
    return absl::OkStatus();
  }

  // From the first request.
  ServedTokenizer* served_ = nullptr;
  std::optional<InputOptions> options_;
  absl::Duration max_delay_ = absl::InfiniteDuration();
  std::optional<Batcher> batcher_;

  // From the latest request.
  std::vector<absl::StatusOr<EncodedInput>> inputs_;
  size_t next_input_ = 0;
  absl::Time arrival_;
  bool flush_ = false;

  uint64_t held_bytes_ = 0;
  uint64_t dropped_ = 0;  // How many dropped tokens have been added to the metrics.
  bool stats_owed_ = false;
};

}  // namespace

std::unique_ptr<BatchStream> NewBatchStream() { return std::make_unique<BatchStreamHandler>(); }

}  // namespace tokenfeed::server
