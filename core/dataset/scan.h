// One pass over a data set's files, on many threads.

#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

#include "core/base/executor.h"
#include "core/dataset/chunk_reader.h"
#include "core/dataset/data_root.h"

namespace tokenfeed {

// What is left to do for a chunk once those before it in its file are done. No two run at once:
// it runs under a lock, and so must pass no checkpoint.
using InOrder = absl::AnyInvocable<absl::Status()>;

// Works on chunks in any order, one at a time. It is told the index of each one's file.
using ChunkWorker = absl::AnyInvocable<InOrder(size_t, Chunk&)>;

// Reads the files, gives each chunk to a worker, and returns each file's digest: the SHA-256 of the
// hexadecimal SHA-256s of its blocks, so that one file can be hashed on many threads. There are as
// many workers and open files as slices in progress. Of several errors the earliest in the data set
// is returned, whatever the timing. An exception in a slice ends the scan, with CANCELLED unless
// the executor passes it on or has an error of its own.
absl::StatusOr<std::vector<std::string>> Scan(const DataRoot& root, std::span<const DataFile> files,
                                              absl::FunctionRef<ChunkWorker()> new_worker,
                                              Executor& executor);

// The digests alone.
absl::StatusOr<std::vector<std::string>> Scan(const DataRoot& root, std::span<const DataFile> files,
                                              Executor& executor);

}  // namespace tokenfeed
