#pragma once

#include <string_view>

#include "absl/status/statusor.h"

namespace tokenfeed {

enum class Syntax {
  kJsonLines,
  kJson,  // An array of records, or else lines.
  kText,
  kCsv,
  kTsv,
  kParquet,
  kArrow,
};
enum class Compression { kNone, kGzip, kZstd, kXz, kBzip2 };

struct FileFormat {
  Syntax syntax = Syntax::kJsonLines;
  Compression compression = Compression::kNone;

  // By the path's endings, in any letter case. INVALID_ARGUMENT lists the known ones.
  static absl::StatusOr<FileFormat> Of(std::string_view path);
};

// INVALID_ARGUMENT if the first bytes of a file's content show that it is not UTF-8 text. Its lines
// would otherwise be skipped one by one.
absl::Status CheckOpening(std::string_view content);

}  // namespace tokenfeed
