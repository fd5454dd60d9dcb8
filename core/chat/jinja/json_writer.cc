#include "core/chat/jinja/json_writer.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string>
#include <vector>

#include "core/chat/jinja/comparison.h"
#include "core/chat/jinja/dict.h"
#include "core/chat/jinja/numbers.h"
#include "core/chat/jinja/text.h"
#include "core/text/utf8.h"

namespace tokenfeed::jinja {
namespace {

// The position of the first byte from `at` on that needs an escape, or the size.
size_t NextEscape(std::string_view bytes, size_t at, bool ensure_ascii) {
  using Lanes = uint8_t __attribute__((vector_size(16)));
  const uint8_t highest = ensure_ascii ? 0x7E : 0xFF;
  const auto needs_escape = [&](auto byte) {
    return (byte < ' ') | (byte == '"') | (byte == '\\') | (byte > highest);
  };
  for (; at + sizeof(Lanes) <= bytes.size(); at += sizeof(Lanes)) {
    if (at % kPartSize < sizeof(Lanes)) Checkpoint();
    Lanes lanes;
    std::memcpy(&lanes, bytes.data() + at, sizeof lanes);
    if (std::bit_cast<Int>(needs_escape(lanes)) != 0) break;
  }
  while (at < bytes.size() && needs_escape(static_cast<uint8_t>(bytes[at])) == 0) ++at;
  return at;
}

std::string EscapeOf(uint32_t code) {
  constexpr std::string_view kNamed = "\"\\\b\f\n\r\t";
  if (const size_t index = code < 0x80 ? kNamed.find(static_cast<char>(code)) : kNamed.size();
      index < kNamed.size()) {
    return {'\\', "\"\\bfnrt"[index]};
  }
  if (code < 0x10000) return SafeFormat("\\u%04x", code);
  return EscapeOf(0xD800 + ((code - 0x10000) >> 10)) + EscapeOf(0xDC00 + (code & 0x3FF));
}

std::string SpellScalar(const Value& value) {
  if (value.is(Kind::kNone)) return "null";
  if (value.is(Kind::kBool)) return IsTrue(value) ? "true" : "false";
  if (value.is(Kind::kInt)) return SpellInteger(value.integer);
  RequireDefined(value);
  if (!value.is(Kind::kFloat)) Fail("a %s cannot be written as JSON", TypeName(value));
  if (std::isinf(value.real)) return value.real > 0 ? "Infinity" : "-Infinity";
  return std::isnan(value.real) ? "NaN" : SpellFloat(value.real);
}

class JsonWriter {
 public:
  JsonWriter(Runtime& runtime, const JsonStyle& style) : out_(runtime), style_(style) {}

  void Write(const Value& value) {
    const Runtime::Nested nested(out_.runtime());
    if (value.is(Kind::kText)) {
      WriteString(value);
    } else if (value.is_list_or_tuple()) {
      WriteEach(value.items(), "[]", value.origin, [&](const Value& item) { Write(item); });
    } else if (value.is(Kind::kDict)) {
      WriteDict(value);
    } else {
      out_.Append(SpellScalar(value), value.origin);
    }
  }

  Value Finish() const { return out_.Finish(); }

 private:
  void WriteString(const Value& text) {
    const Origin first = text.characters.buffer == nullptr ? text.origin : FirstOrigin(text);
    out_.Append("\"", first);
    ForEachRun(text, [&](std::string_view bytes, Origin origin) {
      for (size_t done = 0; done < bytes.size();) {
        const size_t at = NextEscape(bytes, done, style_.ensure_ascii);
        out_.Append(bytes.substr(done, at - done), origin);
        if (at == bytes.size()) break;
        out_.Append(EscapeOf(utf8::CharAt(bytes, at).code), origin);
        done = at + utf8::SizeOf(bytes[at]);
      }
    });
    out_.Append("\"", first);
  }

  void WriteDict(const Value& dict) {
    std::span<const Entry> entries = dict.dict->entries();
    std::vector<Entry> sorted;
    if (style_.sort_keys) {
      sorted.assign(entries.begin(), entries.end());
      std::ranges::stable_sort(sorted, [&](const Entry& a, const Entry& b) {
        return Order(out_.runtime(), a.key, b.key) < 0;
      });
      entries = sorted;
    }
    WriteEach(entries, "{}", dict.origin, [&](const Entry& entry) {
      if (entry.key.is(Kind::kText)) {
        WriteString(entry.key);
      } else {
        out_.Append('"' + SpellScalar(entry.key) + '"', entry.key.origin);
      }
      out_.Append(style_.key_separator.text(), dict.origin);
      Write(entry.value);
    });
  }

  template <typename Item, typename WriteItem>
  void WriteEach(std::span<const Item> items, std::string_view brackets, Origin origin,
                 WriteItem write) {
    out_.Append(brackets.substr(0, 1), origin);
    ++depth_;
    for (const Item& item : items) {
      if (&item != items.data()) out_.Append(style_.item_separator.text(), origin);
      BreakLine(origin);
      write(item);
    }
    --depth_;
    if (!items.empty()) BreakLine(origin);
    out_.Append(brackets.substr(1), origin);
  }

  void BreakLine(Origin origin) {
    if (!style_.indent) return;
    out_.Append("\n", origin);
    out_.Repeat(style_.indent->text(), depth_, origin);
  }

  TextWriter out_;
  const JsonStyle& style_;
  int depth_ = 0;
};

}  // namespace

Value ToJson(Runtime& runtime, const Value& value, const JsonStyle& style) {
  JsonWriter writer(runtime, style);
  writer.Write(value);
  return writer.Finish();
}

}  // namespace tokenfeed::jinja
