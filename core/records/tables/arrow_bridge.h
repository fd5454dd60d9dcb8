// Calling Arrow from work that may be paused, stopped or refused memory. No exception may pass
// through Arrow, so it runs outside the work's context, and its buffers are charged by a pool.

#pragma once

#include <arrow/io/interfaces.h>
#include <arrow/memory_pool.h>
#include <arrow/result.h>

#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"

#include "core/base/status.h"
#include "core/storage/storage.h"
#include "core/storage/waiting.h"

namespace tokenfeed {

// Runs calls into Arrow for one file. It must outlive every Arrow object that uses pool() or a file
// from Adapt. Not thread-safe.
class ArrowBridge {
 public:
  // `format` is what errors call the file, such as "Parquet".
  explicit ArrowBridge(std::string_view format);
  ArrowBridge(const ArrowBridge&) = delete;
  ArrowBridge& operator=(const ArrowBridge&) = delete;
  ~ArrowBridge();

  arrow::MemoryPool* pool();

  // Wraps `file`, whose size is `bytes`, as an Arrow file.
  std::shared_ptr<arrow::io::RandomAccessFile> Adapt(InputFile& file, uint64_t bytes);

  // Runs `call`, which returns an arrow::Status, and then passes a checkpoint. If `call` fails,
  // this throws std::bad_alloc if memory was refused, returns the InputFile's error if a read
  // failed, and otherwise returns INVALID_ARGUMENT.
  template <typename Call>
  absl::Status Run(Call call) {
    arrow::Status status;
    {
      const UninterruptedCall uninterrupted;
      status = call();
    }
    Checkpoint();
    return Explain(status);
  }

 private:
  class Pool;
  class File;

  absl::Status Explain(const arrow::Status& status) const;

  std::string_view format_;
  std::unique_ptr<Pool> pool_;
  absl::Status read_error_;
};

}  // namespace tokenfeed
