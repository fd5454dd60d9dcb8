// Making strings out of others, so that every byte keeps its origin.

#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "core/base/pacing.h"
#include "core/chat/jinja/runtime.h"
#include "core/chat/jinja/value.h"

namespace tokenfeed::jinja {

// Bytes of several origins. Any number of strings may be views of one buffer. The one that ends
// where the used bytes end can grow into the spare room, which makes `s = s + more` linear.
struct TextBuffer {
  char* data = nullptr;
  uint32_t size = 0;
  uint32_t capacity = 0;
  Run* runs = nullptr;
  uint32_t run_count = 0;
  uint32_t run_capacity = 0;
};

// The bytes from `start` to `end` of a string, which are on character boundaries.
inline Value Substring(Value text, size_t start, size_t end) {
  text.characters.data += start;
  text.size = end - start;
  return text;
}

// Calls `visit(std::string_view, Origin)` for each stretch of one origin in a string. An empty
// string of one origin is visited too.
template <typename Visit>
void ForEachRun(const Value& text, Visit visit) {
  const TextBuffer* const buffer = text.characters.buffer;
  if (buffer == nullptr) {
    visit(text.text(), text.origin);
    return;
  }
  uint32_t start = text.characters.data - buffer->data;
  const uint32_t end = start + text.size;
  const Run* run = std::ranges::upper_bound(buffer->runs, buffer->runs + buffer->run_count, start,
                                            {}, &Run::end);
  for (; start < end; ++run) {
    CheckpointNear(run - buffer->runs);
    const uint32_t stop = std::min(run->end, end);
    visit(std::string_view(buffer->data + start, stop - start), run->origin);
    start = stop;
  }
}

// The origin of a string's first byte.
Origin FirstOrigin(const Value& text);

// A plain string of the two strings' bytes.
Value Concatenate(Runtime& runtime, Value left, Value right);

// Writes a string. The writers of a runtime share their memory, so only the one that was made last
// may be used, until it is destroyed.
class TextWriter {
 public:
  explicit TextWriter(Runtime& runtime)
      : runtime_(runtime),
        first_byte_(runtime.written_.size()),
        first_run_(runtime.written_runs_.size()) {}
  TextWriter(const TextWriter&) = delete;
  TextWriter& operator=(const TextWriter&) = delete;
  ~TextWriter() {
    runtime_.written_.resize(first_byte_);
    runtime_.written_runs_.resize(first_run_);
  }

  Runtime& runtime() const { return runtime_; }

  void Append(std::string_view bytes, Origin origin) {
    if (bytes.empty()) return;
    runtime_.SpendOnBytes(bytes.size());
    runtime_.CheckTextSize(runtime_.written_.size() + bytes.size());
    PacedAppend(runtime_.written_, bytes);
    Buffer<Run>& runs = runtime_.written_runs_;
    if (runs.size() == first_run_ || runs.back().origin != origin) runs.push_back({0, origin});
    runs.back().end = runtime_.written_.size() - first_byte_;
  }
  void Append(const Value& text) {
    ForEachRun(text, [&](std::string_view bytes, Origin origin) { Append(bytes, origin); });
  }
  void Repeat(std::string_view bytes, int64_t times, Origin origin);

  // What was written so far. The views last until the next write.
  std::string_view bytes() const {
    return {runtime_.written_.data() + first_byte_, runtime_.written_.size() - first_byte_};
  }
  std::span<const Run> runs() const {
    return std::span(runtime_.written_runs_).subspan(first_run_);
  }

  // A copy of what was written.
  Value Finish(Flavor flavor = Flavor::kPlain) const;

 private:
  Runtime& runtime_;
  size_t first_byte_;
  size_t first_run_;
};

}  // namespace tokenfeed::jinja
