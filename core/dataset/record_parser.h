#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"

#include "core/base/string_list.h"
#include "core/dataset/file_format.h"

namespace tokenfeed {

// The keys of a JSON record that make its input.
struct Columns {
  enum class Kind { kText, kPair, kPromptCompletion };

  Kind kind = Kind::kText;
  std::string first = "text";
  std::string second;  // Unless the kind is kText.

  size_t count() const { return kind == Kind::kText ? 1 : 2; }
};

// Finds the texts in lines. Not thread-safe, and fit only to be destroyed once it has thrown.
class RecordParser {
 public:
  // This many bytes after a line must be readable.
  static constexpr size_t kPadding = 64;

  // `columns` must outlive the parser.
  explicit RecordParser(const Columns& columns);
  RecordParser(RecordParser&&) noexcept;
  ~RecordParser();

  // Appends a text for each column, or says as INVALID_ARGUMENT what is wrong with the line. Of two
  // members with one key, the later counts. Other members are checked only for balance.
  absl::Status Parse(std::string_view line, Syntax syntax, StringList& texts);

 private:
  class Json;

  std::unique_ptr<Json> json_;
};

}  // namespace tokenfeed
