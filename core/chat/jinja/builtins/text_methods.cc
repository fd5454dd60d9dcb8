// The methods of str.

#include <algorithm>
#include <array>

#include "core/chat/jinja/access.h"
#include "core/chat/jinja/builtins/builtins.h"
#include "core/chat/jinja/characters.h"
#include "core/chat/jinja/formatting.h"
#include "core/chat/jinja/printing.h"
#include "core/chat/jinja/sequence.h"
#include "core/chat/jinja/strings.h"
#include "core/chat/jinja/text.h"
#include "core/text/utf8.h"

namespace tokenfeed::jinja {
namespace {

// Markup escapes what is put into it.
Value Inserted(Runtime& runtime, const Value& subject, const Value& text) {
  if (subject.is_markup()) return Escape(runtime, text);
  AsText(text);
  return text;
}

// The part between the `start` and `end` of methods such as find. Nothing if it ends before it
// starts, as then not even an empty string is found.
std::optional<std::string_view> Window(Runtime& runtime, const Value& subject,
                                       const std::optional<Value>& start,
                                       const std::optional<Value>& end) {
  if (!start && !end) return subject.text();
  const Value none = Value::None();
  const Value head = GetSlice(runtime, subject, none, end.value_or(none), none);
  const Value tail = GetSlice(runtime, subject, start.value_or(none), none, none);
  const size_t first = subject.size - tail.size;
  const bool beyond = IsGiven(start) && std::cmp_greater(AsIndex(*start), Length(runtime, subject));
  if (beyond || first > head.size) return std::nullopt;
  return head.text().substr(first);
}

template <Casing kCasing>
Value InCase(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  arguments.RequireNone();
  return Recase(runtime, subject, kCasing);
}

template <Ends kEnds>
Value Stripped(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  const auto [characters] = arguments.Bind("chars");
  return Strip(runtime, subject, kEnds, characters);
}

template <Ends kFrom>
Value Parts(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  const auto [separator, limit] = arguments.Bind("sep", "maxsplit");
  return Split(runtime, subject, separator, limit ? AsIndex(*limit) : -1, kFrom);
}

Value Lines(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  const auto [keep_ends] = arguments.Bind("keepends");
  return SplitLines(runtime, subject, keep_ends && AsIndex(*keep_ends) != 0);
}

template <Ends kFrom>
Value Partition(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  const auto [separator] = arguments.Bind<1>("sep");
  AsText(*separator);
  const Value parts = Split(runtime, subject, separator, 1, kFrom);
  const Value empty = Substring(subject, 0, 0);
  if (parts.size == 2) {
    const Value middle = Substring(subject, parts.At(0).size, subject.size - parts.At(1).size);
    return MakeTuple(runtime, {parts.At(0), middle, parts.At(1)});
  }
  return kFrom == Ends::kStart ? MakeTuple(runtime, {subject, empty, empty})
                               : MakeTuple(runtime, {empty, empty, subject});
}

bool HasAt(Runtime& runtime, Ends end, std::string_view text, const Value& affix) {
  runtime.SpendOnBytes(AsText(affix).size());
  return end == Ends::kStart ? text.starts_with(affix.text()) : text.ends_with(affix.text());
}

template <Ends kEnd>
Value HasAffix(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  const auto [affix, start, end] = arguments.Bind<1>("affix", "start", "end");
  const std::optional<std::string_view> text = Window(runtime, subject, start, end);
  const std::span<const Value> choices =
      affix->is(Kind::kTuple) ? affix->items() : std::span(&*affix, 1);
  return Value::Bool(std::ranges::any_of(choices, [&](const Value& choice) {
    return HasAt(runtime, kEnd, text.value_or(""), choice) && text;
  }));
}

template <Ends kEnd>
Value WithoutAffix(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  const auto [affix] = arguments.Bind<1>("affix");
  if (!HasAt(runtime, kEnd, subject.text(), *affix)) return subject;
  return kEnd == Ends::kStart ? Substring(subject, affix->size, subject.size)
                              : Substring(subject, 0, subject.size - affix->size);
}

// find, rfind, index and rindex.
template <Ends kFrom, bool kMustFind>
Value Position(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  const auto [given, start, end] = arguments.Bind<1>("sub", "start", "end");
  const std::string_view part = AsText(*given);
  if (const std::optional<std::string_view> text = Window(runtime, subject, start, end)) {
    const size_t at =
        kFrom == Ends::kStart ? Find(runtime, *text, part) : FindLast(runtime, *text, part);
    if (at != std::string_view::npos) {
      const size_t offset = text->data() - subject.characters.data + at;
      return Value::Integer(Length(runtime, Substring(subject, 0, offset)));
    }
  }
  if (kMustFind) Fail("%s is not in the string", Quoted(part));
  return Value::Integer(-1);
}

Value CountMatches(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  const auto [given, start, end] = arguments.Bind<1>("sub", "start", "end");
  const std::string_view part = AsText(*given);
  const std::optional<std::string_view> text = Window(runtime, subject, start, end);
  if (!text) return Value::Integer(0);
  if (part.empty()) return Value::Integer(Length(runtime, Value::Text(*text)) + 1);
  Int count = 0;
  for (size_t at = 0; (at = Find(runtime, *text, part, at)) != std::string_view::npos;
       at += part.size())
    ++count;
  return Value::Integer(count);
}

Value Replaced(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  const auto [old, replacement, count] = arguments.Bind<2>("old", "new", "count");
  return Replace(runtime, subject, AsText(*old), Inserted(runtime, subject, *replacement),
                 count ? AsIndex(*count) : -1);
}

Value Join(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  const auto [items] = arguments.Bind<1>("iterable");
  TextWriter out(runtime);
  bool first = true;
  ForEachItem(runtime, *items, [&](const Value& item) {
    if (!std::exchange(first, false)) out.Append(subject);
    out.Append(Inserted(runtime, subject, item));
  });
  return out.Finish(subject.flavor);
}

template <Ends kEnds>
Value Padded(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  const auto [width, given] = arguments.Bind<1>("width", "fillchar");
  const Value fill = Inserted(runtime, subject, given.value_or(Value::Text(" ")));
  if (Length(runtime, fill) != 1) Fail("a string can be padded with one character only");
  return Pad(runtime, subject, AsIndex(*width), fill.text(), kEnds);
}

Value ZeroFilled(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  const auto [width] = arguments.Bind<1>("width");
  const int sign = subject.text().starts_with('-') || subject.text().starts_with('+') ? 1 : 0;
  const Value digits = Substring(subject, sign, subject.size);
  return Concatenate(runtime, Substring(subject, 0, sign),
                     Pad(runtime, digits, AsIndex(*width) - sign, "0", Ends::kStart))
      .With(subject.flavor);
}

template <typename Test>
size_t CountCharacters(Runtime& runtime, const Value& text, Test test) {
  size_t count = 0;
  ForEachItem(runtime, text, [&](const Value& character) {
    if (test(utf8::CharAt(character.text(), 0).code)) ++count;
  });
  return count;
}

template <uint16_t kTraits>
bool HasTrait(char32_t code) {
  return Has(kTraits, code);
}

bool IsAscii(char32_t code) { return code < 0x80; }

template <bool (*kTest)(char32_t), bool kIfEmpty = false>
Value IsAll(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  arguments.RequireNone();
  if (subject.size == 0) return Value::Bool(kIfEmpty);
  return Value::Bool(CountCharacters(runtime, subject, kTest) == Length(runtime, subject));
}

template <Trait kCase>
Value IsInCase(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  arguments.RequireNone();
  const size_t cased = CountCharacters(runtime, subject, HasTrait<kCased>);
  return Value::Bool(cased > 0 && cased == CountCharacters(runtime, subject, HasTrait<kCase>));
}

Value Unsupported(Runtime& /*runtime*/, const Value& /*subject*/, const Arguments& /*arguments*/) {
  Fail("this method of str is not supported");
}

constexpr auto kMethods = std::to_array<NamedBuiltin>({
    {"capitalize", InCase<Casing::kCapitalize>},
    {"casefold", Unsupported},
    {"center", Padded<Ends::kBoth>},
    {"count", CountMatches},
    {"encode", Unsupported},
    {"endswith", HasAffix<Ends::kEnd>},
    {"expandtabs", Unsupported},
    {"find", Position<Ends::kStart, false>},
    {"format", Format},
    {"format_map", Unsupported},
    {"index", Position<Ends::kStart, true>},
    {"isalnum", IsAll<HasTrait<kAlpha | kNumeric>>},
    {"isalpha", IsAll<HasTrait<kAlpha>>},
    {"isascii", IsAll<IsAscii, true>},
    {"isdecimal", IsAll<HasTrait<kDecimal>>},
    {"isdigit", IsAll<HasTrait<kDigit>>},
    {"isidentifier", Unsupported},
    {"islower", IsInCase<kLower>},
    {"isnumeric", IsAll<HasTrait<kNumeric>>},
    {"isprintable", IsAll<HasTrait<kPrintable>, true>},
    {"isspace", IsAll<IsSpace>},
    {"istitle", Unsupported},
    {"isupper", IsInCase<kUpper>},
    {"join", Join},
    {"ljust", Padded<Ends::kEnd>},
    {"lower", InCase<Casing::kLower>},
    {"lstrip", Stripped<Ends::kStart>},
    {"maketrans", Unsupported},
    {"partition", Partition<Ends::kStart>},
    {"removeprefix", WithoutAffix<Ends::kStart>},
    {"removesuffix", WithoutAffix<Ends::kEnd>},
    {"replace", Replaced},
    {"rfind", Position<Ends::kEnd, false>},
    {"rindex", Position<Ends::kEnd, true>},
    {"rjust", Padded<Ends::kStart>},
    {"rpartition", Partition<Ends::kEnd>},
    {"rsplit", Parts<Ends::kEnd>},
    {"rstrip", Stripped<Ends::kEnd>},
    {"split", Parts<Ends::kStart>},
    {"splitlines", Lines},
    {"startswith", HasAffix<Ends::kStart>},
    {"strip", Stripped<Ends::kBoth>},
    {"swapcase", InCase<Casing::kSwap>},
    {"title", InCase<Casing::kTitle>},
    {"translate", Unsupported},
    {"upper", InCase<Casing::kUpper>},
    {"zfill", ZeroFilled},
});

}  // namespace

std::span<const NamedBuiltin> TextMethods() { return kMethods; }

}  // namespace tokenfeed::jinja
