#include "core/tokenizer/normalizers/unicode_form.h"

#include <cstdint>
#include <string>

#include "core/base/pacing.h"
#include "core/text/char_finder.h"
#include "core/text/utf8.h"
#include "core/tokenizer/normalizers/combining_run.h"

namespace tokenfeed {
namespace {

using Form = normalizer_spec::UnicodeForm;

// Finds the few segments that may change, as the quick check of Unicode Standard Annex 15 does, and
// normalizes only those.
class UnicodeForm final : public Normalizer {
 public:
  explicit UnicodeForm(Form form)
      : kind_(form == Form::kNfc || form == Form::kNfd ? unicode::Decomposition::kCanonical
                                                       : unicode::Decomposition::kCompatible),
        composes_(form == Form::kNfc || form == Form::kNfkc),
        checks_(BuildChecks()) {}

  absl::Status Apply(Rewriter& text, bool /*continues*/) const override {
    CharFinder finder(text.input(), checks_);
    CombiningRun segment(kind_);
    CharFinder<uint8_t>::Found previous;
    while (const auto c = finder.Next(previous.end)) {
      const bool in_order = c.start != previous.end || previous.value <= c.value;
      if (c.value < kChanges && in_order) {
        previous = c;
      } else {
        previous = {.end = Normalize(SegmentStart(text.input(), c.start), segment, text)};
      }
    }
    return absl::OkStatus();
  }

  bool KeepsSeams() const override { return true; }

 private:
  // `checks_` holds one of these two values for a character that may change. For any other it holds
  // the combining class: such a character stays as it is, unless it is a mark that directly follows
  // one of a higher class.
  // It also starts a segment, as a character of class 0 does.
  static constexpr uint8_t kChanges = 254;
  static constexpr uint8_t kMayChangeWithPrevious = 255;

  bool StartsSegment(char32_t code) const {
    return checks_[code] == 0 || checks_[code] == kChanges;
  }

  size_t SegmentStart(std::string_view input, size_t at) const {
    while (at > 0 && !StartsSegment(utf8::CharAt(input, at).code)) {
      CheckpointNear(at);
      at = utf8::Floor(input, at - 1);
    }
    return at;
  }

  // Rewrites the segment at `start`, and returns its end.
  uint32_t Normalize(size_t start, CombiningRun& segment, Rewriter& text) const {
    const std::string_view input = text.input();
    segment.Clear();
    size_t end = start;
    while (end < input.size()) {
      const utf8::Char c = utf8::CharAt(input, end);
      if (end > start && StartsSegment(c.code)) break;
      segment.Add(c.code, end);
      end += c.size;
    }
    Finish(segment);
    if (composes_ && IsUnchanged(segment, input, start, end)) return end;
    segment.ForEach([&](char32_t code, uint32_t source) {
      text.Replace(start, end, utf8::Encode(code), source);
      start = end;
    });
    return end;
  }

  void Finish(CombiningRun& segment) const {
    segment.Reorder();
    if (composes_) segment.Compose();
  }

  static bool IsUnchanged(const CombiningRun& segment, std::string_view input, size_t at,
                          size_t end) {
    bool same = true;
    segment.ForEach([&](char32_t code, uint32_t source) {
      same = same && source == at && utf8::CharAt(input, at).code == code;
      if (same) at += utf8::SizeOf(input[at]);
    });
    return same && at == end;
  }

  CodePointMap<uint8_t> BuildChecks() const {
    CodePointMap<uint8_t>::Builder checks;
    CombiningRun segment(kind_);
    std::u32string parts;
    for (const char32_t code : unicode::UnstableChars()) {
      segment.Clear();
      segment.Add(code, 0);
      Finish(segment);
      const std::string alone = utf8::Encode(code);
      const bool changes = !IsUnchanged(segment, alone, 0, alone.size());
      parts.clear();
      unicode::Decompose(code, kind_, parts);
      const uint8_t first_class = unicode::CombiningClass(parts[0]);
      if ((composes_ && unicode::ComposesBackward(parts[0])) || (changes && first_class != 0)) {
        checks[code] = kMayChangeWithPrevious;
      } else {
        checks[code] = changes ? kChanges : first_class;
      }
    }
    return checks.Build();
  }

  unicode::Decomposition kind_;
  bool composes_;
  CodePointMap<uint8_t> checks_;
};

}  // namespace

std::unique_ptr<const Normalizer> MakeUnicodeForm(Form form) {
  return std::make_unique<UnicodeForm>(form);
}

}  // namespace tokenfeed
