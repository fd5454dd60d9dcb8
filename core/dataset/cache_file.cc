#include "core/dataset/cache_file.h"

#include <fcntl.h>
#include <lzma.h>

#include <cerrno>
#include <cstdio>
#include <tuple>

#include "core/base/work_context.h"
#include "core/collation/extent.h"
#include "core/dataset/waiting.h"

namespace tokenfeed {
namespace {

constexpr size_t kBlockBytes = CacheFile::kBlockBytes;
constexpr size_t kPayloadBytes = CacheFile::kPayloadBytes;
constexpr size_t kBlocksAtOnce = 128;

struct Block {
  std::array<std::byte, kPayloadBytes> payload;
  uint64_t checksum;
};
static_assert(sizeof(Block) == kBlockBytes);

uint64_t Crc(std::span<const std::byte> bytes, uint64_t seed) {
  return lzma_crc64(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size(), seed);
}

// The trailer's, which so vouches for the file's name and size.
uint64_t SaltOf(const std::string& name) { return Crc(std::as_bytes(std::span(name)), 0); }

off_t OffsetOf(uint64_t block) { return static_cast<off_t>(block * kBlockBytes); }

// Whether all of `out` could be read and verified.
bool ReadVerified(const Descriptor& file, uint64_t salt, uint64_t position,
                  std::span<std::byte> out) {
  std::array<Block, kBlocksAtOnce> blocks;
  uint64_t number = position / kPayloadBytes;
  size_t skip = position % kPayloadBytes;
  while (!out.empty()) {
    const size_t count =
        std::min(DivideRoundingUp(skip + out.size(), kPayloadBytes), blocks.size());
    const ssize_t got = Blocking([&] {
      return TEMP_FAILURE_RETRY(
          pread(file.get(), blocks.data(), count * kBlockBytes, OffsetOf(number)));
    });
    Checkpoint();
    if (std::cmp_less(got, kBlockBytes)) return false;
    for (const Block& block : std::span(blocks).first(got / kBlockBytes)) {
      if (block.checksum != Crc(block.payload, salt + number++)) return false;
      const size_t size = std::min(kPayloadBytes - skip, out.size());
      std::memcpy(out.data(), &block.payload[std::exchange(skip, 0)], size);
      out = out.subspan(size);
    }
  }
  return true;
}

absl::Status WriteAll(const Descriptor& file, std::span<const std::byte> bytes, off_t offset) {
  const BlockingCall waiting;
  while (!bytes.empty()) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(pwrite(file.get(), bytes.data(), bytes.size(), offset));
    if (count < 0) return CacheFolder::SystemError(errno);
    bytes = bytes.subspan(count);
    offset += count;
  }
  return absl::OkStatus();
}

}  // namespace

std::optional<CacheFile> CacheFile::Open(const CacheFolder& folder, const std::string& name) {
  absl::StatusOr<HeldFile> file = folder.Hold(name);
  if (!file.ok()) return std::nullopt;
  const off_t size = Blocking([&] { return lseek(file->descriptor.get(), 0, SEEK_END); });
  Trailer trailer;
  if (std::cmp_less(size, kBlockBytes) ||
      !ReadVerified(file->descriptor, SaltOf(name), (size / kBlockBytes - 1) * kPayloadBytes,
                    std::as_writable_bytes(std::span(&trailer, 1)))) {
    file->Remove();
    return std::nullopt;
  }
  return CacheFile(*std::move(file), trailer);
}

absl::Status CacheFile::Read(uint64_t position, std::span<std::byte> out) const {
  if (ReadVerified(file_.descriptor, trailer_.salt, position, out)) return absl::OkStatus();
  file_.Remove();
  return absl::DataLossError("a file in --cache-dir is damaged");
}

absl::StatusOr<std::unique_ptr<CacheDraft>> CacheDraft::Create(const CacheFolder& folder) {
  // The object comes first, so that no exception can leave the file without one to remove it.
  std::unique_ptr<CacheDraft> draft(new CacheDraft(folder));
  TF_ASSIGN_OR_RETURN(draft->file_, folder.NewDraft());
  Checkpoint();
  draft->trailer_.salt = SaltOf(draft->file_.path.filename());
  return draft;
}

absl::StatusOr<uint64_t> CacheDraft::Append(std::span<const std::byte> bytes) {
  return Write(bytes, trailer_.salt);
}

// Returns the first of them.
absl::StatusOr<uint64_t> CacheDraft::Reserve(uint64_t blocks) {
  const BlockingLock lock(mutex_);
  const uint64_t needed = (blocks_ + blocks) * kBlockBytes;
  if (needed > claimed_bytes_) {
    const BlockingCall waiting;
    // Each claim lists the folder, so it is for more than is needed now.
    constexpr uint64_t kMaxSpareBytes = 64 << 20;
    const uint64_t wanted = needed + std::min(needed, kMaxSpareBytes);
    const auto before = static_cast<off_t>(claimed_bytes_);
    TF_ASSIGN_OR_RETURN(claimed_bytes_, folder_.Grow(file_, needed, wanted));
    // Only to speed up the writes, which report a full disk themselves.
    std::ignore = fallocate(file_.descriptor.get(), FALLOC_FL_KEEP_SIZE, before,
                            static_cast<off_t>(claimed_bytes_) - before);
  }
  return std::exchange(blocks_, blocks_ + blocks);
}

absl::StatusOr<uint64_t> CacheDraft::Write(std::span<const std::byte> bytes, uint64_t salt) {
  TF_ASSIGN_OR_RETURN(const uint64_t first, Reserve(DivideRoundingUp(bytes.size(), kPayloadBytes)));
  std::array<Block, kBlocksAtOnce> buffer;
  for (uint64_t number = first; !bytes.empty();) {
    const off_t offset = OffsetOf(number);
    const std::span<Block> blocks = std::span(buffer).first(
        std::min(DivideRoundingUp(bytes.size(), kPayloadBytes), buffer.size()));
    for (Block& block : blocks) {
      const size_t size = std::min(kPayloadBytes, bytes.size());
      std::fill(std::copy_n(bytes.data(), size, block.payload.begin()), block.payload.end(),
                std::byte{0});
      block.checksum = Crc(block.payload, salt + number++);
      bytes = bytes.subspan(size);
    }
    TF_RETURN_IF_ERROR(WriteAll(file_.descriptor, std::as_bytes(blocks), offset));
    Checkpoint();
  }
  return first * kPayloadBytes;
}

absl::StatusOr<CacheFile> CacheDraft::Commit(const std::string& name) {
  TF_ASSIGN_OR_RETURN(const uint64_t position,
                      Write(std::as_bytes(std::span(&trailer_, 1)), SaltOf(name)));
  std::filesystem::path path = file_.path.parent_path() / name;
  const BlockingCall waiting;
  if (ftruncate(file_.descriptor.get(), OffsetOf(position / kPayloadBytes + 1)) != 0 ||
      std::rename(file_.path.c_str(), path.c_str()) != 0) {
    return CacheFolder::SystemError(errno);
  }
  return CacheFile({std::move(path), std::move(file_.descriptor)}, trailer_);
}

}  // namespace tokenfeed
