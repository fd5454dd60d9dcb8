#include "core/cache/cache_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <utility>

#include "core/storage/waiting.h"

namespace tokenfeed {
namespace {

std::atomic<uint64_t> open_files = 0;

uint64_t MostOpenFiles() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur / 4;
}

}  // namespace

std::shared_ptr<const CacheFile> CacheFile::Find(CacheFolder& folder, const std::string& name) {
  if (auto shared = folder.Recall(name);
      shared && !shared->is_damaged() && (!shared->is_closed_ || shared->file_.HasItsName()))
    return shared;
  absl::StatusOr<HeldFile> held = HeldFile::Open(folder.PathOf(name), O_RDONLY);
  if (!held.ok()) return nullptr;
  held->TryLock(LOCK_SH);
  const off_t size = Blocking([&] {
    futimens(held->descriptor.get(), nullptr);
    return lseek(held->descriptor.get(), 0, SEEK_END);
  });
  const std::shared_ptr<CacheFile> file(new CacheFile);
  if (std::cmp_less(size, CacheBlock::kBytes) ||
      !ReadVerified(held->descriptor, {}, SaltOf(name),
                    (size / CacheBlock::kBytes - 1) * CacheBlock::kPayloadBytes,
                    std::as_writable_bytes(std::span(&file->trailer_, 1)))) {
    held->Remove();
    return nullptr;
  }
  file->file_ = *std::move(held);
  file->CloseIfTooMany();
  folder.Remember(name, file);
  return file;
}

CacheFile::~CacheFile() {
  if (is_draft_) file_.Remove();
  if (is_counted_) --open_files;
}

void CacheFile::CloseIfTooMany() {
  is_counted_ = open_files < MostOpenFiles();
  is_closed_ = !is_counted_;
  if (is_counted_) {
    ++open_files;
  } else {
    file_.descriptor = Descriptor();
  }
}

absl::Status CacheFile::Read(uint64_t position, std::span<std::byte> out) const {
  Descriptor reopened;
  if (is_closed_)
    reopened = Descriptor(
        Blocking([&] { return open(file_.path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW); }));
  if (ReadVerified(is_closed_ ? reopened : file_.descriptor, spilt_, trailer_.salt, position, out))
    return absl::OkStatus();
  damaged_ = true;
  file_.Remove();
  return absl::DataLossError("a file in the cache folder is damaged");
}

}  // namespace tokenfeed
