#include "core/dataset/record_fields.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"

#include "core/base/status.h"
#include "core/cache/hash64.h"
#include "core/dataset/combine.h"
#include "core/text/utf8.h"

namespace tokenfeed {
namespace {

using enum Column::Kind;

bool IsDigits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, absl::ascii_isdigit);
}

// Whether a cell can be written as a JSON number. "007" cannot, as it would lose its zeros.
bool IsPlainNumber(std::string_view cell) {
  if (cell.starts_with('-')) cell.remove_prefix(1);
  // An exponent counts only with a sign, as Python writes it. A cell like "12e34" may be an id.
  if (const size_t e = std::min(cell.find("e-"), cell.find("e+"));
      e != std::string_view::npos && IsDigits(cell.substr(e + 2)))
    cell = cell.substr(0, e);
  const std::string_view whole = cell.substr(0, cell.find('.'));
  if (!IsDigits(whole) || (whole.size() > 1 && whole[0] == '0')) return false;
  return whole.size() == cell.size() || IsDigits(cell.substr(whole.size() + 1));
}

bool Reads(const Columns& columns, std::string_view key) {
  return std::ranges::count(columns.extra_keys, key) > 0 ||
         std::ranges::any_of(columns.parts, [&](const Column& column) {
           return column.first == key || column.second == key;
         });
}

}  // namespace

RecordFields::RecordFields(const Columns& columns) : holdout_(columns.holdout) {
  for (const Column& column : columns.parts) {
    Part part{column.kind, Add(column.first, true)};
    const bool has_two = column.kind == kPair || column.kind == kPromptCompletion;
    if (has_two || !column.second.empty()) part.second = Add(column.second, true);
    if (!column.tools.empty()) part.tools = Add(column.tools, false);
    if (!column.variables.empty()) part.variables = Add(column.variables, false);
    if (column.kind == kChat) part.system = Add("system", false);
    if (column.kind == kTokenIds && !part.second) {
      if (!Reads(columns, "labels")) part.labels = Add("labels", false);
      for (const char* name : {"assistant_masks", "completion_mask"}) {
        if (!Reads(columns, name)) part.masks.push_back(Add(name, false));
      }
    }
    parts_.push_back(part);
  }
  first_extra_ = keys_.size();
  for (const std::string& name : columns.extra_keys) Add(name, true);
}

size_t RecordFields::Add(const std::string& name, bool required) {
  keys_.push_back({name, required});
  return keys_.size() - 1;
}

bool RecordFields::HoldsOut(const Records& records, size_t record, JsonValues& json) const {
  if (!holdout_.is_set()) return false;
  uint64_t hash = 0;
  for (const Part& part : parts_) {
    const bool is_json = part.kind == kChat || part.kind == kWords || part.kind == kTokenIds;
    for (const std::optional<size_t> key :
         {{part.first}, part.second, part.tools, part.variables}) {
      const std::string_view bytes = key ? records.value(record, *key).bytes : "";
      hash = Combine(hash, is_json && !bytes.empty() ? json.Hash(bytes) : Hash64(bytes));
    }
  }
  const bool in_fraction = std::ldexp(static_cast<double>(hash >> 11), -53) < holdout_.fraction;
  return in_fraction != holdout_.take;
}

absl::Status RecordFields::WriteExtras(const Records& records, size_t record,
                                       std::string& out) const {
  using enum Records::Kind;
  out.assign(1, '{');
  for (size_t key = first_extra_; key < keys_.size(); ++key) {
    const auto [kind, bytes] = records.value(record, key);
    if (!utf8::IsValid(bytes))
      return InvalidArgument("the value of %s is not valid UTF-8", Quoted(keys_[key].name));
    if (key > first_extra_) out += ',';
    AppendJsonString(keys_[key].name, out);
    out += ':';
    if (kind == kText || (kind == kCell && !IsPlainNumber(bytes))) {
      AppendJsonString(bytes, out);
    } else {
      PacedAppend(out, kind == kNull ? "null" : bytes);
    }
  }
  out += '}';
  return absl::OkStatus();
}

}  // namespace tokenfeed
