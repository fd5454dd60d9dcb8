// The commands that work on whole data sets. They need no server, and use all of this machine's
// cores. Each writes its report to standard output.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"

#include "core/dataset/recipe.h"
#include "core/packing/options.h"
#include "server/runtime/catalog.h"

namespace tokenfeed::corpus {

struct DataFlags {
  std::vector<std::string> files;  // Paths, globs or URLs.
  Column::Kind kind = Column::Kind::kText;
  std::vector<std::string> keys;  // As in Column. Default: the kind's usual ones.
  bool add_special_tokens = true;
  ChatOptions chat;
};

struct CheckFlags {
  DataFlags data;
  uint32_t max_length = 0;  // 0: nothing is cut.
  size_t examples = 5;      // How many records to name for each kind of problem.
};

enum class ExportFormat { kMegatron, kParquet };

struct ExportFlags {
  DataFlags data;
  ExportFormat format = ExportFormat::kMegatron;
  std::string output;  // Megatron's files have it as their prefix.
  bool append_eos = false;
  bool skip_bad_inputs = false;
  std::optional<uint64_t> shuffle_seed;
  PackingOptions packing;  // For Parquet.
};

struct InspectFlags {
  std::string request;  // A file that holds a ReadMixtureRequest or a ReadDatasetRequest, as JSON.
  std::string data_root = ".";
  std::string cache_dir;
  uint64_t max_cache_bytes = 0;
  uint64_t step = 0;
  std::optional<uint32_t> rank;  // Default: all.
  bool as_json = false;
};

// Prints a report, and then fails if any record is bad.
absl::Status Check(const CheckFlags& flags, const server::NamedTokenizer& tokenizer);
absl::Status Export(const ExportFlags& flags, const server::NamedTokenizer& tokenizer);
absl::Status Inspect(const InspectFlags& flags, const server::NamedTokenizer& tokenizer);

}  // namespace tokenfeed::corpus
