// `tokenfeed inspect`. A run's rows follow from its request, so they are made again here.

#include <google/protobuf/util/json_util.h>

#include <memory>
#include <string>
#include <utility>

#include "core/base/file.h"
#include "core/base/status.h"
#include "core/dataset/loader.h"
#include "core/mixture/run.h"
#include "core/records/content.h"
#include "server/corpus/corpus.h"
#include "server/corpus/sequence_printer.h"
#include "server/corpus/workshop.h"
#include "server/messages/dataset_reader.h"

namespace tokenfeed::corpus {
namespace {

// The user's own file may bring a chat template.
constexpr server::Limits kLimits{.allow_request_templates = true};

absl::Status PastTheEnd(uint64_t step, uint64_t steps) {
  return InvalidArgument("there is no step %d: the run has %d steps", step, steps);
}

class Inspector {
 public:
  Inspector(const InspectFlags& flags, Workshop& workshop, const LoadContext& context)
      : flags_(flags), workshop_(workshop), context_(context) {}

  absl::Status Show(const v1::ReadDatasetRequest& request) {
    TF_ASSIGN_OR_RETURN(const EpochSpec spec,
                        server::ReadEpochSpec(request, workshop_.served(), kLimits));
    TF_ASSIGN_OR_RETURN(Share share, server::ReadShare(request));
    TF_ASSIGN_OR_RETURN(const Span ranks, RanksOf(share));
    TF_ASSIGN_OR_RETURN(const auto epoch, LoadEpoch(spec, context_));
    workshop_.EndProgress();
    share.rank = 0;
    if (flags_.step >= share.Steps(epoch->batches()))
      return PastTheEnd(flags_.step, share.Steps(epoch->batches()));
    SequencePrinter printer(*spec.recipe.tokenizer, spec.batching, flags_.as_json);
    for (share.rank = ranks.start;
         share.rank < ranks.end && share.IndexAt(flags_.step) < epoch->batches(); ++share.rank) {
      printer.StartBatch(share.rank);
      TF_ASSIGN_OR_RETURN(const StoredBatch batch, epoch->Find(share.IndexAt(flags_.step)));
      TF_ASSIGN_OR_RETURN(const Buffer<StoredExcerpt> excerpts, epoch->ExcerptsOf(batch));
      for (const StoredExcerpt& excerpt : excerpts)
        TF_RETURN_IF_ERROR(printer.Print(epoch->tokens(), excerpt, "", spec.epoch));
    }
    return absl::OkStatus();
  }

  absl::Status Show(const v1::ReadMixtureRequest& request) {
    TF_ASSIGN_OR_RETURN(const MixtureSpec spec,
                        server::ReadMixtureSpec(request, workshop_.served(), kLimits));
    TF_ASSIGN_OR_RETURN(const Share share, server::ReadShare(request));
    TF_ASSIGN_OR_RETURN(const Span ranks, RanksOf(share));
    TF_RETURN_IF_ERROR(spec.Check(share.world_size));
    TF_ASSIGN_OR_RETURN(const Step step, FindStep(spec, request.checkpoint(), share.world_size));
    workshop_.EndProgress();
    SequencePrinter printer(workshop_.served().tokenizer(), spec.batching, flags_.as_json);
    absl::Status status;
    for (uint32_t rank = ranks.start; rank < ranks.end; ++rank) {
      printer.StartBatch(rank);
      for (const StepRow at : step.Deal(rank, spec.batching.batch_size, request.balance())) {
        const Leg& leg = step.legs[at.leg];
        leg.window->ForEachExcerpt(at.row, [&](const StoredExcerpt& excerpt) {
          if (status.ok())
            status = printer.Print(leg.window->tokens(), excerpt, leg.source->name(), leg.pass);
        });
      }
    }
    return status;
  }

 private:
  absl::StatusOr<Span> RanksOf(const Share& share) const {
    if (!flags_.rank) return Span{0, share.world_size};
    if (*flags_.rank < share.world_size) return Span{*flags_.rank, *flags_.rank + 1};
    return InvalidArgument("--rank is %d, but the run has %d ranks", *flags_.rank,
                           share.world_size);
  }

  absl::StatusOr<Step> FindStep(const MixtureSpec& spec, std::string_view checkpoint,
                                uint32_t world_size) const {
    TF_ASSIGN_OR_RETURN(MixtureState state, MixtureState::Resume(checkpoint, spec));
    if (flags_.step < state.steps)
      return InvalidArgument("the request starts at step %d, after step %d; use an earlier one",
                             state.steps, flags_.step);
    TF_ASSIGN_OR_RETURN(const auto sources, ListSources(context_.storage, spec));
    TF_RETURN_IF_ERROR(state.Adopt(spec, *sources));
    const auto load_now = [&](const std::shared_ptr<const Source>& source,
                              WindowId id) -> PendingWindow {
      return [window = SourceWindow::Load(*source, id, context_)](bool /*is_awaited*/) {
        return window;
      };
    };
    MixtureRun run(spec, *sources, std::move(state),
                   uint64_t{spec.batching.batch_size} * world_size, load_now);
    while (true) {
      TF_ASSIGN_OR_RETURN(std::optional<Step> step, run.Next());
      if (!step) continue;
      if (step->rows.empty()) return PastTheEnd(flags_.step, step->index);
      if (step->index == flags_.step) return *std::move(step);
    }
  }

  const InspectFlags& flags_;
  Workshop& workshop_;
  const LoadContext& context_;
};

}  // namespace

absl::Status Inspect(const InspectFlags& flags, const server::NamedTokenizer& tokenizer) {
  using google::protobuf::util::JsonStringToMessage;
  TF_ASSIGN_OR_RETURN(std::string json, ReadFile(flags.request, size_t{256} << 20));
  if (json.starts_with(kByteOrderMark)) json.erase(0, kByteOrderMark.size());
  const absl::StatusOr<std::shared_ptr<const Storage>> storage =
      Storage::At(flags.data_root, "--data-root");
  TF_RETURN_IF_ERROR(WithContext("--data-root", storage.status()));
  Workshop workshop(tokenizer);
  CacheFolder cache(flags.cache_dir, flags.max_cache_bytes, Warn,
                    {.max_bytes = "--max-cache-bytes"});
  const LoadContext context{**storage, cache, workshop.encoders(), workshop};
  Inspector inspector(flags, workshop, context);

  v1::ReadMixtureRequest mixture;
  const auto as_mixture = JsonStringToMessage(json, &mixture);
  if (as_mixture.ok()) return inspector.Show(mixture);
  v1::ReadDatasetRequest dataset;
  const auto as_dataset = JsonStringToMessage(json, &dataset);
  if (as_dataset.ok()) return inspector.Show(dataset);
  return InvalidArgument("%s is neither a ReadMixtureRequest (%s) nor a ReadDatasetRequest (%s)",
                         flags.request, std::string(as_mixture.message()),
                         std::string(as_dataset.message()));
}

}  // namespace tokenfeed::corpus
