#include "core/chat/jinja/printing.h"

#include <string>

#include "core/chat/jinja/characters.h"
#include "core/chat/jinja/dict.h"
#include "core/chat/jinja/numbers.h"
#include "core/chat/jinja/text.h"
#include "core/text/utf8.h"

namespace tokenfeed::jinja {
namespace {

// Appends `text`, with each character for which `spell` returns a string replaced by that.
template <typename Spell>
void AppendRespelled(const Value& text, TextWriter& out, Spell spell) {
  out.runtime().Spend(text.size / 2);
  ForEachRun(text, [&](std::string_view bytes, Origin origin) {
    size_t done = 0;
    for (size_t at = 0; at < bytes.size(); at += utf8::SizeOf(bytes[at])) {
      CheckpointNear(at);
      const std::string spelling = spell(utf8::CharAt(bytes, at).code);
      if (spelling.empty()) continue;
      out.Append(bytes.substr(done, at - done), origin);
      out.Append(spelling, origin);
      done = at + utf8::SizeOf(bytes[at]);
    }
    out.Append(bytes.substr(done), origin);
  });
}

void WriteQuoted(const Value& text, TextWriter& out) {
  const auto has = [&](char mark) { return text.text().find(mark) != std::string_view::npos; };
  const std::string_view quote = has('\'') && !has('"') ? "\"" : "'";
  out.Append(quote, FirstOrigin(text));
  AppendRespelled(text, out, [&](char32_t code) -> std::string {
    if (code == '\\' || code == static_cast<char32_t>(quote[0])) return "\\" + utf8::Encode(code);
    if (code == '\n') return "\\n";
    if (code == '\r') return "\\r";
    if (code == '\t') return "\\t";
    if ((code >= ' ' && code < 0x7F) || Has(kPrintable, code)) return {};
    const uint32_t number = code;
    if (code < 0x100) return SafeFormat("\\x%02x", number);
    return code < 0x10000 ? SafeFormat("\\u%04x", number) : SafeFormat("\\U%08x", number);
  });
  out.Append(quote, FirstOrigin(text));
}

void WriteRepr(const Value& value, TextWriter& out);

void WriteItems(const Value& value, std::string_view open, std::string_view close,
                TextWriter& out) {
  out.Append(open, value.origin);
  for (const Value& item : value.items()) {
    if (&item != value.elements.data) out.Append(", ", value.origin);
    WriteRepr(item, out);
  }
  out.Append(close, value.origin);
}

void WriteDict(const Value& value, TextWriter& out) {
  out.Append("{", value.origin);
  for (const Entry& entry : value.dict->entries()) {
    if (&entry != value.dict->entries().data()) out.Append(", ", value.origin);
    WriteRepr(entry.key, out);
    out.Append(": ", value.origin);
    WriteRepr(entry.value, out);
  }
  out.Append("}", value.origin);
}

std::string_view ViewOpening(Flavor flavor) {
  if (flavor == Flavor::kKeys) return "dict_keys([";
  return flavor == Flavor::kValues ? "dict_values([" : "dict_items([";
}

void WriteRepr(const Value& value, TextWriter& out) {
  const Runtime::Nested nested(out.runtime());
  switch (value.kind) {
    case Kind::kUndefined:
      out.Append("Undefined", value.origin);
      break;
    case Kind::kNone:
      out.Append("None", value.origin);
      break;
    case Kind::kBool:
      out.Append(IsTrue(value) ? "True" : "False", value.origin);
      break;
    case Kind::kInt:
      out.Append(SpellInteger(value.integer), value.origin);
      break;
    case Kind::kFloat:
      out.Append(SpellFloat(value.real), value.origin);
      break;
    case Kind::kText:
      if (value.is_markup()) out.Append("Markup(", {});
      WriteQuoted(value, out);
      if (value.is_markup()) out.Append(")", {});
      break;
    case Kind::kList:
      WriteItems(value, "[", "]", out);
      break;
    case Kind::kTuple:
      WriteItems(value, "(", value.size == 1 ? ",)" : ")", out);
      break;
    case Kind::kView:
      WriteItems(value, ViewOpening(value.flavor), "])", out);
      break;
    case Kind::kDict:
      WriteDict(value, out);
      break;
    default:
      Fail("printing a %s is not supported", TypeName(value));
  }
}

}  // namespace

Value ToText(Runtime& runtime, const Value& value) {
  if (value.is(Kind::kText)) return value;
  return value.is(Kind::kUndefined) ? Value::Text("") : Repr(runtime, value);
}

Value Repr(Runtime& runtime, const Value& value) {
  TextWriter out(runtime);
  WriteRepr(value, out);
  return out.Finish();
}

Value Escape(Runtime& runtime, const Value& value) {
  if (value.is_markup()) return value;
  const Value text = ToText(runtime, value);
  TextWriter out(runtime);
  AppendRespelled(text, out, [](char32_t code) -> std::string {
    if (code == '&') return "&amp;";
    if (code == '<') return "&lt;";
    if (code == '>') return "&gt;";
    if (code == '\'') return "&#39;";
    return code == '"' ? "&#34;" : "";
  });
  return out.Finish(Flavor::kMarkup);
}

}  // namespace tokenfeed::jinja
