// What every file format is read into.

#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

#include "core/base/buffer.h"
#include "core/base/string_list.h"

namespace tokenfeed {

// The most that one record may have in a file of text.
inline constexpr size_t kMaxRecordBytes = size_t{64} << 20;

// A JSON member or a table's column to read. The name "a.b" means the one with exactly that name
// or, if there is none, the member b within a.
struct Key {
  std::string name;
  bool required = true;
};

// Where a record lies in its file.
struct RecordPlace {
  // In a file of lines, the offset of its first byte after unpacking. In any other file, its
  // number, counted from 0.
  uint64_t position = 0;
  uint32_t line = 0;  // In a file of lines, counted from 1 in what was read. Else 0.
};

// "a.jsonl:7", "a.jsonl, byte 4096" if `lines_before` is negative, or "a.parquet, record 6".
std::string DescribePlace(std::string_view path, RecordPlace place, int64_t lines_before);

// Consecutive records, each with a value for each key or else a fault. Each is made by adding its
// values and then ending it.
class Records {
 public:
  // Fingerprints hold these numbers, so their order must never change.
  enum class Kind : uint8_t {
    kNull,  // Or missing.
    kText,  // Perhaps not valid UTF-8.
    kCell,  // A text from a format that has no types, and so may stand for a number.
    kJson,  // Anything else, spelt as JSON.
  };

  struct Value {
    Kind kind;
    std::string_view bytes;

    bool is_text() const { return kind == Kind::kText || kind == Kind::kCell; }
  };

  size_t size() const { return entries_.size(); }
  RecordPlace place(size_t record) const { return entries_[record].place; }
  // What is wrong with the record, or OK.
  absl::Status fault(size_t record) const;
  // One for each key, or none if it has a fault.
  size_t value_count(size_t record) const;
  // For a record without a fault. The view lasts until the next change.
  Value value(size_t record, size_t key) const {
    const size_t index = entries_[record].first_value + key;
    return {kinds_[index], values_[index]};
  }

  // The bytes of all the values.
  size_t bytes() const { return values_.joined().size(); }

  // Whether a key was found within a member of a JSON record.
  bool used_nesting() const { return used_nesting_; }
  void NoteNesting() { used_nesting_ = true; }

  void Add(Kind kind, std::string_view bytes);
  // With a `fault`, any values that were added for the record are dropped.
  void End(RecordPlace place, const absl::Status& fault = absl::OkStatus());
  void Clear();

 private:
  struct Entry {
    RecordPlace place;
    uint32_t first_value = 0;
    bool is_bad = false;  // Then its one value is the reason.
  };

  Buffer<Entry> entries_;
  StringList values_;
  Buffer<Kind> kinds_;
  uint32_t ended_values_ = 0;
  bool used_nesting_ = false;
};

// Builds a list of names, such as `"a", "b"`, for an error message. A long list is cut short.
class NameList {
 public:
  void Add(std::string_view name);
  std::string text() const { return text_.empty() ? "none" : text_; }

 private:
  std::string text_;
};

// Appends a text, which must be valid UTF-8, as a JSON string.
void AppendJsonString(std::string_view text, std::string& out);

}  // namespace tokenfeed
