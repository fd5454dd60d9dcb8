#include "core/dataset/loader.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/time/clock.h"

#include "core/base/pacing.h"
#include "core/base/status.h"
#include "core/dataset/digest_memo.h"
#include "core/dataset/scan.h"

namespace tokenfeed {
namespace {

absl::Status CheckPlanner(const std::string& expected) {
  if (expected.empty() || expected.starts_with(SafeFormat("%s-", kPlannerVersion))) {
    return absl::OkStatus();
  }
  return Error(absl::StatusCode::kFailedPrecondition,
               "expected_fingerprint is %s, which is not from a planner that this release has",
               Quoted(expected));
}

absl::StatusOr<std::vector<Syntax>> SyntaxesOf(std::span<const DataFile> files,
                                               const Columns& columns) {
  std::vector<Syntax> syntaxes;
  for (const DataFile& file : files) {
    Checkpoint();
    TF_ASSIGN_OR_RETURN(const FileFormat format, FileFormat::Of(file.path));
    if (format.syntax == Syntax::kText && columns.count() > 1) {
      return InvalidArgument("%s: a text file has one column, and two were asked for", file.path);
    }
    syntaxes.push_back(format.syntax);
  }
  return syntaxes;
}

class Loader {
 public:
  Loader(const EpochSpec& spec, const EncodeFunction& encode, const DatasetFolders& folders,
         Supervisor& supervisor)
      : spec_(spec),
        encode_(encode),
        root_(folders.root),
        cache_(folders.cache),
        supervisor_(supervisor) {}

  absl::StatusOr<std::shared_ptr<const Epoch>> Load() && {
    const absl::Time listed = absl::Now();
    TF_ASSIGN_OR_RETURN(files_, root_.List(spec_.files));
    TF_ASSIGN_OR_RETURN(syntaxes_, SyntaxesOf(files_, spec_.recipe.columns));
    DigestMemo memo(cache_, files_, listed);
    TF_ASSIGN_OR_RETURN(CacheFile token_file, LoadTokens(memo));
    TokenStore tokens(std::move(token_file), spec_.recipe, std::move(files_));
    TF_ASSIGN_OR_RETURN(CacheFile plan_file, LoadPlan(tokens));
    return std::make_shared<const Epoch>(fingerprint_, spec_.plan, std::move(tokens),
                                         std::move(plan_file));
  }

 private:
  absl::StatusOr<CacheFile> LoadTokens(DigestMemo& memo) {
    std::vector<std::string> digests = memo.Load();
    if (!digests.empty() && std::ranges::none_of(digests, &std::string::empty)) {
      TF_RETURN_IF_ERROR(Identify(digests));
      if (auto file = CacheFile::Open(cache_, tokens_name_)) return *std::move(file);
    }
    TF_ASSIGN_OR_RETURN(const BuildLock lock,
                        cache_.Lock(memo.key() + spec_.recipe.Key(), supervisor_));
    // Files that were never seen are hashed as they are tokenized, and so read only once.
    digests = memo.Load();
    if (!digests.empty()) {
      TF_RETURN_IF_ERROR(HashUnknown(memo, digests));
      TF_RETURN_IF_ERROR(Identify(digests));
      if (auto file = CacheFile::Open(cache_, tokens_name_)) return *std::move(file);
    }
    return BuildTokens(memo, lock);
  }

  absl::Status HashUnknown(DigestMemo& memo, std::vector<std::string>& digests) {
    std::vector<DataFile> unknown;
    for (size_t i = 0; i < files_.size(); ++i) {
      CheckpointNear(i);
      if (!digests[i].empty()) continue;
      PacedMakeRoom(unknown);
      unknown.push_back(files_[i]);
    }
    if (unknown.empty()) return absl::OkStatus();
    TF_ASSIGN_OR_RETURN(auto found, Scan(root_, unknown, supervisor_));
    auto next = found.begin();
    PacedForEach(digests, [&](std::string& digest) {
      if (digest.empty()) digest = std::move(*next++);
    });
    return memo.Save(digests);
  }

  absl::StatusOr<CacheFile> BuildTokens(DigestMemo& memo, const BuildLock& lock) {
    const auto report = [&](Progress progress) {
      supervisor_.Report(progress);
      lock.Publish(progress);
    };
    TF_ASSIGN_OR_RETURN(const auto draft, CacheDraft::Create(cache_));
    TF_ASSIGN_OR_RETURN(
        const WrittenTokens written,
        WriteTokens({root_, files_, syntaxes_, spec_.recipe, encode_, spec_.plan.skip_bad_inputs},
                    *draft, supervisor_, report));
    // The work is kept even if it is not what was expected.
    const absl::Status expected = Identify(written.digests);
    TF_ASSIGN_OR_RETURN(CacheFile file, draft->Commit(tokens_name_, written.header));
    TF_RETURN_IF_ERROR(memo.Save(written.digests));
    TF_RETURN_IF_ERROR(expected);
    return file;
  }

  // Derives the names from the files' content, and checks the fingerprint.
  absl::Status Identify(std::span<const std::string> digests) {
    const std::string content = ContentDigest(syntaxes_, digests);
    tokens_name_ = CacheFolder::NameFor(content + spec_.recipe.Key(), CacheFolder::kTokens);
    fingerprint_ = Fingerprint(spec_, content);
    const std::string& expected = spec_.expected_fingerprint;
    if (expected.empty() || expected == fingerprint_) return absl::OkStatus();
    return Error(
        absl::StatusCode::kFailedPrecondition,
        "expected_fingerprint is %s, but this epoch's is %s: the files, the tokenizer, the "
        "plan, the seed or the epoch number differ",
        Quoted(expected), Quoted(fingerprint_));
  }

  absl::StatusOr<CacheFile> LoadPlan(const TokenStore& tokens) {
    const std::string name = CacheFolder::NameFor(fingerprint_, CacheFolder::kPlan);
    if (auto file = CacheFile::Open(cache_, name)) return *std::move(file);
    TF_ASSIGN_OR_RETURN(const BuildLock lock, cache_.Lock(fingerprint_, supervisor_));
    if (auto file = CacheFile::Open(cache_, name)) return *std::move(file);
    TF_ASSIGN_OR_RETURN(const auto draft, CacheDraft::Create(cache_));
    TF_ASSIGN_OR_RETURN(const PlanHeader header, WritePlan(spec_, tokens, *draft));
    return draft->Commit(name, header);
  }

  const EpochSpec& spec_;
  const EncodeFunction& encode_;
  const DataRoot& root_;
  const CacheFolder& cache_;
  Supervisor& supervisor_;

  std::vector<DataFile> files_;
  std::vector<Syntax> syntaxes_;
  std::string tokens_name_;
  std::string fingerprint_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<const Epoch>> LoadEpoch(const EpochSpec& spec,
                                                       const EncodeFunction& encode,
                                                       const DatasetFolders& folders,
                                                       Supervisor& supervisor) {
  TF_RETURN_IF_ERROR(CheckPlanner(spec.expected_fingerprint));
  auto epoch = Loader(spec, encode, folders, supervisor).Load();
  // The planner found the tokens damaged, and they are now gone.
  if (absl::IsDataLoss(epoch.status())) return Loader(spec, encode, folders, supervisor).Load();
  return epoch;
}

}  // namespace tokenfeed
