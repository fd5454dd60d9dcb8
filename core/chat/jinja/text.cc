#include "core/chat/jinja/text.h"

namespace tokenfeed::jinja {
namespace {

TextBuffer* NewBuffer(Runtime& runtime, size_t bytes, size_t runs) {
  return runtime.New<TextBuffer>(runtime.Allocate<char>(bytes), 0U, static_cast<uint32_t>(bytes),
                                 runtime.Allocate<Run>(runs), 0U, static_cast<uint32_t>(runs));
}

size_t CountRuns(const Value& text) {
  size_t count = 0;
  ForEachRun(text, [&](std::string_view /*bytes*/, Origin /*origin*/) { ++count; });
  return count;
}

void Append(const Value& text, TextBuffer& buffer) {
  ForEachRun(text, [&](std::string_view bytes, Origin origin) {
    if (bytes.empty()) return;
    PacedCopy(bytes, buffer.data + buffer.size);
    buffer.size += bytes.size();
    if (buffer.run_count == 0 || buffer.runs[buffer.run_count - 1].origin != origin) {
      ++buffer.run_count;
    }
    buffer.runs[buffer.run_count - 1] = {buffer.size, origin};
  });
}

Value LastBytes(TextBuffer* buffer, size_t size) {
  Value text = Value::Text({buffer->data + buffer->size - size, size});
  text.characters.buffer = buffer;
  return text;
}

// A variable such as eos_token has no owner until it becomes part of a message's text.
void NoteOperand(Ownership& ownership, Value& text) {
  if (text.characters.buffer != nullptr) return;
  ownership.NoteWritten(text.origin);
  if (text.origin == Origin{}) text.origin.owner = ownership.Current();
}

}  // namespace

Origin FirstOrigin(const Value& text) {
  Origin first;
  ForEachRun(Substring(text, 0, std::min(text.size, 1U)),
             [&](std::string_view /*bytes*/, Origin origin) { first = origin; });
  return first;
}

Value Concatenate(Runtime& runtime, Value left, Value right) {
  NoteOperand(runtime.ownership(), left);
  NoteOperand(runtime.ownership(), right);
  if (right.size == 0) return left.With(Flavor::kPlain);
  if (left.size == 0) return right.With(Flavor::kPlain);
  const size_t size = size_t{left.size} + right.size;
  runtime.CheckTextSize(size);
  const size_t more_runs = CountRuns(right);
  runtime.Spend(more_runs + right.size / 64);

  TextBuffer* buffer = left.characters.buffer;
  const bool grows_in_place = buffer != nullptr &&
                              left.characters.data + left.size == buffer->data + buffer->size &&
                              right.size <= buffer->capacity - buffer->size &&
                              more_runs <= buffer->run_capacity - buffer->run_count;
  if (!grows_in_place) {
    buffer = NewBuffer(runtime, size + left.size / 2 + 64, 2 * CountRuns(left) + more_runs + 4);
    Append(left, *buffer);
  }
  Append(right, *buffer);
  return LastBytes(buffer, size);
}

void TextWriter::Repeat(std::string_view bytes, int64_t times, Origin origin) {
  if (bytes.empty() || times <= 0) return;
  runtime_.CheckTextSize(std::min<int64_t>(times, INT32_MAX) * bytes.size());
  while (times-- > 0) Append(bytes, origin);
}

Value TextWriter::Finish(Flavor flavor) const {
  if (runs().size() <= 1) {
    const Origin origin = runs().empty() ? Origin{} : runs().front().origin;
    return Value::Text(runtime_.Copy(bytes()), origin).With(flavor);
  }
  TextBuffer* const buffer = NewBuffer(runtime_, bytes().size(), runs().size());
  PacedCopy(bytes(), buffer->data);
  PacedCopy(runs(), buffer->runs);
  buffer->size = buffer->capacity;
  buffer->run_count = buffer->run_capacity;
  return LastBytes(buffer, buffer->size).With(flavor);
}

}  // namespace tokenfeed::jinja
