// The formats that `tokenfeed export` writes.

#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"

#include "core/feed/layout.h"

namespace tokenfeed::corpus {

// Writes batches to files in one format. The files are complete only after Finish.
class Exporter {
 public:
  virtual ~Exporter() = default;

  virtual absl::Status Add(Layout::Tensors& batch) = 0;
  virtual absl::Status Finish() = 0;
};

// Takes unpadded collated batches with ids of `type`, and writes a document for each row that has
// tokens.
absl::StatusOr<std::unique_ptr<Exporter>> NewMegatronExporter(const std::string& bin_path,
                                                              const std::string& idx_path,
                                                              DataType type);

// Takes packed batches with ids, labels and position ids of 32 bits, and writes each row without
// its padding.
absl::StatusOr<std::unique_ptr<Exporter>> NewParquetExporter(const std::string& path);

}  // namespace tokenfeed::corpus
