#include <arrow/csv/options.h>
#include <arrow/csv/parser.h>

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

#include "core/records/tables/arrow_bridge.h"
#include "core/records/tables/tables.h"

namespace tokenfeed {
namespace {

using Cells = std::vector<std::string_view>;

auto AppendingTo(Cells& cells) {
  return [&cells](const uint8_t* data, uint32_t size, bool /*quoted*/, bool /*missing*/) {
    cells.emplace_back(reinterpret_cast<const char*>(data), size);
    return arrow::Status::OK();
  };
}

// The columns that have this name, or else those that have it but for letter case and spaces after
// it.
std::vector<int32_t> ColumnsNamed(const std::string& name, const std::vector<std::string>& header) {
  const bool is_exact = std::ranges::count(header, name) > 0;
  std::vector<int32_t> columns;
  for (int32_t i = 0; i < std::ssize(header); ++i) {
    if (is_exact ? header[i] == name
                 : absl::EqualsIgnoreCase(absl::StripTrailingAsciiWhitespace(header[i]), name))
      columns.push_back(i);
  }
  return columns;
}

// Which rows have only empty cells, as a spreadsheet's blank lines do.
arrow::Status FindBlankRows(const arrow::csv::BlockParser& parser, std::vector<bool>& blank) {
  blank.assign(parser.num_rows(), parser.num_cols() > 1);
  for (int32_t column = 0; column < parser.num_cols() && std::ranges::count(blank, true) > 0;
       ++column) {
    Cells cells;
    ARROW_RETURN_NOT_OK(parser.VisitColumn(column, AppendingTo(cells)));
    for (size_t row = 0; row < cells.size(); ++row) blank[row] = blank[row] && cells[row].empty();
  }
  return arrow::Status::OK();
}

// Whether a cell of these whole rows goes on after its closing quote. Its quotes were then meant as
// text, and taking them for syntax would lose them, or join rows.
bool HasStrayQuote(std::string_view rows, char delimiter) {
  const auto is_edge = [&](size_t at) {
    return at >= rows.size() || rows[at] == delimiter || rows[at] == '\n' || rows[at] == '\r';
  };
  for (size_t at = rows.find('"'); at < rows.size(); at = rows.find('"', at + 1)) {
    if (!is_edge(at - 1)) continue;
    at = std::min(rows.find('"', at + 1), rows.size() - 1);
    while (rows.substr(at).starts_with(R"("")"))
      at = std::min(rows.find('"', at + 2), rows.size() - 1);
    if (!is_edge(at + 1)) return true;
  }
  return false;
}

class DelimitedReader final : public PieceReader {
 public:
  DelimitedReader(std::unique_ptr<Content> content, Syntax syntax, std::span<const Key> keys)
      : bridge_(syntax == Syntax::kCsv ? "CSV" : "TSV"),
        content_(std::move(content)),
        keys_(keys),
        delimiters_(syntax == Syntax::kCsv ? ",;\t" : "\t") {
    options_.newlines_in_values = true;
  }

 private:
  absl::Status Fill(RecordBlock& block) override {
    // A long record is looked at again only when there is twice as much of it.
    const size_t wanted = std::max(RecordBlock::kBlockBytes, text_.size());
    TF_ASSIGN_OR_RETURN(const size_t count, content_->Append(wanted, text_));
    block.stored_bytes = content_->TakeStoredBytes();
    block.is_last = count < wanted;
    // With a final line end, the parser leaves text unread only if a quote is still open. That is
    // reported below; Arrow itself would accept it.
    if (block.is_last) text_.push_back('\n');

    std::string_view rest(text_.data(), text_.size());
    if (columns_.empty()) TF_RETURN_IF_ERROR(ReadHeader(rest));
    for (size_t before = 0; !columns_.empty() && !rest.empty() && rest.size() != before;) {
      before = rest.size();
      TF_RETURN_IF_ERROR(ReadRows(rest, block.records));
    }
    if (rest.data() != text_.data()) text_.SetEnd(std::ranges::copy(rest, text_.begin()).out);
    if (text_.size() > kMaxRecordBytes || (block.is_last && !text_.empty())) {
      return InvalidArgument("record %d has a quote that is not closed%s", number_,
                             block.is_last ? "" : ", or is longer than the limit of 64 MiB");
    }
    return absl::OkStatus();
  }

  absl::Status ReadHeader(std::string_view& rest) {
    if (rest.starts_with(kByteOrderMark)) rest.remove_prefix(kByteOrderMark.size());
    rest.remove_prefix(std::min(rest.find_first_not_of("\r\n"), rest.size()));
    if (rest.empty()) return absl::OkStatus();
    // Of the delimiters, the one that finds the most keys, and then the most columns.
    std::vector<std::string> header;
    std::pair<size_t, size_t> best;
    uint32_t header_bytes = 0;
    for (const char delimiter : delimiters_) {
      std::vector<std::string> names;
      uint32_t used = 0;
      TF_RETURN_IF_ERROR(bridge_.Run([&] { return ParseHeader(rest, delimiter, names, used); }));
      const auto is_there = [&](const Key& key) { return !ColumnsNamed(key.name, names).empty(); };
      const std::pair<size_t, size_t> score(std::ranges::count_if(keys_, is_there), names.size());
      if (score <= best) continue;
      best = score;
      header = std::move(names);
      header_bytes = used;
      options_.delimiter = delimiter;
    }
    rest.remove_prefix(header_bytes);
    return header.empty() ? absl::OkStatus() : FindColumns(header);
  }

  arrow::Status ParseHeader(std::string_view text, char delimiter, std::vector<std::string>& names,
                            uint32_t& used) {
    arrow::csv::ParseOptions options = options_;
    options.delimiter = delimiter;
    arrow::csv::BlockParser parser(bridge_.pool(), options, /*num_cols=*/-1, /*first_row=*/0,
                                   /*max_num_rows=*/1);
    ARROW_RETURN_NOT_OK(parser.Parse(text, &used));
    Cells cells;
    if (parser.num_rows() > 0) ARROW_RETURN_NOT_OK(parser.VisitLastRow(AppendingTo(cells)));
    names.assign(cells.begin(), cells.end());
    return arrow::Status::OK();
  }

  absl::Status FindColumns(const std::vector<std::string>& header) {
    width_ = static_cast<int32_t>(header.size());
    for (const Key& key : keys_) {
      const std::vector<int32_t> found = ColumnsNamed(key.name, header);
      const size_t count = found.size();
      if (count > 1)
        return InvalidArgument("the table has %d columns named %s", count, Quoted(key.name));
      if (count == 0 && key.required) {
        NameList names;
        for (const std::string& name : header) names.Add(name);
        return InvalidArgument("the table has no column %s; it has %s", Quoted(key.name),
                               names.text());
      }
      columns_.push_back(found.empty() ? width_ : found[0]);
    }
    return absl::OkStatus();
  }

  absl::Status ReadRows(std::string_view& rest, Records& records) {
    std::optional<arrow::csv::BlockParser> parser;
    // The rows with the wrong number of cells: from each one's index among these rows to its number
    // of cells, or to 0 if it is blank.
    std::map<int64_t, int32_t> misfits;
    std::vector<Cells> cells(columns_.size());
    std::vector<bool> blank;
    uint32_t used = 0;
    TF_RETURN_IF_ERROR(bridge_.Run([&] {
      arrow::csv::ParseOptions options = options_;
      options.invalid_row_handler = [&](const arrow::csv::InvalidRow& row) {
        misfits[row.number] =
            row.text.find_first_not_of(" \t") == std::string_view::npos ? 0 : row.actual_columns;
        return arrow::csv::InvalidRowResult::Skip;
      };
      ARROW_RETURN_NOT_OK(
          parser.emplace(bridge_.pool(), options, width_, /*first_row=*/0).Parse(rest, &used));
      for (size_t i = 0; i < cells.size(); ++i) {
        if (columns_[i] < width_)
          ARROW_RETURN_NOT_OK(parser->VisitColumn(columns_[i], AppendingTo(cells[i])));
      }
      return FindBlankRows(*parser, blank);
    }));
    if (HasStrayQuote(rest.substr(0, used), options_.delimiter)) {
      return InvalidArgument(
          "a cell of record %d or a later one starts with a quote, and goes on after the closing "
          "one; a cell with quotes must be quoted, and its own doubled",
          number_);
    }
    rest.remove_prefix(used);

    size_t good = 0;
    for (int64_t row = 0; row < parser->total_num_rows(); ++row) {
      Checkpoint();
      if (const auto misfit = misfits.find(row); misfit != misfits.end()) {
        if (misfit->second == 0) continue;
        records.End({number_++}, InvalidArgument("the record has %d cells, and the header %d",
                                                 misfit->second, width_));
      } else if (const size_t at = good++; !blank[at]) {
        for (const Cells& column : cells) {
          records.Add(column.empty() ? Records::Kind::kNull : Records::Kind::kCell,
                      column.empty() ? "" : column[at]);
        }
        records.End({number_++});
      }
    }
    return absl::OkStatus();
  }

  ArrowBridge bridge_;
  std::unique_ptr<Content> content_;
  std::span<const Key> keys_;
  std::string_view delimiters_;
  arrow::csv::ParseOptions options_;
  Buffer<char> text_;  // From the start of the record that is open.
  int32_t width_ = 0;
  std::vector<int32_t> columns_;  // For each key, once the header is read. `width_` for none.
  uint64_t number_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<PieceReader>> OpenDelimited(std::unique_ptr<Content> content,
                                                           Syntax syntax,
                                                           std::span<const Key> keys) {
  return std::make_unique<DelimitedReader>(std::move(content), syntax, keys);
}

}  // namespace tokenfeed
