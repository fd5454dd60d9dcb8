#include "server/commands/records.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"

#include "core/base/status.h"
#include "core/dataset/chunk_reader.h"
#include "core/dataset/record_parser.h"
#include "core/text/utf8.h"
#include "server/commands/terminal.h"

namespace tokenfeed::commands {
namespace {

using Take = absl::FunctionRef<absl::Status(const Records&)>;

struct Source {
  std::string path;
  FileFormat format;
  std::optional<uint64_t> bytes;

  bool is_standard_input() const { return path == "-"; }
  std::string_view name() const { return is_standard_input() ? "<stdin>" : std::string_view(path); }
};

absl::StatusOr<FileFormat> FormatOf(const std::string& path, const InputFlags& flags) {
  if (path != "-" && !flags.syntax && !flags.key) {
    absl::StatusOr<FileFormat> format = FileFormat::Of(path);
    if (format.ok()) return format;
    return InvalidArgument("%s; for any other name, give --input-format",
                           format.status().message());
  }
  // The flags give the syntax, so only the last ending matters.
  const std::string ending = path.substr(std::min(path.rfind('.'), path.size()));
  FileFormat format = FileFormat::Of(".txt" + ending).value_or(FileFormat());
  format.syntax = flags.syntax.value_or(flags.key ? Syntax::kJsonLines : Syntax::kText);
  return format;
}

absl::StatusOr<Source> Examine(const std::string& path, const InputFlags& flags) {
  Source source{.path = path};
  struct stat facts{};
  if ((source.is_standard_input() ? fstat(STDIN_FILENO, &facts) : stat(path.c_str(), &facts)) !=
      0) {
    return absl::ErrnoToStatus(errno, std::string(source.name()));
  }
  if (S_ISDIR(facts.st_mode)) return absl::ErrnoToStatus(EISDIR, std::string(source.name()));
  if (S_ISREG(facts.st_mode)) source.bytes = facts.st_size;
  TF_ASSIGN_OR_RETURN(source.format, FormatOf(path, flags));
  return source;
}

class RecordReader {
 public:
  RecordReader(const InputFlags& flags, Take take)
      : flags_(flags), take_(take), columns_{.first = flags.key.value_or(Columns().first)} {}

  absl::Status ReadArguments() {
    for (const std::string& argument : flags_.arguments) {
      TF_RETURN_IF_ERROR(Add(records_.numbers.size() + 1, argument, Syntax::kText));
      struct stat facts{};
      if (stat(argument.c_str(), &facts) == 0 && S_ISREG(facts.st_mode)) {
        Complain("warning", Quoted(argument) + " is taken as text; to read the file, use --file");
      }
    }
    return Deliver();
  }

  absl::Status ReadFiles(const std::vector<std::string>& paths) {
    // A wrong name should not come to light only after the files before it.
    std::vector<Source> sources;
    uint64_t total = 0;
    for (const std::string& path : paths) {
      TF_ASSIGN_OR_RETURN(sources.emplace_back(), Examine(path, flags_));
      total += sources.back().bytes.value_or(0);
    }
    if (std::ranges::all_of(sources, [](const Source& file) { return file.bytes.has_value(); })) {
      records_.bytes_total = total;
    }
    for (const Source& source : sources) TF_RETURN_IF_ERROR(Read(source));
    return absl::OkStatus();
  }

 private:
  absl::Status Read(const Source& source) {
    Descriptor file(source.is_standard_input() ? dup(STDIN_FILENO)
                                               : open(source.path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file.is_open()) return absl::ErrnoToStatus(errno, std::string(source.name()));
    if (isatty(file.get())) Complain("note", "reading lines from the terminal, until Ctrl-D");
    records_.file = source.name();
    ChunkReader reader(std::move(file), source.format.compression);
    Chunk chunk;
    uint64_t lines = 0;
    bool may_be_misread = source.is_standard_input() && !flags_.syntax && !flags_.key;
    do {
      TF_RETURN_IF_ERROR(WithContext(source.name(), reader.Read(chunk)));
      records_.bytes_read += chunk.bytes_on_disk;
      std::fill_n(chunk.lines.Room(RecordParser::kPadding), RecordParser::kPadding, ' ');
      absl::Status status;
      const auto add = [&](uint32_t number, std::string_view line) {
        if (std::exchange(may_be_misread, false) && line.starts_with("{\"")) {
          Complain("warning",
                   "standard input is taken as text; for JSON, use --input-format jsonl");
        }
        if (status.ok()) status = Add(lines + number, line, source.format.syntax);
      };
      const uint32_t count = ForEachRecordLine({chunk.lines.data(), chunk.lines.size()}, add);
      lines += count;
      TF_RETURN_IF_ERROR(status);
      TF_RETURN_IF_ERROR(Deliver());
    } while (!chunk.is_last());
    return absl::OkStatus();
  }

  absl::Status Add(uint64_t number, std::string_view line, Syntax syntax) {
    const size_t index = records_.numbers.size();
    records_.numbers.push_back(number);
    absl::Status status = parser_.Parse(line, syntax, records_.texts);
    if (status.ok() && !utf8::IsValid(records_.texts[index])) {
      status = InvalidArgument("the text is not valid UTF-8");
    }
    return status.ok() ? status : WithContext(records_.PlaceOf(index), status);
  }

  absl::Status Deliver() {
    TF_RETURN_IF_ERROR(WithPlace(take_(records_)));
    records_.texts.clear();
    records_.numbers.clear();
    return absl::OkStatus();
  }

  absl::Status WithPlace(const absl::Status& status) const {
    absl::string_view message = status.message();
    if (!absl::ConsumePrefix(&message, "input ")) return status;
    const size_t colon = std::min(message.find(':'), message.size());
    size_t index = 0;
    if (!absl::SimpleAtoi(message.substr(0, colon), &index) || index >= records_.texts.size()) {
      return status;
    }
    return Error(status.code(), "%s%s", records_.PlaceOf(index), message.substr(colon));
  }

  const InputFlags& flags_;
  Take take_;
  Columns columns_;
  RecordParser parser_{columns_};
  Records records_;
};

}  // namespace

std::string Records::PlaceOf(size_t index) const {
  if (file.empty()) return absl::StrFormat("argument %d", numbers[index]);
  return absl::StrFormat("%s:%d", file, numbers[index]);
}

absl::Status ReadRecords(const InputFlags& flags, Take take) {
  RecordReader reader(flags, take);
  if (!flags.arguments.empty()) return reader.ReadArguments();
  return reader.ReadFiles(flags.files.empty() ? std::vector<std::string>{"-"} : flags.files);
}

}  // namespace tokenfeed::commands
