#include "core/records/tables/cells.h"

#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <arrow/scalar.h>

#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <string_view>

#include "core/base/status.h"
#include "core/base/work_context.h"
#include "core/text/utf8.h"

namespace tokenfeed {
namespace {

using Type = arrow::Type;

// An element, with any dictionary or extension looked through.
struct Cell {
  Cell(const arrow::Array& of, int64_t at) : array(&of), index(at) {
    while (!array->IsNull(index)) {
      if (array->type_id() == Type::EXTENSION) {
        is_json = IsJson(*array->type());
        array = As<arrow::ExtensionArray>().storage().get();
      } else if (array->type_id() == Type::DICTIONARY) {
        const WorkContext::Scope outside(nullptr);
        index = As<arrow::DictionaryArray>().GetValueIndex(index);
        array = As<arrow::DictionaryArray>().dictionary().get();
      } else {
        break;
      }
    }
  }

  template <typename Array>
  const Array& As() const {
    return static_cast<const Array&>(*array);
  }

  bool is_null() const { return array->type_id() == Type::NA || array->IsNull(index); }

  std::optional<std::string_view> text() const {
    switch (array->type_id()) {
      case Type::STRING:
      case Type::BINARY:
        return As<arrow::BinaryArray>().GetView(index);
      case Type::LARGE_STRING:
      case Type::LARGE_BINARY:
        return As<arrow::LargeBinaryArray>().GetView(index);
      case Type::STRING_VIEW:
      case Type::BINARY_VIEW:
        return As<arrow::BinaryViewArray>().GetView(index);
      case Type::FIXED_SIZE_BINARY:
        return As<arrow::FixedSizeBinaryArray>().GetView(index);
      default:
        return std::nullopt;
    }
  }

  const arrow::Array* array;
  int64_t index;
  bool is_json = false;
};

class JsonSpeller {
 public:
  explicit JsonSpeller(std::string& out) : out_(out) {}

  absl::Status Spell(const Cell& cell) {
    Checkpoint();
    if (cell.is_null()) return Put("null");
    if (const std::optional<std::string_view> text = cell.text())
      return cell.is_json ? Put(*text) : PutString(*text);
    switch (cell.array->type_id()) {
      case Type::BOOL:
        return Put(cell.As<arrow::BooleanArray>().Value(cell.index) ? "true" : "false");
      case Type::INT32:
        return PutNumber(cell.As<arrow::Int32Array>().Value(cell.index));
      case Type::INT64:
        return PutNumber(cell.As<arrow::Int64Array>().Value(cell.index));
      case Type::UINT16:
        return PutNumber(cell.As<arrow::UInt16Array>().Value(cell.index));
      case Type::UINT32:
        return PutNumber(cell.As<arrow::UInt32Array>().Value(cell.index));
      case Type::FLOAT:
        return PutFloat(cell.As<arrow::FloatArray>().Value(cell.index));
      case Type::DOUBLE:
        return PutFloat(cell.As<arrow::DoubleArray>().Value(cell.index));
      case Type::LIST:
        return PutList(cell.As<arrow::ListArray>(), cell.index);
      case Type::LARGE_LIST:
        return PutList(cell.As<arrow::LargeListArray>(), cell.index);
      case Type::FIXED_SIZE_LIST:
        return PutList(cell.As<arrow::FixedSizeListArray>(), cell.index);
      case Type::LIST_VIEW:
        return PutList(cell.As<arrow::ListViewArray>(), cell.index);
      case Type::STRUCT:
        return PutStruct(cell.As<arrow::StructArray>(), cell.index);
      case Type::MAP:
        return PutMap(cell.As<arrow::MapArray>(), cell.index);
      default:
        return PutAsArrowDoes(cell);
    }
  }

 private:
  absl::Status Put(std::string_view text) {
    PacedAppend(out_, text);
    return absl::OkStatus();
  }

  absl::Status PutString(std::string_view text) {
    if (!utf8::IsValid(text)) return InvalidArgument("a string is not valid UTF-8");
    AppendJsonString(text, out_);
    return absl::OkStatus();
  }

  absl::Status PutNumber(auto number) {
    std::array<char, 32> digits;
    return Put({digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr});
  }

  // A whole number is written as "2.0", so that it is read back as a float.
  absl::Status PutFloat(double number) {
    if (!std::isfinite(number)) return Put("null");
    const size_t start = out_.size();
    TF_RETURN_IF_ERROR(PutNumber(number));
    return Put(out_.find_first_of(".e", start) == std::string::npos ? ".0" : "");
  }

  void Separate() {
    if (out_.back() != '[' && out_.back() != '{') out_ += ',';
  }

  absl::Status PutList(const auto& lists, int64_t index) {
    out_ += '[';
    const int64_t first = lists.value_offset(index);
    for (int64_t i = 0; i < lists.value_length(index); ++i) {
      Separate();
      TF_RETURN_IF_ERROR(Spell({*lists.values(), first + i}));
    }
    return Put("]");
  }

  absl::Status PutMember(std::string_view name, const Cell& value) {
    Separate();
    TF_RETURN_IF_ERROR(PutString(name));
    out_ += ':';
    return Spell(value);
  }

  absl::Status PutStruct(const arrow::StructArray& structs, int64_t index) {
    out_ += '{';
    for (int i = 0; i < structs.num_fields(); ++i) {
      const arrow::Array* field = nullptr;
      {
        const WorkContext::Scope outside(nullptr);  // The struct makes the array, and keeps it.
        field = structs.field(i).get();
      }
      const Cell member(*field, index);
      if (!member.is_null())
        TF_RETURN_IF_ERROR(PutMember(structs.type()->field(i)->name(), member));
    }
    return Put("}");
  }

  absl::Status PutMap(const arrow::MapArray& maps, int64_t index) {
    out_ += '{';
    for (int64_t i = maps.value_offset(index); i < maps.value_offset(index + 1); ++i) {
      const Cell key(*maps.keys(), i);
      const std::string spelt = key.text() ? "" : SpellingOf(key);
      TF_RETURN_IF_ERROR(PutMember(key.text().value_or(spelt), {*maps.items(), i}));
    }
    return Put("}");
  }

  static std::string SpellingOf(const Cell& cell) {
    const WorkContext::Scope outside(nullptr);
    const auto scalar = cell.array->GetScalar(cell.index);
    return scalar.ok() ? (*scalar)->ToString() : "";
  }

  // For the rarer integers, and for dates, decimals and the like, which become strings.
  absl::Status PutAsArrowDoes(const Cell& cell) {
    const Type::type type = cell.array->type_id();
    if (arrow::is_nested(type))
      return InvalidArgument("the type %s is not supported", cell.array->type()->name());
    return arrow::is_integer(type) ? Put(SpellingOf(cell)) : PutString(SpellingOf(cell));
  }

  std::string& out_;
};

}  // namespace

bool IsJson(const arrow::DataType& type) {
  return type.id() == Type::EXTENSION &&
         static_cast<const arrow::ExtensionType&>(type).extension_name() == "arrow.json";
}

absl::Status AddCell(const arrow::Array& array, int64_t index, std::string& scratch,
                     Records& records) {
  using enum Records::Kind;
  const Cell cell(array, index);
  if (cell.is_null()) {
    records.Add(kNull, "");
  } else if (const std::optional<std::string_view> text = cell.text()) {
    records.Add(cell.is_json ? kJson : kText, *text);
  } else {
    scratch.clear();
    TF_RETURN_IF_ERROR(JsonSpeller(scratch).Spell(cell));
    records.Add(kJson, scratch);
  }
  return absl::OkStatus();
}

}  // namespace tokenfeed
