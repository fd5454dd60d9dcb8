#include "core/chunking/breaks.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "absl/strings/ascii.h"

#include "core/base/pacing.h"
#include "core/text/graphemes.h"
#include "core/text/unicode.h"
#include "core/text/utf8.h"

namespace tokenfeed::chunking {
namespace {

// Graphemes are found apart, as that is slow and seldom needed.
enum class Strength { kNone, kCharacter, kWord, kSentence, kLine, kParagraph };

// These end a sentence if white space follows. U+037E is the Greek question mark.
constexpr std::u32string_view kSpacedStops = U".!?…‼⁇⁈⁉\u037E";
// These always do: in Chinese and Japanese, Indic scripts, Arabic, Urdu, Armenian, Ethiopic,
// Burmese, Khmer and Tibetan.
constexpr std::u32string_view kFullStops = U"。．！？｡।॥؟۔։።፧။។།";
// They belong to the sentence whose stop they follow. The last two mark a direction.
constexpr std::u32string_view kClosers = U"\"')]*_»’”›）］」』】》〉〕\u200E\u200F";
// These part words in scripts that have no spaces.
constexpr std::u32string_view kPauses = U"，、；：､\u200B";
constexpr auto kAbbreviations = std::to_array<std::string_view>(
    {"Capt", "Col", "Dr",  "Eq",  "Fig", "Gen", "Gov", "Lt",     "Mr", "Mrs", "Ms", "Mt",
     "Prof", "Rep", "Rev", "Sen", "Sgt", "St",  "al",  "approx", "cf", "pp",  "vs"});

bool IsIn(std::u32string_view set, char32_t code) {
  return set.find(code) != std::u32string_view::npos;
}

bool IsSpace(char32_t code) {
  return code < 0x80 ? absl::ascii_isspace(code) : unicode::Is(unicode::kWhitespace, code);
}

// Whether the period at `position` ends such as "Dr.", the initial "J." or "e.g.".
bool EndsAbbreviation(std::string_view text, size_t position) {
  constexpr size_t kLongest = 8;
  size_t start = position;
  while (start > 0 && position - start < kLongest && absl::ascii_isalpha(text[start - 1])) --start;
  const std::string_view word = text.substr(start, position - start);
  const char before = start > 0 ? text[start - 1] : ' ';
  if (before != ' ' && before != '\n' && before != '(' && before != '.') return false;
  if (word.size() == 1) return before == '.' || (absl::ascii_isupper(word[0]) && word != "I");
  return std::ranges::count(kAbbreviations, word) > 0;
}

bool FollowsDigit(std::string_view text, size_t position) {
  return position > 0 &&
         IsIn(U"0123456789０１２３４５６７８９", utf8::CharBefore(text, position).code);
}

bool EndsSentence(std::string_view text, size_t position, bool is_spaced) {
  constexpr int kMostClosers = 4;
  for (int closers = 0; closers <= kMostClosers && position > 0; ++closers) {
    const utf8::Char last = utf8::CharBefore(text, position);
    position -= last.size;
    if (last.code < 0x80 && absl::ascii_isalnum(last.code)) return false;
    if (IsIn(kFullStops, last.code)) return last.code != U'．' || !FollowsDigit(text, position);
    if (IsIn(kSpacedStops, last.code)) {
      return is_spaced && (last.code != '.' || !EndsAbbreviation(text, position));
    }
    if (!IsIn(kClosers, last.code)) return false;
  }
  return false;
}

// In the white space at `position`, up to two.
int CountLineEnds(std::string_view text, size_t position) {
  int count = 0;
  while (count < 2 && position < text.size()) {
    CheckpointNear(position);
    const auto [code, size] = utf8::CharAt(text, position);
    if (!IsSpace(code)) break;
    if (code == '\f' || code == 0x2029) return 2;
    const bool is_in_crlf = code == '\r' && text.substr(position + 1).starts_with('\n');
    if ((code >= '\n' && code <= '\r' && !is_in_crlf) || code == 0x85 || code == 0x2028) ++count;
    position += size;
  }
  return count;
}

Strength StrengthAt(std::string_view text, size_t position) {
  using enum Strength;
  const char32_t last = utf8::CharBefore(text, position).code;
  if (IsSpace(last)) return kNone;
  if (position == text.size()) return kParagraph;
  const char32_t next = utf8::CharAt(text, position).code;
  if (IsSpace(next)) {
    if (const int lines = CountLineEnds(text, position); lines > 0) {
      return lines > 1 ? kParagraph : kLine;
    }
    if (EndsSentence(text, position, /*is_spaced=*/true)) return kSentence;
    return next == 0xA0 || next == 0x202F ? kCharacter : kWord;  // These spaces forbid a break.
  }
  // Most characters are letters, which end nothing.
  if (!unicode::Is(unicode::kPunctuation, last) && last != 0x200B) return kCharacter;
  const bool is_unspaced_script = next >= 0x3000 && next < 0xA000 && (last == '!' || last == '?');
  if (IsIn(kClosers, next) || IsIn(kFullStops, next)) return kCharacter;
  if (EndsSentence(text, position, is_unspaced_script)) return kSentence;
  return IsIn(kPauses, last) ? kWord : kCharacter;
}

// Whether `position` lies in or between two words of ASCII, and so is at best a word's break. Most
// positions of most texts do, and this is quicker to tell.
bool IsAmongPlainWords(std::string_view text, size_t position) {
  const auto is_plain = [](char byte) { return byte == ' ' || absl::ascii_isalnum(byte); };
  return position + 1 < text.size() && is_plain(text[position - 1]) &&
         absl::ascii_isalnum(text[position + (text[position] == ' ' ? 1 : 0)]);
}

// The edges of characters after `low` and up to `high`, in either direction, until `visit` is true.
template <bool kBackwards, typename Visit>
std::optional<size_t> FindEdge(std::string_view text, size_t low, size_t high, Visit visit) {
  for (size_t step = 0; low + step < high; ++step) {
    CheckpointNear(step);
    const size_t position = kBackwards ? high - step : low + step + 1;
    const bool is_edge = position == text.size() || !utf8::IsContinuation(text[position]);
    if (is_edge && visit(position)) return position;
  }
  return std::nullopt;
}

template <bool kBackwards>
std::optional<size_t> StrongestBreak(std::string_view text, size_t low, size_t high) {
  std::optional<size_t> best;
  Strength strongest = Strength::kNone;
  FindEdge<kBackwards>(text, low, high, [&](size_t position) {
    if (strongest >= Strength::kWord && IsAmongPlainWords(text, position)) return false;
    if (const Strength strength = StrengthAt(text, position); strength > strongest) {
      strongest = strength;
      best = position;
    }
    return strongest == Strength::kParagraph;
  });
  if (strongest != Strength::kCharacter) return best;
  const auto grapheme = FindEdge<kBackwards>(text, low, high, [&](size_t position) {
    return StrengthAt(text, position) != Strength::kNone && unicode::IsGraphemeEdge(text, position);
  });
  return grapheme ? grapheme : best;
}

}  // namespace

std::optional<size_t> LastStrongestBreak(std::string_view text, size_t low, size_t high) {
  return StrongestBreak<true>(text, low, high);
}

std::optional<size_t> FirstStrongestBreak(std::string_view text, size_t low, size_t high) {
  return StrongestBreak<false>(text, low, high);
}

size_t SkipSpace(std::string_view text, size_t position) {
  while (position < text.size() && IsSpace(utf8::CharAt(text, position).code)) {
    CheckpointNear(position);
    position += utf8::SizeOf(text[position]);
  }
  return position;
}

size_t SkipSpaceBack(std::string_view text, size_t position) {
  while (position > 0 && IsSpace(utf8::CharBefore(text, position).code)) {
    CheckpointNear(position);
    position = utf8::Floor(text, position - 1);
  }
  return position;
}

}  // namespace tokenfeed::chunking
