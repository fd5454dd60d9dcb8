#include "core/tokenizer/normalizers/bert.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <utility>

#include "core/base/pacing.h"
#include "core/text/char_finder.h"
#include "core/text/tables/normalizer_rules.h"
#include "core/text/unicode_classes.h"
#include "core/text/utf8.h"
#include "core/tokenizer/normalizers/char_mapper.h"
#include "core/tokenizer/normalizers/combining_run.h"

namespace tokenfeed {
namespace {

constexpr auto kCanonical = unicode::Decomposition::kCanonical;

// Two special values of CharRules::entries, which are not indices into the results.
constexpr uint16_t kPadded = 0xFFFF;  // The character stays, between spaces.
// The character decomposes into parts that include a mark that is not stripped. Decomposing also
// reorders marks, but that matters only around such a character, as all other marks are deleted.
constexpr uint16_t kHasSurvivingMark = 0xFFFE;

std::u32string Decomposed(char32_t code) {
  std::u32string parts;
  unicode::Decompose(code, kCanonical, parts);
  return parts;
}

void AddAccentRules(CharRules& rules) {
  rules.Set(unicode::tables::kBertAccents, "");
  const auto survives = [&](char32_t part) {
    const uint16_t entry = rules.entries[part];
    return unicode::CombiningClass(part) != 0 && (entry == 0 || entry == kHasSurvivingMark);
  };
  for (const char32_t code : unicode::UnstableChars()) {
    const std::u32string parts = Decomposed(code);
    if (std::ranges::any_of(parts, survives)) {
      rules.entries[code] = kHasSurvivingMark;
    } else if (parts[0] != code) {
      rules.Set(code, rules.Map(parts));
    }
  }
}

void AddChineseRules(CharRules& rules) {
  for (const auto [first, last] : unicode::tables::kBertChinese) {
    for (char32_t code = first; code <= last; ++code) {
      if (uint16_t& entry = rules.entries[code]; entry == 0) {
        entry = kPadded;
      } else {
        rules.Set(code, ' ' + std::string(rules.results[entry]) + ' ');
      }
    }
  }
}

class BertNormalizer final : public Normalizer {
 public:
  BertNormalizer(CharRules rules, uint16_t cleaned_entry)
      : entries_(rules.entries.Build()),
        results_(std::move(rules.results)),
        cleaned_entry_(cleaned_entry) {}

  absl::Status Apply(Rewriter& text, bool /*continues*/) const override {
    CharFinder finder(text.input(), entries_);
    CombiningRun marks(kCanonical);
    for (auto c = finder.Next(0); c; c = finder.Next(c.end)) {
      if (c.value == kPadded) {
        Pad(c.start, c.end, text);
      } else if (c.value == kHasSurvivingMark) {
        c.end = StripMarksAround(c.start, marks, text);
      } else {
        text.Replace(c.start, c.end, results_[c.value], c.start);
      }
    }
    return absl::OkStatus();
  }

  bool KeepsSeams() const override { return true; }

 private:
  static void Pad(uint32_t start, uint32_t end, Rewriter& text) {
    const char* c = &text.input()[start];
    if (end - start == 3) {
      text.Replace(start, end, {std::array{' ', c[0], c[1], c[2], ' '}.data(), 5}, start);
    } else {
      text.Replace(start, end, {std::array{' ', c[0], c[1], c[2], c[3], ' '}.data(), 6}, start);
    }
  }

  // Cleaning comes before stripping, so what it deletes does not end a run of marks.
  bool IsCleaned(char32_t code) const { return entries_[code] == cleaned_entry_; }
  bool ContinuesMarks(char32_t code) const {
    return IsCleaned(code) || unicode::CombiningClass(Decomposed(code)[0]) != 0;
  }

  // Rewrites the character at `start` and the marks after it, and returns their end. The marks just
  // before it have been deleted already, but are read again, as they affect which source
  // CombiningRun gives each mark that stays.
  size_t StripMarksAround(size_t start, CombiningRun& marks, Rewriter& text) const {
    const std::string_view input = text.input();
    size_t at = start;
    const bool is_mark = ContinuesMarks(utf8::CharAt(input, start).code);
    while (is_mark && at > 0 && ContinuesMarks(utf8::CharBefore(input, at).code)) {
      CheckpointNear(at);
      at = utf8::Floor(input, at - 1);
    }
    marks.Clear();
    for (; at < input.size(); at += utf8::SizeOf(input[at])) {
      CheckpointNear(at);
      const char32_t code = utf8::CharAt(input, at).code;
      if (at > start && !ContinuesMarks(code)) break;
      if (!IsCleaned(code)) marks.Add(code, at);
    }
    marks.Reorder();
    text.Erase(start, at);
    marks.ForEach([&](char32_t code, uint32_t source) {
      const bool stays = entries_[code] == 0 || entries_[code] == kHasSurvivingMark;
      if (stays) text.Replace(at, at, utf8::Encode(code), source);
    });
    return at;
  }

  CodePointMap<uint16_t> entries_;
  StringList results_;
  uint16_t cleaned_entry_;
};

}  // namespace

std::unique_ptr<const Normalizer> MakeBertNormalizer(const normalizer_spec::Bert& spec) {
  // Rules are added from the last step to the first, each building on those that follow it.
  CharRules rules = spec.lowercase ? NonAsciiLowercaseRules() : CharRules();
  if (spec.strip_accents) AddAccentRules(rules);
  if (spec.handle_chinese_chars) AddChineseRules(rules);
  if (spec.clean_text) {
    rules.Set(unicode::ClassRanges("White_Space"), " ");
    rules.entries[' '] = 0;
  }
  const uint16_t cleaned_entry = rules.results.size();
  if (spec.clean_text) rules.Set(unicode::tables::kBertControls, "");
  return std::make_unique<BertNormalizer>(std::move(rules), cleaned_entry);
}

}  // namespace tokenfeed
