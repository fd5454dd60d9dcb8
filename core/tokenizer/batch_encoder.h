#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"

#include "core/base/executor.h"
#include "core/tokenizer/encoded_input.h"
#include "core/tokenizer/input.h"
#include "core/tokenizer/tokenizer.h"

namespace tokenfeed {

class Encoder;
struct WordCaches;

// Running totals.
struct EncoderCounters {
  uint64_t words = 0;         // Looked up in a word cache.
  uint64_t cache_misses = 0;  // Of those, the ones that the model had to split.
  uint64_t unknown_tokens = 0;
};

// Encodes lists of inputs in slices, which an executor may spread over threads. A long text is cut
// into slices too, at seams where that provably changes nothing. Thread-safe.
class BatchEncoder {
 public:
  // All slices share word caches that take at most `cache_bytes`. Any number of slices may run at
  // once, and the working memory of `threads` of them is kept for the next.
  BatchEncoder(std::shared_ptr<const Tokenizer> tokenizer, size_t threads, size_t cache_bytes);
  ~BatchEncoder();

  const Tokenizer& tokenizer() const { return *tokenizer_; }

  // One result for each input. A bad one (invalid UTF-8, an id with no token) has its own
  // INVALID_ARGUMENT, which does not name its position. The whole fails only with the executor's
  // error. An exception, such as Interrupted or std::bad_alloc, has no effect on any other call.
  absl::StatusOr<std::vector<absl::StatusOr<EncodedInput>>> Encode(std::span<const Input> inputs,
                                                                   const EncodeOptions& options,
                                                                   Executor& executor);

  // The same, which also adds this call's work to `counters`.
  absl::StatusOr<std::vector<absl::StatusOr<EncodedInput>>> EncodeCounting(
      std::span<const Input> inputs, const EncodeOptions& options, Executor& executor,
      EncoderCounters& counters);

  // Calls `work` on this thread with an Encoder that uses the shared word caches, and that is valid
  // only during the call. Use it where the next text to encode depends on the tokens of the last,
  // as in chunking, so that the texts cannot be given to Encode as a list.
  void Lend(absl::FunctionRef<void(Encoder&)> work);

  // Starts again with caches of another size. Slices that have begun finish with the old ones.
  void ResizeCaches(size_t cache_bytes);

  EncoderCounters counters() const;

 private:
  class Lease;

  std::shared_ptr<const Tokenizer> tokenizer_;
  size_t threads_;
  mutable absl::Mutex mutex_;
  std::shared_ptr<WordCaches> caches_ ABSL_GUARDED_BY(mutex_);
  // It has the capacity for `threads` elements, so that giving one back never allocates.
  std::vector<std::unique_ptr<Encoder>> idle_encoders_ ABSL_GUARDED_BY(mutex_);
  EncoderCounters counters_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace tokenfeed
