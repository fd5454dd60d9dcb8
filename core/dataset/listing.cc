#include "core/dataset/listing.h"

#include <algorithm>
#include <utility>

#include "absl/time/clock.h"

#include "core/base/status.h"
#include "core/storage/object_store.h"
#include "core/storage/waiting.h"

namespace tokenfeed {
namespace {

// An object store's modification times are in whole seconds, so an object that was only just
// written could be replaced without its stamp changing. Waits until a replacement would change the
// stamp, but at most kCoarseTick, in case the store's clock is ahead of ours.
void AwaitCoarseStamps(std::span<const DataFile> files) {
  constexpr absl::Duration kNap = absl::Milliseconds(20);
  const absl::Time deadline = absl::Now() + FileStamp::kCoarseTick;
  for (const DataFile& file : files) {
    Checkpoint();
    while (file.stamp.is_coarse() && !file.stamp.IsSettled(absl::Now()) && absl::Now() < deadline) {
      Blocking([&] { absl::SleepFor(kNap); });
      Checkpoint();
    }
  }
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Listing>> Listing::Of(const Storage& storage,
                                                           std::span<const std::string> patterns,
                                                           uint64_t piece_bytes) {
  std::shared_ptr<Listing> listing(new Listing);
  listing->piece_bytes_ = piece_bytes;
  TF_RETURN_IF_ERROR(Persevere([&]() -> absl::Status {
    TF_ASSIGN_OR_RETURN(listing->files_, storage.List(patterns));
    return absl::OkStatus();
  }));
  AwaitCoarseStamps(listing->files_);
  listing->time_ = absl::Now();
  for (const DataFile& file : listing->files_) {
    Checkpoint();
    TF_ASSIGN_OR_RETURN(const FileFormat format, FileFormat::Of(file.path));
    listing->formats_.push_back(format);
    listing->piece_ends_.push_back(listing->pieces() +
                                   CountPieces(format, file.stamp.size, piece_bytes));
    listing->bytes_ += file.stamp.size;
  }
  return listing;
}

FilePiece Listing::Piece(uint64_t number) const {
  const size_t file = std::ranges::upper_bound(piece_ends_, number) - piece_ends_.begin();
  const uint64_t first = file == 0 ? 0 : piece_ends_[file - 1];
  return {&files_[file], formats_[file],
          RangeOfPiece(number - first, piece_ends_[file] - first, piece_bytes_)};
}

}  // namespace tokenfeed
