// One pass over pieces of files, on many threads.

#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/functional/any_invocable.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

#include "core/base/executor.h"
#include "core/records/piece_reader.h"
#include "core/storage/storage.h"

namespace tokenfeed {

struct FilePiece {
  const DataFile* file = nullptr;
  FileFormat format;
  ByteRange range;

  uint64_t stored_bytes() const { return std::min(range.end, file->stamp.size) - range.start; }
};

// What is left to do for a chunk once those before it in its piece are done. No two run at once:
// it runs under a lock, and so must pass no checkpoint.
using InOrder = absl::AnyInvocable<absl::Status()>;

// Works on parsed chunks in any order, one at a time. It is told the index of each one's piece.
using ChunkWorker = absl::AnyInvocable<InOrder(size_t, const Chunk&)>;

struct ScanJob {
  const Storage& storage;
  std::span<const FilePiece> pieces;
  std::span<const Key> keys;
  absl::FunctionRef<ChunkWorker()> new_worker;
  // Called, with no lock held, for each piece that was read whole from a file that did not change.
  absl::FunctionRef<absl::Status(size_t)> finish;
};

// There are as many workers and open files as slices in progress. Of several errors that of the
// earliest piece is returned, whatever the timing, and all the pieces before it are finished. An
// exception in a slice ends the scan, with CANCELLED unless the executor passes it on or has an
// error of its own.
absl::Status Scan(const ScanJob& job, Executor& executor);

}  // namespace tokenfeed
