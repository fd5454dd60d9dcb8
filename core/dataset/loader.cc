#include "core/dataset/loader.h"

#include <string>
#include <utility>

#include "core/base/pacing.h"
#include "core/base/status.h"

namespace tokenfeed {
namespace {

// It is a multiple of RecordBlock::kBlockBytes, so that a file has the same blocks however it is
// cut.
constexpr uint64_t kPieceBytes = uint64_t{64} << 20;

absl::Status CheckPlanner(const std::string& expected) {
  if (expected.empty() || expected.starts_with(SafeFormat("%s-", kPlannerVersion))) {
    return absl::OkStatus();
  }
  return Error(absl::StatusCode::kFailedPrecondition,
               "expected_fingerprint is %s, which is not from a planner that this release has",
               Quoted(expected));
}

absl::Status CheckFingerprint(const std::string& expected, const std::string& found) {
  if (expected.empty() || expected == found) return absl::OkStatus();
  return Error(absl::StatusCode::kFailedPrecondition,
               "expected_fingerprint is %s, but this epoch's is %s: the files, the tokenizer, the "
               "plan, the seed or the epoch number differ",
               Quoted(expected), Quoted(found));
}

absl::StatusOr<std::shared_ptr<const CacheFile>> LoadPlan(const EpochSpec& spec,
                                                          const std::string& fingerprint,
                                                          const TokenStore& tokens,
                                                          CacheFolder& cache) {
  const std::string name = CacheFolder::NameFor(fingerprint, CacheFolder::kPlan);
  if (auto file = CacheFile::Find(cache, name)) return file;
  CacheDraft draft(cache);
  TF_ASSIGN_OR_RETURN(const PlanHeader header, WritePlan(spec, tokens, draft));
  return draft.Commit(name, header);
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Epoch>> LoadEpoch(const EpochSpec& spec,
                                                       const LoadContext& context) {
  TF_RETURN_IF_ERROR(CheckPlanner(spec.expected_fingerprint));
  TF_ASSIGN_OR_RETURN(const auto listing, Listing::Of(context.storage, spec.files, kPieceBytes));
  Buffer<uint64_t> pieces;
  for (uint64_t piece = 0; piece < listing->pieces(); ++piece) pieces.push_back(piece);
  const ShardRequest request{spec.recipe, listing, pieces, /*hash_blocks=*/true,
                             spec.batching.skip_bad_inputs};

  std::shared_ptr<const Epoch> epoch;
  TF_RETURN_IF_ERROR(WithShards(
      request, context, [&](const std::shared_ptr<const TokenStore>& tokens) -> absl::Status {
        TF_ASSIGN_OR_RETURN(const std::string content, ContentDigest(*tokens));
        std::string fingerprint = Fingerprint(spec, content);
        TF_RETURN_IF_ERROR(CheckFingerprint(spec.expected_fingerprint, fingerprint));
        TF_ASSIGN_OR_RETURN(auto plan_file, LoadPlan(spec, fingerprint, *tokens, context.cache));
        epoch = std::make_shared<const Epoch>(std::move(fingerprint), spec.batching, tokens,
                                              std::move(plan_file));
        return absl::OkStatus();
      }));
  return epoch;
}

}  // namespace tokenfeed
