#include "core/text/patterns/class_run.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <utility>

#include "core/base/pacing.h"
#include "core/text/byte_finder.h"
#include "core/text/code_point_map.h"
#include "core/text/patterns/regex.h"
#include "core/text/unicode_classes.h"
#include "core/text/utf8.h"

namespace tokenfeed {
namespace {

using Members = CodePointMap<uint8_t>;

struct Repeat {
  uint32_t min = 1;
  uint32_t max = std::numeric_limits<uint32_t>::max();
};

class ClassRun final : public Pattern {
 public:
  ClassRun(Members members, Repeat repeat)
      : members_(std::move(members)),
        repeat_(repeat),
        openings_{members_.lead_bytes(), members_.lead_bytes() | ByteSet::Range(0x80, 0xBF)} {}

  absl::Status ForEachMatch(std::string_view text,
                            absl::FunctionRef<void(Span)> on_match) const override {
    ByteFinder singles(text, members_.lead_bytes());
    const auto next = [&](size_t from) {
      return repeat_.min == 1 ? singles.Next(from) : NextOpening(text, from);
    };
    for (size_t start = next(0); start < text.size();) {
      size_t end = start;
      uint32_t count = 0;
      for (; end < text.size() && count < repeat_.max; ++count) {
        CheckpointNear(count);
        const utf8::Char c = utf8::CharAt(text, end);
        if (members_[c.code] == 0) break;
        end += c.size;
      }
      if (count >= repeat_.min) on_match(Span(start, end));
      start = next(std::max(end, start + 1));
    }
    return absl::OkStatus();
  }

  bool StopsAt(char ascii) const override { return members_[ascii] == 0; }

 private:
  // The next position whose two bytes could begin a run of several members, or the text's size.
  // Testing two bytes keeps ` {2,}` from stopping at every single space.
  size_t NextOpening(std::string_view text, size_t from) const {
    for (; from < text.size(); from += kBlockSize - 1) {
      Checkpoint();
      std::array<uint64_t, 2> masks{};
      MatchBytes(text.substr(from, kBlockSize), openings_, masks.data());
      const uint64_t pairs = masks[0] & masks[1] >> 1;
      if (pairs != 0) return from + std::countr_zero(pairs);
    }
    return text.size();
  }

  Members members_;
  Repeat repeat_;
  std::array<ByteSet, 2> openings_;  // What the first and the second byte can be.
};

// The start of `source`, if that plainly stands for one character.
std::string_view LeadingAtom(std::string_view source) {
  static const Pattern& atom = *CompileRegex(R"((?x) \A (?:
      \[ (?: [^\[\]\\] | \\[^cCM] )+ \]  # A class with no other in it.
    | \\[pP] \{ [^}]+ \}
    | \\[dhswDHSWnrt\\\[\](){}|?*+.^$]
    | [^\\\[\](){}|?*+.^$] ))")
                                    .value()
                                    .release();
  Span found;
  atom.ForEachMatch(source, [&](Span match) { found = match; }).IgnoreError();
  return found.In(source);
}

// Takes a number from the start of `text`, if it has one.
void TakeNumber(std::string_view& text, uint32_t& number) {
  text = {std::from_chars(text.begin(), text.end(), number).ptr, text.end()};
}

std::optional<Repeat> ParseRepeat(std::string_view text) {
  if (text.empty()) return Repeat{1, 1};
  if (text == "+") return Repeat{};
  if (!text.starts_with('{')) return std::nullopt;
  Repeat repeat{.min = 0};
  text.remove_prefix(1);
  TakeNumber(text, repeat.min);
  if (text.starts_with(',')) {
    text.remove_prefix(1);
    TakeNumber(text, repeat.max);
  } else {
    repeat.max = repeat.min;
  }
  if (text != "}" || repeat.min == 0 || repeat.min > repeat.max) return std::nullopt;
  return repeat;
}

// Finds the characters that `atom` matches by running it in Oniguruma over every code point, so
// that the syntax of classes need not be implemented a second time here.
std::optional<Members> ProbeMembers(std::string_view atom) {
  const auto regex = CompileRegex(std::string(atom) + "{1,1000}");
  if (!regex.ok()) return std::nullopt;
  std::string every_char;
  for (const auto [first, last] : unicode::ClassRanges("Any")) {
    for (char32_t code = first; code <= last; ++code) utf8::Append(code, every_char);
  }
  Members::Builder members;
  const absl::Status status = (*regex)->ForEachMatch(every_char, [&](Span run) {
    const unicode::CodeRange range = {utf8::CharAt(every_char, run.start).code,
                                      utf8::CharBefore(every_char, run.end).code};
    members.Set({&range, 1}, 1);
  });
  if (!status.ok()) return std::nullopt;
  return members.Build();
}

// The commonest atoms are spared the probe, which takes tens of milliseconds.
std::optional<Members> MembersOf(std::string_view atom) {
  Members::Builder members;
  if (atom == "\\s") {
    members.Set(unicode::ClassRanges("Space"), 1);
  } else if (const utf8::Char literal = utf8::CharAt(atom, 0); literal.size == atom.size()) {
    members[literal.code] = 1;
  } else {
    return ProbeMembers(atom);
  }
  return members.Build();
}

}  // namespace

std::unique_ptr<const Pattern> CompileClassRun(std::string_view source) {
  const std::string_view atom = LeadingAtom(source);
  const std::optional<Repeat> repeat = ParseRepeat(source.substr(atom.size()));
  if (atom.empty() || !repeat) return nullptr;
  std::optional<Members> members = MembersOf(atom);
  if (!members) return nullptr;
  return std::make_unique<ClassRun>(*std::move(members), *repeat);
}

}  // namespace tokenfeed
