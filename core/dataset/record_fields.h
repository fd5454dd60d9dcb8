#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"

#include "core/dataset/json_values.h"
#include "core/dataset/recipe.h"
#include "core/records/records.h"

namespace tokenfeed {

// The keys that a data set's columns read, and where each lies among a record's values. Immutable.
class RecordFields {
 public:
  // One column's keys, as indices into keys(). A key that the column does not use is unset.
  struct Part {
    Column::Kind kind;
    size_t first = 0;
    std::optional<size_t> second;
    std::optional<size_t> tools;
    std::optional<size_t> variables;
    std::optional<size_t> system;  // For a chat: the "system" key of ShareGPT's records.
    // For a column of ids that names no key for labels: the customary key "labels", and the keys of
    // masks that a record may have instead ("assistant_masks", "completion_mask").
    std::optional<size_t> labels;
    std::vector<size_t> masks;
  };

  explicit RecordFields(const Columns& columns);

  std::span<const Key> keys() const { return keys_; }
  std::span<const Part> parts() const { return parts_; }
  bool has_extras() const { return first_extra_ < keys_.size(); }

  // These two are for a record without a fault.

  // Whether the record falls on the other side of the holdout.
  bool HoldsOut(const Records& records, size_t record, JsonValues& json) const;

  // Replaces `out` with a JSON object of the extra keys. An error is the record's fault.
  absl::Status WriteExtras(const Records& records, size_t record, std::string& out) const;

 private:
  size_t Add(const std::string& name, bool required);

  std::vector<Key> keys_;
  std::vector<Part> parts_;
  size_t first_extra_ = 0;
  Holdout holdout_;
};

}  // namespace tokenfeed
