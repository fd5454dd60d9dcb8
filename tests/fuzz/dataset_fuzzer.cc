// A data file, plain or compressed, against an obvious way to find its lines and their texts. The
// first byte picks the compression, and the second where in a plain file a block ends.

#include <fcntl.h>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

#include "core/records/json_record.h"
#include "core/records/line_reader.h"
#include "core/storage/folder.h"
#include "core/text/utf8.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/support/files.h"

namespace tokenfeed {
namespace {

using Lines = std::vector<std::pair<uint32_t, std::string>>;  // With their numbers.

struct Reading {
  std::string content;
  Lines lines;
};

// Nothing if the file is refused, or unpacks to more than `max_blocks`.
std::optional<Reading> Read(std::string_view file, Compression compression, int max_blocks) {
  static const TempFolder folder;
  std::filesystem::remove(folder.path() / "data");
  DescriptorFile input(Descriptor(open(folder.Write("data", file).c_str(), O_RDONLY)));
  const auto reader = PieceReader::Open(input, file.size(), {Syntax::kText, compression}, {}, {});
  Reading reading;
  RecordBlock block;
  uint32_t lines_before = 0;
  for (int i = 0; i < max_blocks; ++i) {
    if (const absl::Status status = reader.ok() ? (*reader)->Read(block) : reader.status();
        !status.ok()) {
      Require(absl::IsInvalidArgument(status));
      break;
    }
    reading.content.append(block.raw.data(), block.raw.size());
    lines_before +=
        ForEachRecordLine({block.lines.data(), block.lines.size()},
                          [&](uint32_t number, size_t /*start*/, std::string_view line) {
                            reading.lines.emplace_back(lines_before + number, line);
                          });
    if (block.is_last) return reading;
  }
  return std::nullopt;
}

// As any other syntax of text, the file must be read to its end or refused.
void ReadAs(Syntax syntax, std::string_view file) {
  static const TempFolder folder;
  std::filesystem::remove(folder.path() / "data");
  DescriptorFile input(Descriptor(open(folder.Write("data", file).c_str(), O_RDONLY)));
  const std::array<Key, 2> keys = {{{"text"}, {"n.text", false}}};
  const auto reader = PieceReader::Open(input, file.size(), {syntax}, {}, keys);
  absl::Status status = reader.status();
  for (RecordBlock block; status.ok() && !block.is_last;) status = (*reader)->Read(block);
  Require(status.ok() || absl::IsInvalidArgument(status));
}

Lines ObviousLines(const std::string& content) {
  const std::string uniform = absl::StrReplaceAll(content, {{"\r\n", "\n"}, {"\r", "\n"}});
  Lines lines;
  uint32_t number = 0;
  for (absl::string_view line : absl::StrSplit(uniform, '\n')) {
    ++number;
    absl::ConsumePrefix(&line, "\xEF\xBB\xBF");
    if (line.find_first_not_of(" \t") != absl::string_view::npos) lines.emplace_back(number, line);
  }
  return lines;
}

std::optional<std::string_view> LastString(simdjson::dom::object record, std::string_view key) {
  std::optional<std::string_view> found;
  for (const auto [name, value] : record) {
    if (name != key) continue;
    found = value.is_string() ? std::optional(value.get_string().value()) : std::nullopt;
  }
  return found;
}

void CheckRecord(const std::string& line, std::span<const Key> keys, JsonRecordParser& parser) {
  std::vector<char> padded(line.size() + JsonRecordParser::kPadding, '"');
  std::ranges::copy(line, padded.begin());
  Records records;
  const absl::Status status = parser.Parse({padded.data(), line.size()}, records);
  records.End({}, status);
  Require(utf8::IsValid(std::string(status.message())));  // It goes into replies, as a string.
  Require(records.value_count(0) == (status.ok() ? keys.size() : 0));

  // Ours may take more, as it does not look into the members that it skips.
  simdjson::dom::parser strict;
  simdjson::dom::object record;
  if (strict.parse(line).get(record) != simdjson::SUCCESS) return;
  Require(status.ok() == std::ranges::all_of(keys, [&](const Key& key) {
            return record.at_key(key.name).error() == simdjson::SUCCESS;
          }));
  for (size_t i = 0; status.ok() && i < keys.size(); ++i) {
    const Records::Value value = records.value(0, i);
    Require(LastString(record, keys[i].name) ==
            (value.is_text() ? std::optional(value.bytes) : std::nullopt));
  }
}

}  // namespace

void Fuzz(std::string_view input) {
  constexpr std::array kCompressions = {Compression::kNone, Compression::kGzip, Compression::kZstd,
                                        Compression::kXz, Compression::kBzip2};
  constexpr int kMaxBlocks = 3;
  const Compression compression = kCompressions[TakeByte(input) % kCompressions.size()];
  const size_t block_end = TakeByte(input);
  std::string file(input);
  if (compression == Compression::kNone && block_end > 0) {
    file.insert(0, std::string(RecordBlock::kBlockBytes - block_end, 'x') + '\n');
  }

  const std::optional<Reading> reading = Read(file, compression, kMaxBlocks);
  if (!reading) return;
  Require(reading->lines == ObviousLines(reading->content));
  if (compression == Compression::kNone) {
    Require(reading->content == file);
  } else {
    const std::string doubled = reading->content + reading->content;
    const std::optional<Reading> twice = Read(file + file, compression, 2 * kMaxBlocks);
    Require(twice ? twice->content == doubled : !CheckOpening(doubled).ok());
  }

  for (const Syntax syntax : {Syntax::kJson, Syntax::kCsv}) ReadAs(syntax, input);
  for (const std::vector<Key>& keys :
       {std::vector<Key>{{"text"}}, std::vector<Key>{{"a"}, {"text"}}}) {
    JsonRecordParser parser(keys);
    for (const auto& [number, line] : reading->lines) {
      if (line.size() < RecordBlock::kBlockBytes / 2) CheckRecord(line, keys, parser);
    }
  }
}

}  // namespace tokenfeed
