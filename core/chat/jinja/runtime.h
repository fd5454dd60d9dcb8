#pragma once

#include <cstddef>
#include <cstdint>
#include <ctime>
#include <new>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include "core/base/buffer.h"
#include "core/base/work_context.h"
#include "core/chat/jinja/arena.h"
#include "core/chat/jinja/failure.h"
#include "core/chat/jinja/origin.h"
#include "core/chat/jinja/ownership.h"

namespace tokenfeed::jinja {

// The memory in which values live, and the limits on work with them. Passing a limit throws
// Failure, and spending steps passes checkpoints. Not thread-safe.
class Runtime {
 public:
  // How deep statements, expressions, macro calls and values may lie in one another, all together.
  static constexpr int kMaxDepth = 1000;

  // Counts one level of depth for as long as it lives.
  class Nested {
   public:
    explicit Nested(Runtime& runtime) : runtime_(runtime) {
      runtime.Spend(1);
      if (runtime.depth_ == kMaxDepth) [[unlikely]]
        Exceed("levels of recursion", kMaxDepth);
      ++runtime.depth_;
    }
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;
    ~Nested() { --runtime_.depth_; }

   private:
    Runtime& runtime_;
  };

  // A position in the runtime's memory. Discard frees all values made since Save, unless
  // NoteMutation was called meanwhile, as an older value might then refer to them.
  struct Savepoint {
    Arena::Mark mark;
    uint64_t mutations = 0;
  };

  Runtime() { Reset(0); }

  // Discards all values, and sets the limits for data of `input_bytes`.
  void Reset(size_t input_bytes);

  // A step takes about as long as evaluating one operator.
  void Spend(size_t steps) {
    steps_ += steps;
    if (steps_ > max_steps_) [[unlikely]]
      Exceed("steps", max_steps_);
    Checkpoint();
  }
  // For copying, comparing or searching bytes.
  void SpendOnBytes(size_t bytes) { Spend(1 + bytes / 64); }

  void CheckTextSize(size_t bytes) const {
    if (bytes > max_text_bytes_) [[unlikely]]
      Exceed("bytes in one string", max_text_bytes_);
  }

  // Uninitialized.
  template <typename T>
  T* Allocate(size_t count) {
    static_assert(std::is_trivially_destructible_v<T>);
    if (count > max_bytes_ || arena_.bytes_in_use() + count * sizeof(T) > max_bytes_) [[unlikely]]
      Exceed("bytes of memory", max_bytes_);
    SpendOnBytes(count * sizeof(T));
    return static_cast<T*>(arena_.Allocate(count * sizeof(T)));
  }

  template <typename T, typename... Args>
  T* New(Args&&... args) {
    return new (Allocate<T>(1)) T{std::forward<Args>(args)...};
  }

  std::string_view Copy(std::string_view text);

  Savepoint Save() const { return {arena_.mark(), mutations_}; }
  void Discard(Savepoint point) {
    if (point.mutations == mutations_) arena_.Rewind(point.mark);
  }
  // As Discard, but even after a mutation. The caller must know that no older value that is still
  // used refers to a newer one.
  void Rewind(Savepoint point) { arena_.Rewind(point.mark); }
  // Must be called by whatever makes an existing value refer to another.
  void NoteMutation() { ++mutations_; }

  Ownership& ownership() { return ownership_; }

  // What strftime_now shows. With none, it shows the local time.
  const std::optional<std::tm>& now() const { return now_; }
  // Whether a template has asked for the local time since the last Reset.
  bool read_clock() const { return read_clock_; }
  void NoteClock() { read_clock_ = true; }
  void set_now(const std::optional<std::tm>& now) { now_ = now; }

 private:
  friend class TextWriter;

  [[noreturn]] static void Exceed(std::string_view what, size_t limit);

  Arena arena_;
  uint64_t mutations_ = 0;
  size_t steps_ = 0;
  int depth_ = 0;
  size_t max_steps_ = 0;
  size_t max_bytes_ = 0;
  size_t max_text_bytes_ = 0;
  Ownership ownership_;
  std::optional<std::tm> now_;
  bool read_clock_ = false;
  // What all open TextWriters have written, the innermost one's last.
  Buffer<char> written_;
  Buffer<Run> written_runs_;
};

}  // namespace tokenfeed::jinja
