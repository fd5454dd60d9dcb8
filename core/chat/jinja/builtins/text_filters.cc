// The filters that work on a value as a string.

#include <array>

#include "core/chat/jinja/builtins/builtins.h"
#include "core/chat/jinja/characters.h"
#include "core/chat/jinja/formatting.h"
#include "core/chat/jinja/operators.h"
#include "core/chat/jinja/printing.h"
#include "core/chat/jinja/sequence.h"
#include "core/chat/jinja/strings.h"
#include "core/chat/jinja/text.h"
#include "core/text/utf8.h"

namespace tokenfeed::jinja {
namespace {

Value String(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  arguments.RequireNone();
  return ToText(runtime, subject);
}

Value Safe(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  return String(runtime, subject, arguments).With(Flavor::kMarkup);
}

Value EscapeOnce(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  return Escape(runtime, String(runtime, subject, arguments));
}

Value ForceEscape(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  return Escape(runtime, String(runtime, subject, arguments).With(Flavor::kPlain));
}

template <Casing kCasing>
Value AsStringInCase(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  return Recase(runtime, String(runtime, subject, arguments), kCasing);
}

Value Title(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  return AsStringInCase<Casing::kWords>(runtime, subject, arguments).With(Flavor::kPlain);
}

Value Trim(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  const auto [characters] = arguments.Bind("chars");
  return Strip(runtime, ToText(runtime, subject), Ends::kBoth, characters);
}

Value Center(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  const auto [width] = arguments.Bind("width");
  return Pad(runtime, ToText(runtime, subject), width ? AsIndex(*width) : 80, " ", Ends::kBoth);
}

Value Substitute(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  const auto [old, replacement, count] = arguments.Bind<2>("old", "new", "count");
  return Replace(runtime, ToText(runtime, subject), ToText(runtime, *old).text(),
                 ToText(runtime, *replacement), IsGiven(count) ? AsIndex(*count) : -1)
      .With(Flavor::kPlain);
}

Value FillIn(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  Value values = Value::Sequence(Kind::kTuple, arguments.positional());
  if (!arguments.keywords().empty()) {
    if (values.size > 0) Fail("format takes values with names or without, but not both");
    Dict* const named = Dict::Make(runtime, arguments.keywords().size());
    for (const auto& [key, value] : arguments.keywords()) named->Set(runtime, key, value);
    values = Value::Of(named);
  }
  return Interpolate(runtime, ToText(runtime, subject), values);
}

Value Indent(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  const auto [width, first, blank] = arguments.Bind("width", "first", "blank");
  Value margin = width.value_or(Value::Integer(4));
  if (!margin.is(Kind::kText)) margin = Multiply(runtime, Value::Text(" "), margin);
  const Origin origin = FirstOrigin(Value::Text(AsText(subject), subject.origin));
  const Value lines = SplitLines(runtime, Concatenate(runtime, subject, Value::Text("\n")), false);
  TextWriter out(runtime);
  for (const Value& line : lines.items()) {
    const bool is_first = &line == lines.elements.data;
    if (!is_first) out.Append("\n", origin);
    if (is_first ? IsTrue(first) : line.size > 0 || IsTrue(blank))
      out.Append(margin.text(), origin);
    out.Append(line);
  }
  return out.Finish(subject.flavor);
}

Value Shorten(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  const auto [length, within_words, given_end, leeway] =
      arguments.Bind("length", "killwords", "end", "leeway");
  const Value end = given_end.value_or(Value::Text("..."));
  const int64_t most = length ? AsIndex(*length) : 255;
  const int64_t room = most - static_cast<int64_t>(utf8::CountChars(AsText(end)));
  const int64_t spare = IsGiven(leeway) ? AsIndex(*leeway) : 5;
  if (room < 0 || spare < 0) Fail("truncate's length is less than its end's, or its leeway than 0");
  if (static_cast<int64_t>(Length(runtime, subject)) - spare <= most) return subject;
  size_t size = SkipCharacters(runtime, AsText(subject), room);
  if (!IsTrue(within_words)) {
    size = std::min(size, FindLast(runtime, subject.text().substr(0, size), " "));
  }
  return Add(runtime, Substring(subject, 0, size), end);
}

Value WordCount(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  Int words = 0;
  bool in_word = false;
  ForEachItem(runtime, String(runtime, subject, arguments), [&](const Value& character) {
    const char32_t code = utf8::CharAt(character.text(), 0).code;
    const bool was_in_word = std::exchange(in_word, code == '_' || Has(kAlpha | kNumeric, code));
    if (in_word && !was_in_word) ++words;
  });
  return Value::Integer(words);
}

constexpr auto kTextFilters = std::to_array<NamedBuiltin>({
    {"capitalize", AsStringInCase<Casing::kCapitalize>},
    {"center", Center},
    {"e", EscapeOnce},
    {"escape", EscapeOnce},
    {"forceescape", ForceEscape},
    {"format", FillIn},
    {"indent", Indent},
    {"lower", AsStringInCase<Casing::kLower>},
    {"replace", Substitute},
    {"safe", Safe},
    {"string", String},
    {"title", Title},
    {"trim", Trim},
    {"truncate", Shorten},
    {"upper", AsStringInCase<Casing::kUpper>},
    {"wordcount", WordCount},
});

}  // namespace

std::span<const NamedBuiltin> TextFilters() { return kTextFilters; }

}  // namespace tokenfeed::jinja
