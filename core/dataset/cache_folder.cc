#include "core/dataset/cache_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <random>
#include <tuple>
#include <vector>

#include "absl/time/clock.h"

#include "core/base/sha256.h"
#include "core/base/status.h"
#include "core/base/work_context.h"
#include "core/dataset/waiting.h"

namespace tokenfeed {
namespace {

namespace fs = std::filesystem;

// Raise it with any change to what the files hold.
constexpr int kFormat = 1;

constexpr std::string_view kDraft = ".draft";
constexpr std::string_view kLock = ".lock";
// Held while drafts are made, grown or cleared away.
constexpr const char* kFolderLock = "tokenfeed.lock";

struct Entry {
  bool lasting = false;  // Otherwise it is of use only while it is held.
  fs::file_time_type used;
  uint64_t size = 0;
  fs::path path;
};

std::vector<Entry> ListEntries(const fs::path& folder) {
  constexpr size_t kDigits = 64;
  std::vector<Entry> entries;
  std::error_code error;
  for (const fs::directory_entry& file : fs::directory_iterator(folder, error)) {
    const std::string name = file.path().filename();
    if (name.find_first_not_of("0123456789abcdef") != kDigits) continue;
    const std::string_view ending = std::string_view(name).substr(kDigits);
    const bool lasting = ending == CacheFolder::kDigests || ending == CacheFolder::kTokens ||
                         ending == CacheFolder::kPlan;
    if (!lasting && ending != kDraft && ending != kLock) continue;
    Entry entry{lasting, file.last_write_time(error), file.file_size(error), file.path()};
    if (!error) entries.push_back(std::move(entry));
  }
  return entries;
}

bool HasItsName(const HeldFile& file) {
  const BlockingCall waiting;
  struct stat held{};
  struct stat named{};
  return fstat(file.descriptor.get(), &held) == 0 && stat(file.path.c_str(), &named) == 0 &&
         held.st_ino == named.st_ino;
}

}  // namespace

void HeldFile::Remove() const {
  const BlockingCall waiting;
  if (HasItsName(*this)) unlink(path.c_str());
}

void BuildLock::Publish(Progress progress) const {
  const BlockingCall waiting;
  std::ignore = pwrite(file_.descriptor.get(), &progress, sizeof(progress), 0);
}

absl::StatusOr<CacheFolder> CacheFolder::Open(const fs::path& path, uint64_t max_bytes) {
  CacheFolder folder(fs::absolute(path), max_bytes);
  TF_ASSIGN_OR_RETURN(const HeldFile probe, folder.NewDraft());
  const absl::Status status = folder.Grow(probe, 0, 0).status();
  probe.Remove();
  TF_RETURN_IF_ERROR(status);
  return folder;
}

std::string CacheFolder::NameFor(std::string_view key, std::string_view ending) {
  return Sha256Of(SafeFormat("%d %s %s", kFormat, TOKENFEED_VERSION, key)).append(ending);
}

absl::Status CacheFolder::SystemError(int number) {
  return absl::ErrnoToStatus(number, "the cache in --cache-dir cannot be used");
}

// With `lock` as for flock, or 0 for none.
absl::StatusOr<HeldFile> CacheFolder::OpenLocked(const std::string& name, int flags,
                                                 int lock) const {
  const BlockingCall waiting;
  std::error_code error;
  if (flags & O_CREAT) fs::create_directories(path_, error);  // It may be deleted at any time.
  if (error) return SystemError(error.value());
  HeldFile file{.path = path_ / name};
  const int number = open(file.path.c_str(), flags | O_CLOEXEC | O_NOFOLLOW, 0666);
  if (number < 0) return SystemError(errno);
  file.descriptor = Descriptor(number);
  if (lock != 0 && TEMP_FAILURE_RETRY(flock(number, lock)) != 0) return SystemError(errno);
  return file;
}

absl::StatusOr<HeldFile> CacheFolder::Hold(const std::string& name) const {
  const BlockingCall waiting;
  TF_ASSIGN_OR_RETURN(HeldFile file, OpenLocked(name, O_RDONLY, LOCK_SH));
  futimens(file.descriptor.get(), nullptr);
  return file;
}

absl::StatusOr<HeldFile> CacheFolder::NewDraft() const {
  const UninterruptedCall uninterrupted;
  TF_ASSIGN_OR_RETURN(const HeldFile guard, OpenLocked(kFolderLock, O_RDWR | O_CREAT, LOCK_EX));
  std::random_device random;
  const std::string name = NameFor(SafeFormat("%x %x", random(), random()), kDraft);
  return OpenLocked(name, O_RDWR | O_CREAT | O_EXCL, LOCK_SH);
}

// Returns the size of the files that are left, apart from `draft`.
uint64_t CacheFolder::EvictDownTo(uint64_t target, const HeldFile& draft) const {
  std::vector<Entry> entries = ListEntries(path_);
  std::erase_if(entries, [&](const Entry& entry) { return entry.path == draft.path; });
  std::ranges::sort(entries, {}, [](const Entry& at) { return std::pair(at.lasting, at.used); });
  uint64_t total = 0;
  for (const Entry& entry : entries) total += entry.size;
  for (const Entry& entry : entries) {
    if (entry.lasting && total <= target) break;
    const auto unused = OpenLocked(entry.path.filename(), O_RDWR, LOCK_EX | LOCK_NB);
    if (!unused.ok()) continue;
    unused->Remove();
    total -= entry.size;
  }
  return total;
}

absl::StatusOr<uint64_t> CacheFolder::Grow(const HeldFile& draft, uint64_t needed,
                                           uint64_t wanted) const {
  const auto full = [&](uint64_t others) {
    return Error(
        absl::StatusCode::kResourceExhausted,
        "the cache needs at least %d bytes for what is in use, and --max-cache-bytes is %d",
        others + needed, max_bytes_);
  };
  if (needed > max_bytes_) return full(0);
  const UninterruptedCall uninterrupted;
  TF_ASSIGN_OR_RETURN(const HeldFile guard, OpenLocked(kFolderLock, O_RDWR | O_CREAT, LOCK_EX));
  const uint64_t others = EvictDownTo(max_bytes_ - needed, draft);
  if (needed > 0 && others > max_bytes_ - needed) return full(others);
  const uint64_t size = std::min(wanted, max_bytes_ - std::min(others, max_bytes_));
  // The size is a claim that other builders see.
  if (ftruncate(draft.descriptor.get(), static_cast<off_t>(size)) != 0) return SystemError(errno);
  return size;
}

absl::StatusOr<BuildLock> CacheFolder::Lock(std::string_view key, Supervisor& supervisor) const {
  constexpr absl::Duration kPause = absl::Milliseconds(20);
  while (true) {
    TF_ASSIGN_OR_RETURN(HeldFile file, OpenLocked(NameFor(key, kLock), O_RDWR | O_CREAT, 0));
    const int number = file.descriptor.get();
    while (Blocking([&] { return flock(number, LOCK_EX | LOCK_NB); }) != 0) {
      if (errno != EWOULDBLOCK) return SystemError(errno);
      Progress progress;
      if (Blocking([&] { return pread(number, &progress, sizeof(progress), 0); }) ==
          sizeof(progress)) {
        supervisor.Report(progress);
      }
      Blocking([&] { absl::SleepFor(kPause); });
      Checkpoint();
    }
    // Its last holder removes it.
    if (HasItsName(file)) return BuildLock(std::move(file));
  }
}

}  // namespace tokenfeed
