#include "core/dataset/token_store.h"

#include <algorithm>
#include <utility>

#include "core/base/pacing.h"
#include "core/base/status.h"

namespace tokenfeed {

int64_t LinesBefore(std::span<const PieceShard> pieces) {
  uint64_t lines = 0;
  for (size_t i = pieces.size() - 1; pieces[i].piece.range.start > 0; --i) {
    if (i == 0) return -1;
    const FilePiece& before = pieces[i - 1].piece;
    if (before.file != pieces[i].piece.file || before.range.end != pieces[i].piece.range.start ||
        !pieces[i - 1].shard)
      return -1;
    lines += pieces[i - 1].header().content.lines;
  }
  return static_cast<int64_t>(lines);
}

TokenStore::TokenStore(const Recipe& recipe, std::shared_ptr<const Listing> listing,
                       std::vector<PieceShard> pieces)
    : codec_(recipe),
      parts_(recipe.columns.parts.size()),
      has_extras_(!recipe.columns.extra_keys.empty()),
      listing_(std::move(listing)),
      pieces_(std::move(pieces)) {
  PacedForEach<4096>(pieces_, [&](const PieceShard& piece) {
    record_ends_.push_back(size() + piece.header().content.records);
  });
}

bool TokenStore::is_damaged() const {
  return std::ranges::any_of(pieces_,
                             [](const PieceShard& piece) { return piece.shard->is_damaged(); });
}

void TokenStore::FindDamage() const {
  constexpr uint64_t kAtOnce = 1 << 20;
  Buffer<std::byte> bytes;
  for (const PieceShard& piece : pieces_) {
    const Stored<BlockDigest> last = piece.header().blocks;
    const uint64_t size = last.position + last.size * sizeof(BlockDigest);
    for (uint64_t done = 0; done < size && !piece.shard->is_damaged(); done += kAtOnce) {
      bytes.resize(std::min(kAtOnce, size - done));
      piece.shard->Read(done, bytes).IgnoreError();
    }
  }
}

absl::StatusOr<StoredRecord> TokenStore::At(uint64_t index, Buffer<StoredInput>& room) const {
  const size_t number = std::ranges::upper_bound(record_ends_, index) - record_ends_.begin();
  const uint64_t first = number == 0 ? 0 : record_ends_[number - 1];
  const PieceShard& piece = pieces_[number];
  room.clear();
  TF_RETURN_IF_ERROR(
      piece.shard->Append(piece.header().inputs, (index - first) * parts_, parts_, room));
  return StoredRecord{number, room};
}

absl::Status TokenStore::ForEach(absl::FunctionRef<absl::Status(const StoredRecord&)> visit) const {
  const uint64_t at_once = (1 + 8192 / parts_) * parts_;
  Buffer<StoredInput> inputs;
  for (size_t number = 0; number < pieces_.size(); ++number) {
    const Stored<StoredInput> stored = pieces_[number].header().inputs;
    for (uint64_t first = 0; first < stored.size; first += at_once) {
      inputs.clear();
      TF_RETURN_IF_ERROR(pieces_[number].shard->Append(
          stored, first, std::min(at_once, stored.size - first), inputs));
      for (size_t i = 0; i < inputs.size(); i += parts_) {
        Checkpoint();
        TF_RETURN_IF_ERROR(visit({number, std::span(inputs).subspan(i, parts_)}));
      }
    }
  }
  return absl::OkStatus();
}

std::string TokenStore::PlaceOf(const StoredRecord& record) const {
  const int64_t lines = LinesBefore(pieces().first(record.piece + 1));
  return DescribePlace(pieces_[record.piece].piece.file->path, record.inputs[0].place(), lines);
}

absl::StatusOr<std::string> TokenStore::NoteOf(const StoredRecord& record) const {
  std::string note(record.inputs[0].note_bytes, '\0');
  TF_RETURN_IF_ERROR(pieces_[record.piece].shard->Read(record.inputs[0].position,
                                                       std::as_writable_bytes(std::span(note))));
  return note;
}

}  // namespace tokenfeed
