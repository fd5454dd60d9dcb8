#include "core/chat/jinja/strings.h"

#include <algorithm>
#include <cstring>
#include <string>

#include "core/base/pacing.h"
#include "core/chat/jinja/arguments.h"
#include "core/chat/jinja/characters.h"
#include "core/chat/jinja/sequence.h"
#include "core/chat/jinja/text.h"
#include "core/text/utf8.h"

namespace tokenfeed::jinja {
namespace {

// The position of the first character for which `test` fails.
template <typename Test>
size_t SkipForward(std::string_view text, size_t at, Test test) {
  while (at < text.size() && test(utf8::CharAt(text, at).code)) {
    CheckpointNear(at);
    at += utf8::SizeOf(text[at]);
  }
  return at;
}

// The position after the last character before `at` for which `test` fails.
template <typename Test>
size_t SkipBackward(std::string_view text, size_t at, Test test) {
  while (at > 0 && test(utf8::CharBefore(text, at).code)) {
    CheckpointNear(at);
    at = utf8::Floor(text, at - 1);
  }
  return at;
}

bool IsNotSpace(char32_t code) { return !IsSpace(code); }

// Takes the first or last part off `rest`, unless there is no separator in it.
std::optional<Value> CutAtSeparator(Runtime& runtime, Value& rest, std::string_view separator,
                                    Ends from) {
  const size_t at = from == Ends::kStart ? Find(runtime, rest.text(), separator)
                                         : FindLast(runtime, rest.text(), separator);
  if (at == std::string_view::npos) return std::nullopt;
  const Value before = Substring(rest, 0, at);
  const Value after = Substring(rest, at + separator.size(), rest.size);
  rest = from == Ends::kStart ? after : before;
  return from == Ends::kStart ? before : after;
}

// Takes the first or last word off `rest`, with the white space next to it. `rest` must have no
// white space at that end.
std::optional<Value> CutAtSpace(Runtime& runtime, Value& rest, Ends from) {
  if (rest.size == 0) return std::nullopt;
  const size_t at = from == Ends::kStart ? SkipForward(rest.text(), 0, IsNotSpace)
                                         : SkipBackward(rest.text(), rest.size, IsNotSpace);
  const Value before = Substring(rest, 0, at);
  const Value after = Substring(rest, at, rest.size);
  rest = Strip(runtime, from == Ends::kStart ? after : before, from, std::nullopt);
  return from == Ends::kStart ? before : after;
}

// The case for the character at `at`, or nothing if it is to stay as it is.
std::optional<LetterCase> CaseAt(std::string_view text, size_t at, Casing casing) {
  using enum LetterCase;
  if (casing == Casing::kLower) return kLower;
  if (casing == Casing::kUpper) return kUpper;
  if (casing == Casing::kCapitalize) return at == 0 ? kTitle : kLower;
  if (casing == Casing::kSwap) {
    const char32_t code = utf8::CharAt(text, at).code;
    if (Has(Trait::kUpper, code)) return kLower;
    return Has(Trait::kLower, code) ? std::optional(kUpper) : std::nullopt;
  }
  const char32_t previous = at == 0 ? ' ' : utf8::CharBefore(text, at).code;
  if (casing == Casing::kTitle) return Has(kCased, previous) ? kLower : kTitle;
  const bool opens =
      IsSpace(previous) || std::u32string_view(U"-({[<").find(previous) != std::string_view::npos;
  return opens ? kUpper : kLower;
}

// Whether the capital sigma at `at` ends a word, where it has a small letter of its own.
bool IsFinalSigma(std::string_view text, size_t at, Casing casing) {
  const auto is_ignorable = [](char32_t code) { return Has(kCaseIgnorable, code); };
  const size_t before = SkipBackward(text, at, is_ignorable);
  const size_t after = SkipForward(text, at + utf8::SizeOf(text[at]), is_ignorable);
  if (before == 0) return false;
  const auto previous = utf8::CharBefore(text, before);
  // The title filter lowers the rest of a word without seeing its first letter.
  if (casing == Casing::kWords &&
      CaseAt(text, before - previous.size, casing) == LetterCase::kUpper)
    return false;
  return Has(kCased, previous.code) &&
         (after == text.size() || !Has(kCased, utf8::CharAt(text, after).code));
}

}  // namespace

size_t Find(Runtime& runtime, std::string_view text, std::string_view part, size_t from) {
  if (part.empty()) return from <= text.size() ? from : std::string_view::npos;
  // Unlike string_view::find, memmem takes linear time whatever the strings are.
  for (const size_t stride = kPartSize + part.size(); from < text.size(); from += stride) {
    const std::string_view window = text.substr(from, stride + part.size());
    const auto* const found =
        static_cast<const char*>(memmem(window.data(), window.size(), part.data(), part.size()));
    runtime.SpendOnBytes(found != nullptr ? found - window.data() + part.size() : window.size());
    if (found != nullptr) return found - text.data();
  }
  return std::string_view::npos;
}

size_t FindLast(Runtime& runtime, std::string_view text, std::string_view part) {
  for (size_t end = text.size() + 1; end-- > part.size();) {
    runtime.SpendOnBytes(part.size());
    if (text.substr(0, end).ends_with(part)) return end - part.size();
  }
  return std::string_view::npos;
}

size_t SkipCharacters(Runtime& runtime, std::string_view text, size_t count) {
  const size_t size = SkipForward(text, 0, [&](char32_t /*code*/) { return count-- > 0; });
  runtime.Spend(size / 8);
  return size;
}

std::string_view StripStart(std::string_view text) {
  return text.substr(SkipForward(text, 0, IsSpace));
}

std::string_view StripEnd(std::string_view text) {
  return text.substr(0, SkipBackward(text, text.size(), IsSpace));
}

Value Strip(Runtime& runtime, const Value& text, Ends ends,
            const std::optional<Value>& characters) {
  const std::string_view set = IsGiven(characters) ? AsText(*characters) : "";
  const auto goes = [&](char32_t code) {
    runtime.Spend(1);
    return IsGiven(characters) ? Find(runtime, set, utf8::Encode(code)) != std::string_view::npos
                               : IsSpace(code);
  };
  const size_t end = ends == Ends::kStart ? text.size : SkipBackward(text.text(), text.size, goes);
  const size_t start = ends == Ends::kEnd ? 0 : SkipForward(text.text().substr(0, end), 0, goes);
  return Substring(text, start, end);
}

Value Split(Runtime& runtime, const Value& text, const std::optional<Value>& separator,
            int64_t limit, Ends from) {
  const bool at_spaces = !IsGiven(separator);
  if (!at_spaces && AsText(*separator).empty()) Fail("a separator cannot be empty");
  if (at_spaces) runtime.Spend(text.size / 8);
  ListWriter parts(runtime);
  Value rest = at_spaces ? Strip(runtime, text, from, std::nullopt) : text;
  for (; limit != 0; --limit) {
    const std::optional<Value> part = at_spaces
                                          ? CutAtSpace(runtime, rest, from)
                                          : CutAtSeparator(runtime, rest, separator->text(), from);
    if (!part) break;
    parts.Add(*part);
  }
  if (!at_spaces || rest.size > 0) parts.Add(rest);
  if (from == Ends::kEnd) PacedReverse(parts.items());
  return parts.Finish();
}

Value SplitLines(Runtime& runtime, const Value& text, bool keep_ends) {
  runtime.Spend(text.size / 2);
  ListWriter lines(runtime);
  const std::string_view bytes = text.text();
  for (size_t start = 0, next = 0; start < bytes.size(); start = next) {
    Checkpoint();
    const size_t end = SkipForward(bytes, start, [](char32_t code) { return !IsLineBreak(code); });
    next = end;
    if (end < bytes.size()) next += bytes.substr(end, 2) == "\r\n" ? 2 : utf8::SizeOf(bytes[end]);
    lines.Add(Substring(text, start, keep_ends ? next : end));
  }
  return lines.Finish();
}

Value Replace(Runtime& runtime, const Value& text, std::string_view old, const Value& replacement,
              int64_t limit) {
  TextWriter out(runtime);
  size_t done = 0;
  for (size_t from = 0; limit != 0; --limit) {
    const size_t at = Find(runtime, text.text(), old, from);
    if (at == std::string_view::npos) break;
    out.Append(Substring(text, done, at));
    // What a template puts in the place of a message's text is still the message's.
    const Origin replaced = FirstOrigin(Substring(text, at, text.size));
    ForEachRun(replacement, [&](std::string_view bytes, Origin origin) {
      out.Append(bytes,
                 origin.part == Part::kNone && replaced.is_message_data() ? replaced : origin);
    });
    done = at + old.size();
    from = old.empty() ? utf8::Ceil(text.text(), at + 1) : done;
  }
  if (done == 0 && out.bytes().empty()) return text;
  out.Append(Substring(text, done, text.size));
  return out.Finish(text.flavor);
}

Value Pad(Runtime& runtime, const Value& text, int64_t width, std::string_view fill, Ends ends) {
  const int64_t missing = width - static_cast<int64_t>(Length(runtime, text));
  if (missing <= 0) return text;
  int64_t before = ends == Ends::kStart ? missing : 0;
  if (ends == Ends::kBoth) before = missing / 2 + (missing & width & 1);
  TextWriter out(runtime);
  out.Repeat(fill, before, {});
  out.Append(text);
  out.Repeat(fill, missing - before, {});
  return out.Finish(text.flavor);
}

Value Recase(Runtime& runtime, const Value& text, Casing casing) {
  runtime.Spend(text.size);
  TextWriter out(runtime);
  const std::string_view whole = text.text();
  std::string changed;
  size_t at = 0;
  ForEachRun(text, [&](std::string_view bytes, Origin origin) {
    changed.clear();
    for (const size_t end = at + bytes.size(); at < end; at += utf8::SizeOf(whole[at])) {
      CheckpointNear(at);
      const char32_t code = utf8::CharAt(whole, at).code;
      const std::optional<LetterCase> letter_case = CaseAt(whole, at, casing);
      if (!letter_case) {
        utf8::Append(code, changed);
      } else if (code == U'Σ' && letter_case == LetterCase::kLower &&
                 IsFinalSigma(whole, at, casing)) {
        changed += "ς";
      } else {
        AppendInCase(code, *letter_case, changed);
      }
    }
    out.Append(changed, origin);
  });
  return out.Finish(text.flavor);
}

}  // namespace tokenfeed::jinja
