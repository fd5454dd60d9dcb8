#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <string>

#include "absl/status/status.h"

#include "core/records/records.h"

namespace tokenfeed {

// Adds one of an array's elements to the open record. Strings and bytes are texts, and all else is
// spelt as JSON. The members of a struct that are null are left out, as a table gives each struct
// the members of all the others. An error is the record's fault.
absl::Status AddCell(const arrow::Array& array, int64_t index, std::string& scratch,
                     Records& records);

// Whether the type holds JSON as strings.
bool IsJson(const arrow::DataType& type);

}  // namespace tokenfeed
