#include "server/commands/input_files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "core/base/status.h"
#include "core/records/content.h"
#include "core/records/json_record.h"
#include "core/records/piece_reader.h"
#include "core/storage/folder.h"
#include "core/storage/object_store.h"
#include "server/commands/terminal.h"

namespace tokenfeed::commands {
namespace {

struct InputSource {
  DataFile file;
  FileFormat format;
  // Null for a path that is opened directly, such as a pipe.
  std::shared_ptr<const Storage> storage;
  bool has_size = true;

  bool is_standard_input() const { return file.path == "-"; }
  std::string_view name() const {
    return is_standard_input() ? kStandardInput : std::string_view(file.path);
  }

  absl::StatusOr<std::unique_ptr<InputFile>> Open() const {
    if (storage) return storage->Open(file);
    Descriptor opened(is_standard_input() ? dup(STDIN_FILENO)
                                          : open(file.path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!opened.is_open()) return absl::ErrnoToStatus(errno, std::string(name()));
    if (isatty(opened.get())) Complain("note", "reading lines from the terminal, until Ctrl-D");
    return std::make_unique<DescriptorFile>(std::move(opened));
  }
};

absl::StatusOr<FileFormat> FormatOf(const std::string& path, const InputFlags& flags) {
  if (path != "-" && !flags.syntax) {
    absl::StatusOr<FileFormat> format = FileFormat::Of(path);
    if (format.ok() && (!flags.key || format->syntax != Syntax::kText)) return format;
    if (!flags.key && !flags.whole_texts)
      return InvalidArgument("%s; for any other name, give --input-format",
                             format.status().message());
  }
  // The flags give the syntax, so the name matters only for its last extension, which gives the
  // compression.
  const std::string ending = path.substr(std::min(path.rfind('.'), path.size()));
  FileFormat format = FileFormat::Of(".txt" + ending).value_or(FileFormat());
  format.syntax = flags.syntax.value_or(flags.key ? Syntax::kJsonLines : Syntax::kText);
  return format;
}

absl::Status Examine(const std::string& path, std::vector<InputSource>& sources) {
  struct stat facts{};
  const bool exists = (path == "-" ? fstat(STDIN_FILENO, &facts) : stat(path.c_str(), &facts)) == 0;
  if (!exists && !IsUrl(path) && !HasWildcard(path)) return absl::ErrnoToStatus(errno, path);
  if (exists && !S_ISDIR(facts.st_mode)) {
    sources.push_back({.file = {path, {.size = static_cast<uint64_t>(facts.st_size)}},
                       .has_size = S_ISREG(facts.st_mode)});
    return absl::OkStatus();
  }
  TF_ASSIGN_OR_RETURN(const auto storage, StorageOf({&path, 1}));
  TF_ASSIGN_OR_RETURN(std::vector<DataFile> files, storage->List({&path, 1}));
  for (DataFile& file : files) sources.push_back({.file = std::move(file), .storage = storage});
  return absl::OkStatus();
}

absl::Status ReadWhole(const InputSource& source, BlockPlace& place, TakeBlock take) {
  constexpr size_t kStepBytes = 1 << 20;
  constexpr size_t kMostBytes = 1 << 30;
  TF_ASSIGN_OR_RETURN(const std::unique_ptr<InputFile> file, source.Open());
  Content content(*file, source.format.compression, {});
  Buffer<char> bytes;
  for (absl::StatusOr<size_t> count = kStepBytes; *count == kStepBytes;) {
    count = content.Append(kStepBytes, bytes);
    if (bytes.size() > kMostBytes)
      count = InvalidArgument("a document may have %d bytes", kMostBytes);
    TF_RETURN_IF_ERROR(WithContext(source.name(), count.status()));
  }
  std::string_view text(bytes.data(), bytes.size());
  TF_RETURN_IF_ERROR(WithContext(source.name(), CheckOpening(text.substr(0, kStepBytes))));
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  Records records;
  records.Add(Records::Kind::kText, text);
  records.End({.line = 1});
  place = {source.name(), 0, place.bytes_read + content.TakeStoredBytes(), place.bytes_total};
  TF_RETURN_IF_ERROR(take(place, records));
  return file->CheckUnchanged();
}

absl::Status ReadSource(const InputSource& source, std::span<const Key> keys, BlockPlace& place,
                        TakeBlock take) {
  TF_ASSIGN_OR_RETURN(const std::unique_ptr<InputFile> file, source.Open());
  auto reader = PieceReader::Open(*file, source.file.stamp.size, source.format, {}, keys);
  TF_RETURN_IF_ERROR(WithContext(source.name(), reader.status()));
  JsonRecordParser parser(keys);
  place.file = source.name();
  place.lines_before = 0;
  for (RecordBlock block; !block.is_last; place.lines_before += block.line_count) {
    TF_RETURN_IF_ERROR(WithContext(source.name(), (*reader)->Read(block)));
    ParseBlock(source.format.syntax, parser, block);
    place.bytes_read += block.stored_bytes;
    TF_RETURN_IF_ERROR(take(place, block.records));
  }
  return file->CheckUnchanged();
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Storage>> StorageOf(std::span<const std::string> paths) {
  const auto url = std::ranges::find_if(paths, IsUrl);
  if (url == paths.end()) return Folder::Anywhere();
  if (!std::ranges::all_of(paths, IsUrl))
    return InvalidArgument("the files must be either all on this machine or all in one bucket");
  const std::string bucket = url->substr(0, url->find('/', url->find("://") + 3));
  return Storage::At(bucket, /*label=*/bucket);
}

absl::Status ReadBlocks(std::span<const std::string> paths, const InputFlags& flags,
                        std::span<const Key> keys, TakeBlock take) {
  // Check all the names first, so that a wrong one fails before any file is read.
  std::vector<InputSource> sources;
  for (const std::string& path : paths) TF_RETURN_IF_ERROR(Examine(path, sources));
  BlockPlace place;
  for (InputSource& source : sources) {
    TF_ASSIGN_OR_RETURN(source.format, FormatOf(source.file.path, flags));
    place.bytes_total += source.file.stamp.size;
  }
  if (!std::ranges::all_of(sources, &InputSource::has_size)) place.bytes_total = 0;
  for (const InputSource& source : sources) {
    const bool is_whole = flags.whole_texts && source.format.syntax == Syntax::kText;
    TF_RETURN_IF_ERROR(is_whole ? ReadWhole(source, place, take)
                                : ReadSource(source, keys, place, take));
  }
  return absl::OkStatus();
}

}  // namespace tokenfeed::commands
