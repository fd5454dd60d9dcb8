#include "core/cache/cache_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/time/clock.h"

#include "core/base/sha256.h"
#include "core/base/status.h"
#include "core/storage/waiting.h"

namespace tokenfeed {
namespace {

namespace fs = std::filesystem;

// Raise it with any change to what the files hold.
constexpr int kFormat = 2;

struct Entry {
  bool lasting = false;  // Otherwise it is of use only while it is held.
  absl::Time used;
  uint64_t size = 0;
  std::string name;
};

std::vector<Entry> ListEntries(const fs::path& folder) {
  constexpr size_t kDigits = 64;
  constexpr std::string_view kOldDigests = ".digests";  // An earlier release wrote these.
  std::vector<Entry> entries;
  std::error_code error;
  for (fs::directory_iterator file(folder, error); !error && file != fs::directory_iterator();
       file.increment(error)) {
    std::string name = file->path().filename();
    if (name.find_first_not_of("0123456789abcdef") != kDigits) continue;
    const std::string_view ending = std::string_view(name).substr(kDigits);
    const bool lasting = ending == CacheFolder::kTokens || ending == CacheFolder::kPlan ||
                         ending == CacheFolder::kSeen || ending == kOldDigests;
    if (!lasting && ending != CacheFolder::kDraft && ending != CacheFolder::kLock) continue;
    struct stat status{};
    if (lstat(file->path().c_str(), &status) != 0) continue;
    entries.push_back({lasting, absl::TimeFromTimespec(status.st_mtim),
                       static_cast<uint64_t>(status.st_size), std::move(name)});
  }
  return entries;
}

}  // namespace

CacheFolder::CacheFolder(const fs::path& path, uint64_t max_bytes, Warn warn, CacheLimitNames names)
    : path_(fs::absolute(path)),
      max_bytes_(max_bytes),
      warn_(std::move(warn)),
      names_(std::move(names)) {
  const absl::StatusOr<HeldFile> probe = Create(NameFor("probe", kDraft));
  if (probe.ok()) {
    probe->Remove();
  } else {
    WarnOfSpill(probe.status());
  }
}

std::string CacheFolder::NameFor(std::string_view key, std::string_view ending) {
  return Sha256Of(SafeFormat("%d %s %s", kFormat, TOKENFEED_VERSION, key)).append(ending);
}

absl::StatusOr<HeldFile> CacheFolder::Create(const std::string& name) {
  const BlockingCall waiting;
  absl::StatusOr<HeldFile> file;
  TF_RETURN_IF_ERROR(WithRoomOnDisk([&] {
    std::error_code error;
    fs::create_directories(path_, error);
    file = error ? CacheError(error.value()) : HeldFile::Open(PathOf(name), O_RDWR | O_CREAT);
    return file.status();
  }));
  return file;
}

absl::Status CacheFolder::Claim(uint64_t bytes) {
  const BlockingLock lock(room_mutex_);
  if (bytes > allowance_ && bytes <= max_bytes_ && absl::Now() >= next_look_) {
    const absl::Time start = absl::Now();
    // A look lists the whole folder, so it makes room for much more than is needed now.
    const uint64_t wanted = std::max(bytes, max_bytes_ / 16);
    const uint64_t used = Evict([&](uint64_t /*total*/) { return max_bytes_ - wanted; }).after;
    allowance_ = std::min(wanted, max_bytes_ - std::min(used, max_bytes_));
    // If the files in use fill the cache, spend at most a twentieth of the time on listing it
    // again.
    if (bytes > allowance_) next_look_ = start + 20 * (absl::Now() - start);
  }
  if (bytes > allowance_)
    return Error(absl::StatusCode::kOutOfRange, "the files in use fill %s", names_.max_bytes);
  allowance_ -= bytes;
  return absl::OkStatus();
}

absl::Status CacheFolder::WithRoomOnDisk(const std::function<absl::Status()>& write) {
  const auto a_little_less = [](uint64_t total) { return total - std::min(total, total / 16 + 1); };
  while (true) {
    absl::Status status = write();
    if (!absl::IsResourceExhausted(status)) return status;
    const BlockingLock lock(room_mutex_);
    const Usage usage = Evict(a_little_less);
    // Another thread may have made room meanwhile.
    if (usage.after == usage.before) return write();
  }
}

CacheFolder::Usage CacheFolder::Evict(const std::function<uint64_t(uint64_t)>& target) {
  const UninterruptedCall uninterrupted;
  std::vector<Entry> entries = ListEntries(path_);
  std::ranges::sort(entries, {}, [](const Entry& at) { return std::pair(at.lasting, at.used); });
  Usage usage;
  for (const Entry& entry : entries) usage.before += entry.size;
  usage.after = usage.before;
  const uint64_t most = target(usage.before);
  for (const Entry& entry : entries) {
    if (entry.lasting && usage.after <= most) break;
    if (Recall(entry.name)) continue;
    const absl::StatusOr<HeldFile> file = HeldFile::Open(PathOf(entry.name), O_RDWR);
    if (file.ok() && file->TryLock(LOCK_EX) && unlink(file->path.c_str()) == 0)
      usage.after -= entry.size;
  }
  return usage;
}

void CacheFolder::Remember(const std::string& name, const std::shared_ptr<const CacheFile>& file) {
  const WorkContext::Scope uncharged(nullptr);
  const absl::MutexLock lock(&mutex_);
  if (in_use_.size() >= prune_at_) {
    std::erase_if(in_use_, [](const auto& entry) { return entry.second.expired(); });
    prune_at_ = 2 * in_use_.size() + 64;
  }
  in_use_[name] = file;
}

std::shared_ptr<const CacheFile> CacheFolder::Recall(const std::string& name) {
  const absl::MutexLock lock(&mutex_);
  const auto found = in_use_.find(name);
  return found == in_use_.end() ? nullptr : found->second.lock();
}

void CacheFolder::Warning(const std::string& message) {
  const UninterruptedCall uninterrupted;
  {
    const absl::MutexLock lock(&mutex_);
    const auto [last, is_first] = warned_.emplace(message, absl::Now());
    if (!is_first && absl::Now() - last->second < absl::Minutes(1)) return;
    last->second = absl::Now();
  }
  warn_(message);
}

void CacheFolder::WarnOfSpill(const absl::Status& cause) {
  Warning(SafeFormat("the cache in %s cannot be written, so new tokens stay in memory%s%s: %s",
                     path_, names_.max_memory.empty() ? "" : ", within ", names_.max_memory,
                     cause.message()));
}

}  // namespace tokenfeed
