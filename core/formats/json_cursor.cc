// The parts of Json that open objects and arrays, and the one place that sees simdjson.

#include <simdjson.h>

#include <array>

#include "core/formats/json.h"
#include "core/formats/json_number.h"

namespace tokenfeed {
namespace {

namespace ondemand = simdjson::ondemand;

constexpr std::string_view kSpace = " \t\r\n";

// A scalar as written, or the bracket that opens anything else.
std::string_view TokenOf(ondemand::value& value) {
  const std::string_view token = value.raw_json_token();
  return token.substr(0, token.find_last_not_of(kSpace) + 1);
}

// Calls `visit(position, value)` for the items of an array of exactly two. False if it is something
// else, or if `visit` says so.
template <typename Visitor>
bool VisitPair(ondemand::value& pair, Visitor visit) {
  if (!TokenOf(pair).starts_with('[')) return false;
  size_t count = 0;
  for (ondemand::value item : pair.get_array()) {
    if (count == 2 || !visit(count, item)) return false;
    ++count;
  }
  return count == 2;
}

// Whether the text ends inside a bracket, as a truncated file does. simdjson's errors do not tell.
bool EndsUnclosed(std::string_view json) {
  ptrdiff_t depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < json.size(); ++i) {
    const char c = json[i];
    if (c == '"') in_string = !in_string;
    if (c == '\\') ++i;
    if (!in_string && (c == '{' || c == '[')) ++depth;
    if (!in_string && (c == '}' || c == ']')) --depth;
  }
  return depth > 0;
}

}  // namespace

// One pass over the children of an object or array.
class JsonCursor {
 public:
  explicit JsonCursor(const Json& parent) : parent_(parent) {}

  // Calls `visit(key, value)` until the document has an error.
  template <typename Visitor>
  void ForEachMember(Visitor visit) {
    Open(Json::Kind::kObject, "an object", [&] {
      for (ondemand::field field : document_.get_object()) {
        const std::string_view key = field.unescaped_key();
        visit(key, field.value());
        if (!ok()) return;
      }
      if (!at_end()) parent_.Fail("not valid JSON: there is more after the closing brace");
    });
  }

  // Calls `visit(index, value)` until the document has an error.
  template <typename Visitor>
  void ForEachItem(Visitor visit) {
    Open(Json::Kind::kArray, "an array", [&] {
      size_t index = 0;
      for (ondemand::value item : document_.get_array()) {
        visit(index++, item);
        if (!ok()) return;
      }
    });
  }

  // Gives `child`, which has its place, the content of `value`.
  static Json Fill(Json child, ondemand::value& value) {
    const std::string_view token = TokenOf(value);
    if (token.starts_with('{')) {
      child.kind_ = Json::Kind::kObject;
      child.source_ = value.get_object().value().raw_json();
    } else if (token.starts_with('[')) {
      child.kind_ = Json::Kind::kArray;
      child.source_ = value.get_array().value().raw_json();
    } else if (token.starts_with('"')) {
      child.kind_ = Json::Kind::kString;
      child.string_ = value.get_string().value();
    } else {
      child.kind_ = token == "null" ? Json::Kind::kNull : Json::Kind::kWord;
      child.source_ = token;
    }
    return child;
  }

 private:
  bool ok() const { return parent_.error_->ok(); }
  bool at_end() { return document_.current_location().error() == simdjson::OUT_OF_BOUNDS; }

  void Open(Json::Kind kind, std::string_view expected, absl::FunctionRef<void()> walk) {
    if (parent_.kind_ != kind) parent_.FailExpecting(expected);
    if (parent_.depth_ >= Json::kMaxDepth) parent_.Fail("nested over %d deep", Json::kMaxDepth);
    if (!ok()) return;
    const std::string_view source = parent_.source_;
    try {
      document_ = parser_.iterate(source, source.size() + simdjson::SIMDJSON_PADDING);
      walk();
    } catch (const simdjson::simdjson_error& error) {
      if (EndsUnclosed(source)) {
        parent_.Fail("the JSON ends too early: the file is cut off, or lacks a quote or bracket");
      } else {
        parent_.Fail("not valid JSON: %s", error.what());
      }
    }
  }

  const Json& parent_;
  ondemand::parser parser_;
  ondemand::document document_;
};

JsonObject Json::Object() const {
  JsonObject object(*this);
  JsonCursor(*this).ForEachMember([&](std::string_view key, ondemand::value& value) {
    object.members_.insert_or_assign(std::string(key), JsonCursor::Fill(Member(key), value));
  });
  return object;
}

void Json::ForEachItem(absl::FunctionRef<void(const Json&)> visit) const {
  JsonCursor(*this).ForEachItem(
      [&](size_t index, ondemand::value& value) { visit(JsonCursor::Fill(Item(index), value)); });
}

void Json::ForEachId(absl::FunctionRef<absl::Status(std::string_view, uint64_t)> visit) const {
  JsonCursor(*this).ForEachMember([&](std::string_view key, ondemand::value& value) {
    if (const std::optional<uint64_t> id = ParseWholeNumber(TokenOf(value))) {
      if (const absl::Status status = visit(key, *id); !status.ok()) Record(status);
    } else {
      JsonCursor::Fill(Member(key), value).FailExpecting("a token's id");
    }
  });
}

void Json::ForEachScore(absl::FunctionRef<absl::Status(std::string_view, double)> visit) const {
  JsonCursor(*this).ForEachItem([&](size_t index, ondemand::value& pair) {
    std::string_view text;
    std::optional<double> score;
    const bool well_formed = VisitPair(pair, [&](size_t position, ondemand::value& item) {
      if (position == 0) return item.get(text) == simdjson::SUCCESS;
      score = ParseJsonNumber(TokenOf(item));
      return score.has_value();
    });
    const absl::Status status =
        well_formed ? visit(text, *score) : InvalidArgument("expected a token and its score");
    if (!status.ok()) Item(index).Record(status);
  });
}

void Json::ForEachStringOrPair(
    absl::FunctionRef<absl::Status(std::string_view)> visit_string,
    absl::FunctionRef<absl::Status(std::string_view, std::string_view)> visit_pair) const {
  const auto visit = [&](ondemand::value& value) {
    if (TokenOf(value).starts_with('"')) return visit_string(value.get_string());
    std::array<std::string_view, 2> texts;
    const bool well_formed = VisitPair(value, [&](size_t position, ondemand::value& item) {
      return item.get(texts[position]) == simdjson::SUCCESS;
    });
    return well_formed ? visit_pair(texts[0], texts[1])
                       : InvalidArgument("expected a string or a pair of strings");
  };
  JsonCursor(*this).ForEachItem([&](size_t index, ondemand::value& value) {
    if (const absl::Status status = visit(value); !status.ok()) Item(index).Record(status);
  });
}

absl::Status ParseJson(std::string text, absl::FunctionRef<void(const JsonObject&)> read) {
  const size_t size = text.size();
  const size_t start = text.find_first_not_of(kSpace);
  if (start == std::string::npos || text[start] != '{') {
    return InvalidArgument("expected a JSON object, found %s", Quoted(text));
  }
  text.append(simdjson::SIMDJSON_PADDING, ' ');

  absl::Status error;
  Json root(&error);
  root.kind_ = Json::Kind::kObject;
  root.source_ = {text.data(), size};
  const JsonObject object = root.Object();
  if (error.ok()) read(object);
  return error;
}

}  // namespace tokenfeed
