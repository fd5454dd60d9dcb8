// Scalars, places and errors. What needs a parser is in json_cursor.cc.

#include "core/formats/json.h"

#include <algorithm>

#include "absl/strings/ascii.h"

#include "core/formats/json_number.h"
#include "core/text/utf8.h"

namespace tokenfeed {

bool Json::Bool() const {
  if (source_ != "true" && source_ != "false") FailExpecting("true or false");
  return source_ == "true";
}

uint64_t Json::Uint(uint64_t max) const {
  const std::optional<uint64_t> number = ParseWholeNumber(source_);
  if (!number) FailExpecting("a whole number");
  if (number > max) Fail("%d is above the limit of %d", *number, max);
  return std::min(number.value_or(0), max);
}

std::string Json::String() const {
  if (kind_ != Kind::kString) FailExpecting("a string");
  return string_;
}

char32_t Json::Char() const {
  if (utf8::CountChars(string_) == 1) return utf8::CharAt(string_, 0).code;
  FailExpecting("one character");
  return 0;
}

std::optional<double> Json::AsNumber() const { return ParseJsonNumber(source_); }

Json Json::Member(std::string_view key) const {
  const bool plain =
      key.size() < 40 &&
      std::ranges::all_of(key, [](char c) { return c == '_' || absl::ascii_isalnum(c); });
  Json member(error_);
  member.depth_ = depth_ + 1;
  member.place_ = plain ? absl::StrFormat("%s%s%s", place_, place_.empty() ? "" : ".", key)
                        : absl::StrFormat("%s[%s]", place_, Quoted(key));
  return member;
}

Json Json::Item(size_t index) const {
  Json item(error_);
  item.depth_ = depth_ + 1;
  item.place_ = absl::StrFormat("%s[%d]", place_, index);
  return item;
}

void Json::Record(const absl::Status& status) const {
  error_->Update(place_.empty() ? status : WithContext(place_, status));
}

void Json::FailExpecting(std::string_view expected) const {
  const auto found = [&]() -> std::string {
    switch (kind_) {
      case Kind::kMissing:
        return "nothing";
      case Kind::kNull:
        return "null";
      case Kind::kWord:
        return Quoted(source_);
      case Kind::kString:
        return "the string " + Quoted(string_);
      case Kind::kArray:
        return "an array";
      case Kind::kObject:
        break;
    }
    return "an object";
  };
  Fail("expected %s, found %s", expected, found());
}

Json JsonObject::operator[](std::string_view key) const {
  const auto member = members_.find(key);
  return member == members_.end() ? value_.Member(key) : member->second;
}

bool JsonObject::Has(std::initializer_list<std::string_view> keys) const {
  return std::ranges::all_of(keys, [&](std::string_view key) { return (*this)[key].is_set(); });
}

}  // namespace tokenfeed
