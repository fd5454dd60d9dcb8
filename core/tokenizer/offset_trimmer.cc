#include "core/tokenizer/offset_trimmer.h"

#include <algorithm>

#include "core/base/pacing.h"
#include "core/text/byte_alphabet.h"
#include "core/text/unicode.h"
#include "core/text/utf8.h"

namespace tokenfeed {
namespace {

bool IsBlank(char32_t code) {
  return code == byte_alphabet::CharOf(' ') || unicode::Is(unicode::kWhitespace, code);
}

Span TrimSpan(std::string_view text, bool continues, Span span, uint32_t leading,
              uint32_t trailing) {
  for (; leading > 0 && !span.empty(); --leading) {
    CheckpointNear(leading);
    span.start += utf8::SizeOf(text[span.start]);
  }
  uint32_t end = span.end;
  for (; trailing > 0 && end > 0; --trailing) {
    CheckpointNear(trailing);
    end = utf8::Floor(text, end - 1);
  }
  // The reference does not trim the end if fewer than `trailing` characters precede it in the whole
  // text.
  if (trailing == 0 || continues) span.end = std::max(end, span.start);
  return span;
}

}  // namespace

OffsetTrimmer::OffsetTrimmer(std::span<const PostProcessorSpec> post_processors,
                             const Vocabulary& vocabulary) {
  Pass pass{};
  const auto add = [&](const auto& step) {
    if constexpr (requires { step.trim_offsets; }) {
      pass.spares_first_space = step.add_prefix_space;
      if (step.trim_offsets) passes_.push_back(pass);
    }
  };
  for (const PostProcessorSpec& step : post_processors) {
    std::visit(add, step);
    const bool is_roberta = std::holds_alternative<post_processor_spec::Roberta>(step);
    pass.after_first_prefix |=
        is_roberta || std::holds_alternative<post_processor_spec::Bert>(step);
    pass.after_second_prefix |= is_roberta;
  }
  if (!trims()) return;
  blanks_.resize(vocabulary.id_limit());
  for (TokenId id = 0; id < blanks_.size(); ++id) {
    blanks_[id] = BlanksOf(vocabulary.TextOf(id).value_or(""));
  }
}

bool OffsetTrimmer::spares_opening() const {
  return std::ranges::any_of(passes_, &Pass::spares_first_space);
}

bool OffsetTrimmer::Pass::Opens(Place place) const {
  return place == Place::kOpensBare || (place == Place::kOpensFirstText && !after_first_prefix) ||
         (place == Place::kOpensSecondText && !after_second_prefix);
}

OffsetTrimmer::Blanks OffsetTrimmer::BlanksOf(std::string_view token) {
  Blanks blanks;
  bool all_blank = true;
  for (size_t at = 0; at < token.size(); at += utf8::SizeOf(token[at])) {
    CheckpointNear(at);
    const bool blank = IsBlank(utf8::CharAt(token, at).code);
    all_blank = all_blank && blank;
    blanks.leading += all_blank ? 1 : 0;
    blanks.trailing = blank ? blanks.trailing + 1 : 0;
  }
  return blanks;
}

void OffsetTrimmer::Trim(std::string_view text, bool continues, std::span<const TokenId> ids,
                         const TokenTextOverrides& overrides, Place place,
                         std::span<Span> spans) const {
  for (const Pass& pass : passes_) {
    const bool opening = pass.Opens(place);
    size_t next = 0;
    ForEachPart(ids.size(), [&](size_t first, size_t end) {
      for (size_t i = first; i < end; ++i) {
        const bool is_overridden = next < overrides.indices.size() && overrides.indices[next] == i;
        if (is_overridden) Checkpoint();
        Blanks blanks = is_overridden ? BlanksOf(overrides.texts[next++]) : blanks_[ids[i]];
        const bool is_first = opening || (spans[i].start == 0 && !continues);
        if (pass.spares_first_space && is_first && blanks.leading == 1) blanks.leading = 0;
        spans[i] = TrimSpan(text, continues, spans[i], blanks.leading, blanks.trailing);
      }
    });
  }
}

}  // namespace tokenfeed
