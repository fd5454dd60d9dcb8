#include "server/corpus/sequence_printer.h"

#include <unistd.h>

#include <string>
#include <utility>
#include <vector>

#include "core/base/status.h"
#include "core/dataset/row_reader.h"
#include "core/text/utf8.h"
#include "core/tokenizer/decoders/decoder.h"
#include "server/commands/escapes.h"

namespace tokenfeed::corpus {
namespace {

std::string JsonString(std::string_view bytes) {
  std::string text;
  utf8::AppendLossy(bytes, text);
  std::string json;
  commands::AppendJsonString(text, json);
  return json;
}

absl::StatusOr<std::string> TextOf(const Excerpt& excerpt, const Tokenizer& tokenizer) {
  std::vector<TokenId> ids(excerpt.length());
  TensorCursor out(DataType::kInt32, ids.data());
  WriteField(Field::kIds, excerpt.source, excerpt.range, out);
  return tokenizer.decoder().Decode(ids, /*skip_special_tokens=*/false);
}

}  // namespace

SequencePrinter::SequencePrinter(const Tokenizer& tokenizer, const BatchOptions& batching,
                                 bool as_json)
    : tokenizer_(tokenizer), batching_(batching), as_json_(as_json), output_(STDOUT_FILENO) {}

absl::Status SequencePrinter::Print(const TokenStore& tokens, const StoredExcerpt& excerpt,
                                    std::string_view source, uint32_t pass) {
  RowReader reader(batching_, Extent::OfRow(excerpt.cut.length), /*with_extras=*/false);
  const RecordOrigin origin = reader.Add(tokens, excerpt, 0);
  TF_ASSIGN_OR_RETURN(const RecordRows rows, std::move(reader).Finish());
  Buffer<StoredInput> room;
  TF_ASSIGN_OR_RETURN(const StoredRecord record, tokens.At(excerpt.record, room));
  const std::string place = tokens.PlaceOf(record);

  std::string out;
  for (size_t column = 0; column < rows.parts.size(); ++column) {
    const Excerpt& sequence = rows.parts[column].excerpts[0];
    TF_ASSIGN_OR_RETURN(const std::string text, TextOf(sequence, tokenizer_));
    const char* const part = batching_.layout->packs() ? "offset" : "window";
    if (as_json_) {
      out += absl::StrFormat(
          R"({"rank":%d,"row":%d,"column":%d,"source":%s,"pass":%d,"file":%s,"position":%d,"place":%s,"%s":%d,"tokens":%d,"text":%s})"
          "\n",
          rank_, row_, column, JsonString(source), pass, JsonString(origin.path), origin.position,
          JsonString(place), part, sequence.place, sequence.length(), JsonString(text));
      continue;
    }
    std::string title = absl::StrFormat("rank %d, row %d", rank_, row_);
    if (rows.parts.size() > 1) title += absl::StrFormat(", column %d", column);
    title += absl::StrFormat(": %s (%s%s %d, %d tokens)", place,
                             source.empty() ? "" : absl::StrFormat("%s, pass %d, ", source, pass),
                             part, sequence.place, sequence.length());
    out += output_.Paint({commands::Visible(title), commands::Style::kBold}) + "\n" +
           commands::WithoutControls(text) + "\n\n";
  }
  row_ += excerpt.ends_row;
  return output_.Write(out);
}

}  // namespace tokenfeed::corpus
