#include "core/tokenizer/encoder.h"

#include <algorithm>
#include <vector>

#include "core/base/overloaded.h"
#include "core/base/pacing.h"
#include "core/base/status.h"
#include "core/text/utf8.h"

namespace tokenfeed {
namespace {

// Appends 1 for each token that has a label, and 0 for the others. A token is excluded from loss if
// the part that it ends in is. In a sealed text, it is excluded only if all the parts that it
// overlaps are.
void AppendLossMask(const Segments& segments, std::span<const Span> spans, Buffer<uint8_t>& mask) {
  const std::span<const Segment> parts = segments.parts;
  size_t part = 0;
  size_t part_start = 0;
  const std::span<uint8_t> out(mask.Extend(spans.size()), spans.size());
  for (size_t next = 0; next < spans.size();) {
    Checkpoint();
    const Span span = spans[next];
    while (part > 0 && span.end <= part_start) part_start -= parts[--part].text.size();
    while (span.end > part_start + parts[part].text.size()) {
      CheckpointNear(part);
      part_start += parts[part++].text.size();
    }
    bool excluded = parts[part].exclude_from_loss;
    for (size_t i = part, start = part_start; segments.sealed && span.start < start;) {
      start -= parts[--i].text.size();
      excluded &= parts[i].exclude_from_loss || parts[i].text.empty();
    }
    out[next++] = excluded ? 0 : 1;

    // Most tokens lie wholly within the same part.
    const size_t part_end = part_start + parts[part].text.size();
    const auto rest = spans.subspan(next, std::min(spans.size() - next, kPartSize));
    const auto is_inside = [=](Span it) { return it.start > part_start && it.end <= part_end; };
    const size_t inside = std::ranges::find_if_not(rest, is_inside) - rest.begin();
    std::ranges::fill(out.subspan(next, inside), parts[part].exclude_from_loss ? 0 : 1);
    next += inside;
  }
}

void Truncate(size_t size, const EncodeOptions& options, TokenColumns& columns) {
  columns.ids.resize(std::min(size, columns.ids.size()));
  TokenColumns::ForEachExtra(options, [&](auto column, bool wanted) {
    (columns.*column).resize(wanted ? std::min(size, (columns.*column).size()) : 0);
  });
  columns.tokens.Truncate(size);
}

}  // namespace

absl::Status CheckUtf8(std::string_view text) {
  if (utf8::IsValid(text)) return absl::OkStatus();
  return InvalidArgument("the text is not valid UTF-8 at byte %d", utf8::ValidPrefix(text));
}

Encoder::Encoder(const Tokenizer& tokenizer)
    : tokenizer_(tokenizer), text_encoder_(tokenizer.pipeline()) {}

absl::StatusOr<EncodedInput> Encoder::Encode(const Input& input, const EncodeOptions& options,
                                             TokenColumns& columns) {
  const bool is_pair = std::holds_alternative<TextPair>(input);
  EncodedInput encoded{.form = &tokenizer_.FrameFor(is_pair, options.add_special_tokens)};
  encoded.first.start = columns.ids.size();
  const Overloaded encode{
      [&](std::string_view text) { return EncodeText({text}, options, columns, encoded.first); },
      [&](const TextPair& pair) {
        TF_RETURN_IF_ERROR(
            WithContext("first", EncodeText({pair.first}, options, columns, encoded.first)));
        return WithContext("second", EncodeText({.text = pair.second, .is_second = true}, options,
                                                columns, encoded.second));
      },
      [&](const Words& words) { return EncodeWords(words, options, columns); },
      [&](const Segments& segments) {
        const std::vector<Segment>& parts = segments.parts;
        PacedForEach(parts, [&](const Segment& part) {
          encoded.any_part_excluded |= part.exclude_from_loss;
        });
        encoded.first_part_excluded = encoded.any_part_excluded && parts.front().exclude_from_loss;
        encoded.last_part_excluded = encoded.any_part_excluded && parts.back().exclude_from_loss;
        encoded.sealed = segments.sealed;
        if (segments.sealed) encoded.form = &tokenizer_.FrameFor(false, false);
        return EncodeSegments(segments, options, columns);
      },
      [&](const TokenIds& ids) {
        const std::vector<bool>& excluded = ids.exclude_from_loss;
        encoded.form = &TokenFrame::Bare();
        encoded.any_part_excluded = std::ranges::find(excluded, true) != excluded.end();
        encoded.first_part_excluded = encoded.any_part_excluded && excluded.front();
        encoded.last_part_excluded = encoded.any_part_excluded && excluded.back();
        return EncodeIds(ids, options, columns);
      }};
  if (absl::Status status = std::visit(encode, input); !status.ok()) {
    Truncate(encoded.first.start, options, columns);
    return status;
  }
  if (!is_pair) encoded.first.end = columns.ids.size();
  return encoded;
}

absl::StatusOr<uint32_t> Encoder::EncodePassage(const Passage& passage,
                                                const EncodeOptions& options,
                                                TokenColumns& columns) {
  return EncodeParts(passage, {}, options, columns);
}

absl::Status Encoder::EncodeText(const Passage& text, const EncodeOptions& options,
                                 TokenColumns& columns, Span& range) {
  Checkpoint();
  TF_RETURN_IF_ERROR(CheckUtf8(text.text));
  range.start = columns.ids.size();
  TF_RETURN_IF_ERROR(EncodePassage(text, options, columns).status());
  range.end = columns.ids.size();
  return absl::OkStatus();
}

absl::Status Encoder::EncodeWords(const Words& words, const EncodeOptions& options,
                                  TokenColumns& columns) {
  for (size_t i = 0; i < words.items.size(); ++i) {
    Span range;
    if (const absl::Status status = EncodeText({words.items[i]}, options, columns, range);
        !status.ok()) {
      return WithContext(SafeFormat("word %d", i), status);
    }
    if (options.word_ids)
      PacedFill(columns.word_ids.end() - range.size(), range.size(), static_cast<int32_t>(i));
  }
  return absl::OkStatus();
}

absl::Status Encoder::EncodeSegments(const Segments& segments, const EncodeOptions& options,
                                     TokenColumns& columns) {
  std::string text;
  Buffer<Span> untrusted;
  for (size_t i = 0; i < segments.parts.size(); ++i) {
    Checkpoint();
    const Segment& part = segments.parts[i];
    if (const absl::Status status = CheckUtf8(part.text); !status.ok()) {
      return WithContext(SafeFormat("part %d", i), status);
    }
    const uint32_t start = text.size();
    PacedAppend(text, part.text);
    if (part.untrusted && !part.text.empty()) {
      untrusted.push_back({start, static_cast<uint32_t>(text.size())});
    }
  }
  return EncodeParts({text, false, untrusted}, segments, options, columns).status();
}

absl::Status Encoder::EncodeIds(const TokenIds& ids, const EncodeOptions& options,
                                TokenColumns& columns) const {
  const Lexicon& lexicon = tokenizer_.pipeline().lexicon;
  const std::vector<bool>& excluded = ids.exclude_from_loss;
  if (!excluded.empty() && excluded.size() != ids.ids.size()) {
    return InvalidArgument("it has %d ids, but tells of %d whether they are excluded from loss",
                           ids.ids.size(), excluded.size());
  }
  for (const TokenId id : ids.ids) {
    Checkpoint();
    const std::optional<std::string_view> token = lexicon.TextOf(id);
    if (!token) return InvalidArgument("id %d has no token", id);
    if (options.tokens) columns.tokens.push_back(*token);
  }
  const size_t count = ids.ids.size();
  PacedAppend(columns.ids, ids.ids);
  if (options.offsets) PacedAppend(columns.offsets, count, {});
  if (options.offsets && tokenizer_.pipeline().trimmer.spares_opening()) {
    PacedAppend(columns.opening_offsets, count, {});
  }
  if (options.word_ids) PacedAppend(columns.word_ids, count, -1);
  if (!options.loss_mask) return absl::OkStatus();
  size_t next = 0;
  PacedForEach(std::span(columns.loss_mask.Extend(count), count),
               [&](uint8_t& label) { label = excluded.empty() || !excluded[next++] ? 1 : 0; });
  return absl::OkStatus();
}

absl::StatusOr<uint32_t> Encoder::EncodeParts(const Passage& passage, const Segments& segments,
                                              const EncodeOptions& options, TokenColumns& columns) {
  const bool masks_by_part = options.loss_mask && !segments.parts.empty();
  TokenSink sink{&columns.ids};
  if (options.offsets || options.word_ids || masks_by_part) {
    sink = {&columns.ids, &columns.offsets, &columns.word_ids};
  }
  const bool needs_texts =
      options.tokens || (options.offsets && tokenizer_.pipeline().trimmer.trims());
  overrides_.clear();
  const size_t first = columns.ids.size();
  TF_ASSIGN_OR_RETURN(const uint32_t word_count,
                      text_encoder_.Encode(passage, options.split_special_tokens, sink,
                                           needs_texts ? &overrides_ : nullptr));

  const std::span<const TokenId> ids = std::span(columns.ids).subspan(first);
  if (masks_by_part) {
    AppendLossMask(segments, std::span(columns.offsets).last(ids.size()), columns.loss_mask);
  } else if (options.loss_mask) {
    PacedAppend(columns.loss_mask, ids.size(), 1);
  }
  if (options.tokens) AppendTokenTexts(ids, columns.tokens);
  if (options.offsets) {
    FinishOffsets(passage, ids, options, columns);
  } else {
    columns.offsets.clear();
  }
  if (!options.word_ids) columns.word_ids.clear();
  return word_count;
}

void Encoder::AppendTokenTexts(std::span<const TokenId> ids, StringList& tokens) const {
  const Vocabulary& vocabulary = tokenizer_.pipeline().lexicon.model();
  size_t next = 0;
  for (size_t i = 0; i < ids.size(); ++i) {
    Checkpoint();
    const bool is_overridden = next < overrides_.indices.size() && overrides_.indices[next] == i;
    tokens.push_back(is_overridden ? overrides_.texts[next++] : *vocabulary.TextOf(ids[i]));
  }
}

void Encoder::FinishOffsets(const Passage& passage, std::span<const TokenId> ids,
                            const EncodeOptions& options, TokenColumns& columns) const {
  const OffsetTrimmer& trimmer = tokenizer_.pipeline().trimmer;
  using Place = OffsetTrimmer::Place;
  const auto finish = [&](Buffer<Span>& column, Place place) {
    const std::span<Span> spans = std::span(column).last(ids.size());
    trimmer.Trim(passage.text, passage.continues, ids, overrides_, place, spans);
    ConvertOffsets(options.offset_unit, passage.text, spans);
  };
  if (trimmer.spares_opening()) {
    PacedAppend(columns.opening_offsets, std::span(columns.offsets).last(ids.size()));
    const Place opens = passage.is_second ? Place::kOpensSecondText : Place::kOpensFirstText;
    finish(columns.opening_offsets, options.add_special_tokens ? opens : Place::kOpensBare);
  }
  finish(columns.offsets, Place::kInside);
}

}  // namespace tokenfeed
