#include "core/records/piece_reader.h"

#include <algorithm>
#include <utility>

#include "core/base/status.h"
#include "core/records/content.h"
#include "core/records/json_array.h"
#include "core/records/json_record.h"
#include "core/records/line_reader.h"
#include "core/records/tables/tables.h"

namespace tokenfeed {

uint64_t CountPieces(FileFormat format, uint64_t file_bytes, uint64_t piece_bytes) {
  const Syntax syntax = format.syntax;
  const bool divides =
      syntax == Syntax::kJsonLines || syntax == Syntax::kText || syntax == Syntax::kParquet;
  if (!divides || format.compression != Compression::kNone) return 1;
  return std::max<uint64_t>(1, (file_bytes + piece_bytes / 2) / piece_bytes);
}

absl::StatusOr<std::unique_ptr<PieceReader>> PieceReader::Open(InputFile& file, uint64_t file_bytes,
                                                               FileFormat format, ByteRange range,
                                                               std::span<const Key> keys) {
  if (format.syntax == Syntax::kParquet) return OpenParquet(file, file_bytes, range, keys);
  if (format.syntax == Syntax::kArrow) return OpenArrow(file, file_bytes, keys);
  if (format.syntax == Syntax::kText && keys.size() > 1) {
    return InvalidArgument("a text file has one column, and %d were asked for", keys.size());
  }
  // Every piece checks the start of the file. Otherwise a later piece of, say, a UTF-16 file would
  // report each line as a bad record, rather than fail once.
  auto content = std::make_unique<Content>(file, format.compression,
                                           range.start > 0 ? ByteRange{0, 0} : range);
  TF_ASSIGN_OR_RETURN(const std::string_view opening, content->Peek());
  TF_RETURN_IF_ERROR(CheckOpening(opening));
  if (format.syntax == Syntax::kCsv || format.syntax == Syntax::kTsv) {
    return OpenDelimited(std::move(content), format.syntax, keys);
  }
  if (format.syntax == Syntax::kJson && OpensArray(opening))
    return OpenJsonArray(std::move(content), keys);
  if (range.start > 0)
    content =
        std::make_unique<Content>(file, format.compression, ByteRange{range.start - 1, range.end});
  return OpenLines(std::move(content), range);
}

absl::Status PieceReader::Read(RecordBlock& block) {
  block.has_lines = block.is_last = false;
  block.raw.clear();
  block.lines.clear();
  block.line_count = 0;
  block.records.Clear();
  block.stored_bytes = 0;
  return Fill(block);
}

void ParseBlock(Syntax syntax, JsonRecordParser& parser, RecordBlock& block) {
  if (!block.has_lines) return;
  std::fill_n(block.lines.Room(JsonRecordParser::kPadding), JsonRecordParser::kPadding, ' ');
  const auto parse = [&](uint32_t number, size_t start, std::string_view line) {
    absl::Status fault;
    if (line.size() > kMaxRecordBytes) {
      fault = InvalidArgument("the line is longer than the limit of %d MiB", kMaxRecordBytes >> 20);
    } else if (syntax == Syntax::kText) {
      block.records.Add(Records::Kind::kText, line);
    } else {
      fault = parser.Parse(line, block.records);
    }
    block.records.End({block.lines_position + start, number}, fault);
  };
  block.line_count = ForEachRecordLine({block.lines.data(), block.lines.size()}, parse);
}

}  // namespace tokenfeed
