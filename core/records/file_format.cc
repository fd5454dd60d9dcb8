#include "core/records/file_format.h"

#include <array>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"

#include "core/base/status.h"

namespace tokenfeed {
namespace {

template <typename T>
using Entry = std::pair<std::string_view, T>;

constexpr auto kCompressions = std::to_array<Entry<Compression>>({{".gz", Compression::kGzip},
                                                                  {".zst", Compression::kZstd},
                                                                  {".zstd", Compression::kZstd},
                                                                  {".xz", Compression::kXz},
                                                                  {".bz2", Compression::kBzip2}});
constexpr auto kSyntaxes = std::to_array<Entry<Syntax>>({{".jsonl", Syntax::kJsonLines},
                                                         {".ndjson", Syntax::kJsonLines},
                                                         {".json", Syntax::kJson},
                                                         {".txt", Syntax::kText},
                                                         {".csv", Syntax::kCsv},
                                                         {".tsv", Syntax::kTsv},
                                                         {".parquet", Syntax::kParquet},
                                                         {".pq", Syntax::kParquet},
                                                         {".arrow", Syntax::kArrow},
                                                         {".arrows", Syntax::kArrow},
                                                         {".feather", Syntax::kArrow}});
constexpr auto kOpenings = std::to_array<Entry<std::string_view>>(
    {{"\xFF\xFE", "is UTF-16 or UTF-32; save it as UTF-8"},
     {"\xFE\xFF", "is UTF-16; save it as UTF-8"},
     {"\x1F\x8B", "is compressed with gzip, so its name must end in .gz"},
     {"\x28\xB5\x2F\xFD", "is compressed with zstd, so its name must end in .zst"},
     {"\xFD\x37zXZ", "is compressed with xz, so its name must end in .xz"},
     {"BZh91AY&SY", "is compressed with bzip2, so its name must end in .bz2"},
     {"PAR1\x15", "is Parquet, so its name must end in .parquet"}});

}  // namespace

absl::StatusOr<FileFormat> FileFormat::Of(std::string_view path) {
  std::string name = absl::AsciiStrToLower(std::string(path));
  FileFormat format;
  for (const auto& [ending, compression] : kCompressions) {
    if (!name.ends_with(ending)) continue;
    name.resize(name.size() - ending.size());
    format.compression = compression;
    break;
  }
  for (const auto& [ending, syntax] : kSyntaxes) {
    format.syntax = syntax;
    const bool is_binary = syntax == Syntax::kParquet || syntax == Syntax::kArrow;
    if (name.ends_with(ending) && (!is_binary || format.compression == Compression::kNone))
      return format;
  }
  return InvalidArgument(
      "%s: a data file's name must end in .parquet or .arrow, or in .jsonl, .ndjson, .json, .txt, "
      ".csv or .tsv and then perhaps in .gz, .zst, .xz or .bz2",
      path);
}

absl::Status CheckOpening(std::string_view content) {
  for (const auto& [opening, fault] : kOpenings) {
    if (content.starts_with(opening)) return InvalidArgument("the file %s", fault);
  }
  return absl::OkStatus();
}

}  // namespace tokenfeed
