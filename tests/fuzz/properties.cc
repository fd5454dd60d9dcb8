#include "tests/fuzz/properties.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/match.h"

#include "core/formats/load.h"
#include "core/text/utf8.h"
#include "core/tokenizer/decoders/decoder.h"
#include "core/tokenizer/encoder.h"
#include "tests/core/solo_encoder.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/support/files.h"

namespace tokenfeed {
namespace {

using std::ranges::equal;

// Nothing if it fails, as a pattern that takes too long or a missing unknown token may make it.
std::optional<TokenColumns> Encode(Encoder& encoder, const Input& input,
                                   const EncodeOptions& options) {
  TokenColumns columns;
  const absl::Status status = encoder.Encode(input, options, columns).status();
  if (status.ok()) return columns;
  Require(absl::IsInvalidArgument(status) && utf8::IsValid(std::string(status.message())));
  Require(columns == TokenColumns());
  return std::nullopt;
}

void CheckColumns(const Tokenizer& tokenizer, std::string_view text, const TokenColumns& columns) {
  const size_t count = columns.ids.size();
  Require(columns.offsets.size() == count && columns.word_ids.size() == count);
  Require(columns.tokens.size() == count && columns.loss_mask.size() == count);
  Require(std::ranges::is_sorted(columns.word_ids));
  for (size_t i = 0; i < count; ++i) {
    const auto [start, end] = columns.offsets[i];
    Require(columns.ids[i] < tokenizer.info().id_limit);
    Require(utf8::IsValid(columns.tokens[i]));
    Require(start <= end && end <= text.size());
    Require(utf8::Floor(text, start) == start && utf8::Floor(text, end) == end);
  }
}

// A long text is cut at seams, which must change nothing.
void CheckSeams(const Pipeline& pipeline, Encoder& encoder, std::string_view text,
                std::span<const TokenId> wanted) {
  if (pipeline.at_seam == AtSeam::kUnknown) return;
  TokenColumns columns;
  for (size_t start = 0, end = 0; start < text.size(); start = end) {
    end = NextSeam(text, start + 1);
    if (!encoder.EncodePassage({text.substr(start, end - start), start > 0}, {}, columns).ok()) {
      return;
    }
  }
  Require(equal(columns.ids, wanted));
}

void CheckDecoding(const Decoder& decoder, std::span<const TokenId> ids, bool skip_special) {
  const absl::StatusOr<std::string> whole = decoder.Decode(ids, skip_special);
  if (!whole.ok()) return;
  Require(utf8::IsValid(*whole));

  DecodeStream stream(decoder, skip_special);
  std::string joined;
  for (size_t i = 0; i <= ids.size(); ++i) {
    const auto piece = i < ids.size() ? stream.Push(ids.subspan(i, 1)) : stream.Finish();
    if (!piece.ok()) return;
    Require(utf8::IsValid(*piece));
    joined += *piece;
  }
  Require(joined == *whole || whole->find(utf8::kReplacementCharacter) != std::string::npos);
}

}  // namespace

bool operator==(const TokenColumns& a, const TokenColumns& b) {
  return equal(a.ids, b.ids) && equal(a.offsets, b.offsets) &&
         equal(a.opening_offsets, b.opening_offsets) && equal(a.word_ids, b.word_ids) &&
         a.tokens.joined() == b.tokens.joined() && equal(a.loss_mask, b.loss_mask);
}

void CheckTokenizer(const Tokenizer& tokenizer, std::string_view text) {
  SoloEncoder encoder(tokenizer, kSmallCacheBytes);
  const std::optional<TokenColumns> cold = Encode(encoder, text, kAllColumns);
  if (!cold) return;
  CheckColumns(tokenizer, text, *cold);

  encoder.text_encoder().WarmUp();
  if (const auto warm = Encode(encoder, text, kAllColumns)) Require(*warm == *cold);
  if (const auto bare = Encode(encoder, text, {})) Require(equal(bare->ids, cold->ids));
  CheckSeams(tokenizer.pipeline(), encoder, text, cold->ids);

  const size_t middle = utf8::Floor(text, text.size() / 2);
  Segments halves{{{text.substr(0, middle), /*exclude_from_loss=*/true}, {text.substr(middle)}}};
  if (const auto joined = Encode(encoder, halves, kAllColumns)) {
    Require(equal(joined->ids, cold->ids));
  }
  halves.parts[1].untrusted = true;
  if (const auto wary = Encode(encoder, halves, kAllColumns)) CheckColumns(tokenizer, text, *wary);
  Encode(encoder, TextPair{text.substr(0, middle), text.substr(middle)},
         {.split_special_tokens = true, .offset_unit = OffsetUnit::kUtf16Units, .offsets = true});

  CheckDecoding(tokenizer.decoder(), cold->ids, /*skip_special=*/false);
  // The text's bytes stand for ids that no encoding would put together.
  std::vector<TokenId> any_ids;
  for (const uint8_t byte : text) any_ids.push_back(byte % (tokenizer.info().id_limit + 1));
  CheckDecoding(tokenizer.decoder(), any_ids, /*skip_special=*/true);
}

void CheckTokenizerFiles(std::string_view input, std::initializer_list<std::string_view> names) {
  static const TempFolder folder;
  std::string text;
  utf8::AppendLossy(TakePart(input), text);
  for (const std::string_view name : names) {
    std::filesystem::remove(folder.path() / name);
    if (const std::string_view part = TakePart(input); !part.empty()) folder.Write(name, part);
  }
  const auto tokenizer = LoadTokenizer(folder.path());
  if (tokenizer.ok()) {
    CheckTokenizer(**tokenizer, text);
  } else {
    Require(absl::StrContains(tokenizer.status().message(), folder.path().string()));
  }
}

}  // namespace tokenfeed
