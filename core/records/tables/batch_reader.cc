#include "core/records/tables/batch_reader.h"

#include <arrow/array.h>

#include <algorithm>
#include <optional>

#include "core/records/tables/cells.h"

namespace tokenfeed {
namespace {

// The way to a key's values: a field at each level, and then perhaps a member of its JSON.
struct Route {
  std::vector<int> fields;
  std::string_view member;
};

std::optional<Route> FindRoute(const arrow::FieldVector& fields, std::string_view name) {
  for (int i = static_cast<int>(fields.size()) - 1; i >= 0; --i) {
    if (fields[i]->name() == name) return Route{{i}};
  }
  for (int i = 0; std::cmp_less(i, fields.size()); ++i) {
    if (!name.starts_with(fields[i]->name() + ".")) continue;
    const std::string_view rest = name.substr(fields[i]->name().size() + 1);
    const arrow::DataType& type = *fields[i]->type();
    if (IsJson(type)) return Route{{i}, rest};
    std::optional<Route> route =
        type.id() == arrow::Type::STRUCT ? FindRoute(type.fields(), rest) : std::nullopt;
    if (!route) continue;
    route->fields.insert(route->fields.begin(), i);
    return route;
  }
  return std::nullopt;
}

void ListColumns(const arrow::FieldVector& fields, const std::string& prefix, NameList& names) {
  for (const auto& field : fields) {
    names.Add(prefix + field->name());
    if (field->type()->id() == arrow::Type::STRUCT)
      ListColumns(field->type()->fields(), prefix + field->name() + ".", names);
  }
}

}  // namespace

absl::Status BatchReader::CheckColumns(const arrow::Schema& schema) const {
  for (const Key& key : keys_) {
    if (!key.required || FindRoute(schema.fields(), key.name)) continue;
    NameList names;
    ListColumns(schema.fields(), "", names);
    return InvalidArgument("the table has no column %s; it has %s", Quoted(key.name), names.text());
  }
  return absl::OkStatus();
}

arrow::Status BatchReader::Advance(RecordBlock& block) {
  key_columns_.clear();
  std::shared_ptr<arrow::RecordBatch> batch;
  uint64_t stored_bytes = 0;
  ARROW_RETURN_NOT_OK(Next(batch, stored_bytes));
  block.is_last = batch == nullptr;
  stored_bytes = block.is_last ? unreported_bytes_ : std::min(stored_bytes, unreported_bytes_);
  block.stored_bytes += stored_bytes;
  unreported_bytes_ -= stored_bytes;
  if (block.is_last) return arrow::Status::OK();
  rows_ = batch->num_rows();
  row_ = 0;
  for (const Key& key : keys_) {
    KeyColumn& column = key_columns_.emplace_back();
    const std::optional<Route> route = FindRoute(batch->schema()->fields(), key.name);
    if (!route) continue;
    column = {batch->column(route->fields[0]), route->member};
    for (const int field : std::span(route->fields).subspan(1)) {
      ARROW_ASSIGN_OR_RAISE(column.array, static_cast<const arrow::StructArray&>(*column.array)
                                              .GetFlattenedField(field, bridge_.pool()));
    }
  }
  return arrow::Status::OK();
}

absl::Status BatchReader::AddRow(Records& records) {
  for (const KeyColumn& column : key_columns_) {
    if (column.array && column.member.empty()) {
      TF_RETURN_IF_ERROR(AddCell(*column.array, row_, scratch_, records));
      continue;
    }
    whole_.Clear();
    if (column.array) whole_.End({}, AddCell(*column.array, row_, scratch_, whole_));
    if (!column.array || !json_.AddMember(whole_.value(0, 0).bytes, column.member, records)) {
      records.Add(Records::Kind::kNull, "");
    }
  }
  return absl::OkStatus();
}

absl::Status BatchReader::Fill(RecordBlock& block) {
  constexpr size_t kMostRecords = 8192;
  while (block.records.bytes() < RecordBlock::kBlockBytes && block.records.size() < kMostRecords &&
         !block.is_last) {
    if (row_ == rows_) {
      TF_RETURN_IF_ERROR(bridge_.Run([&] { return Advance(block); }));
      continue;
    }
    Checkpoint();
    block.records.End({number_++}, AddRow(block.records));
    ++row_;
  }
  return absl::OkStatus();
}

}  // namespace tokenfeed
