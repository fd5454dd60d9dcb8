#include "core/cache/cache_draft.h"

#include <sys/file.h>

#include <array>
#include <cstdio>
#include <random>
#include <utility>

#include "core/storage/waiting.h"

namespace tokenfeed {

CacheDraft::CacheDraft(CacheFolder& folder) : folder_(folder), file_(new CacheFile) {
  std::random_device random;
  const std::string name =
      CacheFolder::NameFor(SafeFormat("%x %x", random(), random()), CacheFolder::kDraft);
  file_->trailer_.salt = SaltOf(name);
  file_->is_draft_ = true;
  const UninterruptedCall uninterrupted;  // No exception may leave the file without an owner.
  absl::StatusOr<HeldFile> held = folder.Create(name);
  if (!held.ok()) {
    SpillFrom(held.status());
    return;
  }
  file_->file_ = *std::move(held);
  file_->file_.TryLock(LOCK_SH);
}

void CacheDraft::SpillFrom(const absl::Status& cause) {
  is_spilling_ = true;
  folder_.WarnOfSpill(cause);
}

uint64_t CacheDraft::Write(std::span<const std::byte> bytes, uint64_t salt) {
  uint64_t left = (bytes.size() + CacheBlock::kPayloadBytes - 1) / CacheBlock::kPayloadBytes;
  const uint64_t first = blocks_.fetch_add(left);
  std::array<CacheBlock, CacheBlock::kAtOnce> room;
  for (uint64_t number = first; left > 0;) {
    const std::span<CacheBlock> blocks = std::span(room).first(std::min(left, room.size()));
    bytes = Seal(bytes, salt, number, blocks);
    Put(number, blocks);
    number += blocks.size();
    left -= blocks.size();
    Checkpoint();
  }
  return first * CacheBlock::kPayloadBytes;
}

void CacheDraft::Put(uint64_t first, std::span<const CacheBlock> blocks) {
  if (!is_spilling_) {
    absl::Status status = folder_.Claim(blocks.size_bytes());
    if (status.ok())
      status = folder_.WithRoomOnDisk(
          [&] { return WriteBlocks(file_->file_.descriptor, first, blocks); });
    if (status.ok()) {
      has_disk_blocks_ = true;
      return;
    }
    SpillFrom(status);
  }
  Buffer<CacheBlock> copy;
  copy.Append(blocks);
  const absl::MutexLock lock(&spill_mutex_);
  file_->spilt_.emplace(first, std::move(copy));
}

std::shared_ptr<const CacheFile> CacheDraft::Commit(const std::string& name) {
  Write(std::as_bytes(std::span(&file_->trailer_, 1)), SaltOf(name));
  std::string path = folder_.PathOf(name);
  // The renaming fails if the folder was deleted meanwhile, and the file stays readable.
  if (!is_spilling_ &&
      Blocking([&] { return std::rename(file_->file_.path.c_str(), path.c_str()); }) == 0) {
    file_->file_.path = std::move(path);
    file_->is_draft_ = false;
    file_->CloseIfTooMany();
  }
  if (!has_disk_blocks_) std::exchange(file_->file_, {}).Remove();
  folder_.Remember(name, file_);
  return std::move(file_);
}

}  // namespace tokenfeed
