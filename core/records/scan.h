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

// The part of a block's processing that must follow that of the earlier blocks of its piece. These
// callbacks run one at a time, under a lock, and so must pass no checkpoint.
using InOrder = absl::AnyInvocable<absl::Status()>;

// Processes one parsed block, given the index of its piece in ScanJob::pieces, and returns the rest
// of the work as an InOrder. Each BlockProcessor gets one block at a time, in any order.
using BlockProcessor = absl::AnyInvocable<InOrder(size_t, const RecordBlock&)>;

struct ScanJob {
  const Storage& storage;
  std::span<const FilePiece> pieces;
  std::span<const Key> keys;
  absl::FunctionRef<BlockProcessor()> new_processor;
  // Called, with no lock held, for each piece that was read whole from a file that did not change.
  absl::FunctionRef<absl::Status(size_t)> finish;
};

// Reads and processes the job's pieces. It has as many BlockProcessors and open files as there are
// slices in progress. If several pieces fail, it returns the earliest piece's error, whatever the
// timing, and all the pieces before that one are finished. An exception in a slice ends the scan,
// with CANCELLED unless the executor passes the exception on or has an error of its own.
absl::Status Scan(const ScanJob& job, Executor& executor);

}  // namespace tokenfeed
