#include "core/chat/jinja/formatting.h"

#include <cmath>
#include <string>

#include "absl/strings/ascii.h"

#include "core/chat/jinja/numbers.h"
#include "core/chat/jinja/operators.h"
#include "core/chat/jinja/printing.h"
#include "core/chat/jinja/sequence.h"
#include "core/chat/jinja/strings.h"
#include "core/chat/jinja/text.h"
#include "core/text/utf8.h"

namespace tokenfeed::jinja {
namespace {

// How one value is to be written.
struct FormatSpec {
  std::string_view fill = " ";
  char align = 0;  // One of <, > and ^, or = to pad after a number's sign.
  char sign = 0;   // A plus or a space, for a number that is not negative.
  int width = 0;
  std::optional<int> precision;
  char type = 0;
};

// Takes the first character of `text` if it is one of `choices`, and returns it or 0.
char TakeOneOf(std::string_view choices, std::string_view& text) {
  if (text.empty() || choices.find(text.front()) == std::string_view::npos) return 0;
  return std::exchange(text, text.substr(1)).front();
}

int TakeNumber(std::string_view& text) {
  constexpr int kWidest = 100'000;
  int number = 0;
  while (const char digit = TakeOneOf("0123456789", text)) {
    number = 10 * number + (digit - '0');
    if (number > kWidest) Fail("a format has a number above %d", kWidest);
  }
  return number;
}

void TakeSizes(std::string_view& text, FormatSpec& spec) {
  spec.width = TakeNumber(text);
  if (TakeOneOf(".", text) != 0) spec.precision = TakeNumber(text);
}

std::string SpellNumber(const Value& value, const FormatSpec& spec) {
  RequireDefined(value);
  if (!value.is_number()) Fail("the format %c needs a number, not %s", spec.type, TypeName(value));
  const int precision = spec.precision.value_or(6);
  const char type = absl::ascii_tolower(spec.type);
  if (type == 'e') return SafeFormat("%.*e", precision, value.number());
  if (type == 'f') return SafeFormat("%.*f", precision, value.number());
  if (type == 'g') return SafeFormat("%.*g", precision, value.number());
  if (type == '%') return SafeFormat("%.*f%%", precision, 100 * value.number());
  if (!value.is_integral()) Fail("the format %c needs an int, not a float", spec.type);
  if (spec.precision) Fail("a precision for an int is not supported");
  if (type == 'b') return SpellInteger(value.integer, 2);
  if (type == 'o') return SpellInteger(value.integer, 8);
  return SpellInteger(value.integer, type == 'x' ? 16 : 10);
}

Value Align(Runtime& runtime, const Value& text, const FormatSpec& spec) {
  if (spec.align != '^') {
    const Ends ends = spec.align == '<' ? Ends::kEnd : Ends::kStart;
    return Pad(runtime, text, spec.width, spec.fill, ends);
  }
  const auto length = static_cast<int64_t>(Length(runtime, text));
  const Value half = Pad(runtime, text, (spec.width + length) / 2, spec.fill, Ends::kStart);
  return Pad(runtime, half, spec.width, spec.fill, Ends::kEnd);
}

Value LayOutText(Runtime& runtime, const Value& text, const FormatSpec& spec) {
  if (!spec.precision) return Align(runtime, text, spec);
  return Align(runtime, Substring(text, 0, SkipCharacters(runtime, text.text(), *spec.precision)),
               spec);
}

Value LayOutNumber(Runtime& runtime, std::string digits, Origin origin, const FormatSpec& spec) {
  if (absl::ascii_isupper(spec.type)) absl::AsciiStrToUpper(&digits);
  if (spec.sign != 0 && !digits.starts_with('-')) digits.insert(0, 1, spec.sign);
  const Value text = Value::Text(runtime.Copy(digits), origin);
  if (spec.align != '=') return Align(runtime, text, spec);
  const size_t sign = digits.find_first_not_of("+- ");
  return Concatenate(runtime, Substring(text, 0, sign),
                     Pad(runtime, Substring(text, sign, text.size),
                         spec.width - static_cast<int>(sign), spec.fill, Ends::kStart));
}

// Takes what follows a % and its key, as in -5.2f.
FormatSpec TakeConversion(std::string_view& text) {
  FormatSpec spec{.align = '>'};
  while (const char flag = TakeOneOf("-+ 0", text)) {
    if (flag == '-') spec.align = '<';
    if (flag == '0' && spec.align != '<') spec.align = '=';
    if (flag == '+' || (flag == ' ' && spec.sign == 0)) spec.sign = flag;
  }
  TakeSizes(text, spec);
  spec.type = TakeOneOf("srdixXoeEfFgG", text);
  if (spec.type == 0) Fail("the format at %s is wrong, or not supported", Quoted(text));
  if (spec.align == '=' && spec.type != 's' && spec.type != 'r') spec.fill = "0";
  return spec;
}

Value Convert(Runtime& runtime, Value value, const FormatSpec& spec, bool escapes) {
  if (spec.type == 's' || spec.type == 'r') {
    const Value text = spec.type == 's' ? ToText(runtime, value) : Repr(runtime, value);
    return LayOutText(runtime, escapes ? Escape(runtime, text) : text, spec);
  }
  if (value.is(Kind::kFloat) && (spec.type == 'd' || spec.type == 'i')) {
    value = Value::Integer(Truncate(value.real));
  }
  return LayOutNumber(runtime, SpellNumber(value, spec), value.origin, spec);
}

// Reads what follows the colon in {:>8.2f}.
FormatSpec ReadSpecification(std::string_view text, bool for_number) {
  const std::string_view whole = text;
  FormatSpec spec;
  const size_t first = text.empty() ? 0 : utf8::SizeOf(text.front());
  const bool has_fill = text.find_first_of("<>^=", first) == first;
  if (has_fill) spec.fill = std::exchange(text, text.substr(first)).substr(0, first);
  spec.align = TakeOneOf(for_number ? "<>^=" : "<>^", text);
  if (for_number) spec.sign = TakeOneOf("+ ", text);
  const bool zeros = TakeOneOf("0", text) != 0;
  if (zeros && !has_fill) spec.fill = "0";
  if (spec.align == 0 && !for_number) spec.align = '<';
  if (spec.align == 0) spec.align = zeros ? '=' : '>';
  TakeSizes(text, spec);
  spec.type = TakeOneOf(for_number ? "bdxXoeEfFgG%" : "s", text);
  if (!text.empty() || (for_number && spec.type == 0 && spec.precision)) {
    Fail("the format %s is wrong, or not supported", Quoted(whole));
  }
  return spec;
}

// `field` is what follows the name in braces, as in !r:>8.
Value FormatField(Runtime& runtime, Value value, std::string_view field) {
  if (TakeOneOf("!", field) != 0) {
    const char conversion = TakeOneOf("sr", field);
    if (conversion == 0) Fail("a format has an unknown conversion");
    value = conversion == 's' ? ToText(runtime, value) : Repr(runtime, value);
  }
  if (field.empty() || field == ":") return ToText(runtime, value);
  if (TakeOneOf(":", field) == 0 || !(value.is_number() || value.is(Kind::kText))) {
    Fail("%s cannot have the format %s", TypeName(value), Quoted(field));
  }
  const FormatSpec spec = ReadSpecification(field, value.is_number());
  if (value.is(Kind::kText)) return LayOutText(runtime, value, spec);
  const bool shortest = value.is(Kind::kFloat) && spec.type == 0;
  return LayOutNumber(runtime, shortest ? SpellFloat(value.real) : SpellNumber(value, spec),
                      value.origin, spec);
}

// Finds the argument that each field names.
class FieldFinder {
 public:
  explicit FieldFinder(const Arguments& arguments) : arguments_(arguments) {}

  Value Find(std::string_view name) {
    for (const auto& [key, value] : arguments_.keywords()) {
      if (key.text() == name) return value;
    }
    if (name.find_first_not_of("0123456789") != std::string_view::npos) {
      Fail("a format's field %s is not an argument", Quoted(name));
    }
    numbered_ |= !name.empty();
    const size_t index = name.empty() ? next_++ : TakeNumber(name);
    if (numbered_ && next_ > 0) Fail("a format has fields with and without numbers");
    if (index >= arguments_.positional().size()) Fail("a format has too few arguments");
    return arguments_.positional()[index];
  }

 private:
  const Arguments& arguments_;
  size_t next_ = 0;
  bool numbered_ = false;
};

}  // namespace

Value Interpolate(Runtime& runtime, const Value& pattern, const Value& values) {
  std::span<const Value> unused = values.is(Kind::kTuple) ? values.items() : std::span(&values, 1);
  const auto take_value = [&](std::string_view& rest) {
    if (const size_t close = rest.starts_with('(') ? rest.find(')') : std::string_view::npos;
        close != std::string_view::npos) {
      const std::string_view key = std::exchange(rest, rest.substr(close + 1)).substr(1, close - 1);
      const Value* const found = values.is(Kind::kDict) ? values.dict->Find(runtime, key) : nullptr;
      if (found == nullptr) Fail("a format's key %s is not given", Quoted(key));
      return *found;
    }
    if (unused.empty()) Fail("a format has too few values");
    return std::exchange(unused, unused.subspan(1)).front();
  };
  TextWriter out(runtime);
  for (size_t done = 0; done < pattern.size;) {
    const size_t at = std::min<size_t>(Find(runtime, pattern.text(), "%", done), pattern.size);
    out.Append(Substring(pattern, done, at));
    if (at == pattern.size) break;
    std::string_view rest = pattern.text().substr(at + 1);
    if (TakeOneOf("%", rest) != 0) {
      out.Append(Substring(pattern, at, at + 1));
    } else {
      const Value value = take_value(rest);
      out.Append(Convert(runtime, value, TakeConversion(rest), pattern.is_markup()));
    }
    done = pattern.size - rest.size();
  }
  // Python takes whatever has items for a mapping, of which no key need be used.
  const bool may_go_unused = values.is(Kind::kDict) || values.is(Kind::kList) ||
                             values.is(Kind::kRange) || values.is(Kind::kUndefined);
  if (!unused.empty() && !may_go_unused) Fail("a format has too many values");
  return out.Finish(pattern.flavor);
}

Value Format(Runtime& runtime, const Value& pattern, const Arguments& arguments) {
  runtime.Spend(pattern.size);
  const std::string_view text = pattern.text();
  FieldFinder fields(arguments);
  TextWriter out(runtime);
  for (size_t done = 0; done < text.size();) {
    const size_t at = std::min(text.find_first_of("{}", done), text.size());
    const bool doubled = at + 1 < text.size() && text[at + 1] == text[at];
    out.Append(Substring(pattern, done, doubled ? at + 1 : at));
    done = at + 2;
    if (doubled || at == text.size()) continue;
    const size_t close = text.find('}', at);
    if (close == at || close == std::string_view::npos)
      Fail("a format has a brace without its partner");
    const std::string_view field = text.substr(at + 1, close - at - 1);
    const std::string_view name = field.substr(0, field.find_first_of("!:"));
    const Value filled = FormatField(runtime, fields.Find(name), field.substr(name.size()));
    out.Append(pattern.is_markup() ? Escape(runtime, filled) : filled);
    done = close + 1;
  }
  return out.Finish(pattern.flavor);
}

}  // namespace tokenfeed::jinja
