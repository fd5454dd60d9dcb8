// `tokenfeed check`. It stores no tokens, so it can check a data set of any size.

#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"

#include "core/base/status.h"
#include "core/collation/excerpt.h"
#include "core/dataset/listing.h"
#include "server/commands/escapes.h"
#include "server/commands/input_files.h"
#include "server/commands/length_counts.h"
#include "server/corpus/corpus.h"
#include "server/corpus/workshop.h"

namespace tokenfeed::corpus {
namespace {

using commands::Grouped;
using commands::Style;

enum Topic : size_t { kBad, kUnlabelled, kDoubledStart, kChatWarning, kTopics };

constexpr std::array<const char*, kTopics> kHeadings = {"Bad records", "Records with no labels",
                                                        "Records with a doubled start token",
                                                        "Records with chat warnings"};

struct Finding {
  Topic topic;
  RecordPlace place;
  std::string detail;
};

struct BlockReport {
  uint64_t records = 0;
  uint64_t labels = 0;
  uint64_t kept_tokens = 0;
  std::vector<uint32_t> lengths;
  std::vector<Finding> findings;
};

bool HasDoubledStart(const EncodedInput& input, const TokenizerInfo& info) {
  if (input.length() < 2 || input.first.empty()) return false;
  std::array<TokenId, 2> ids{};
  TensorCursor out(DataType::kInt32, ids.data());
  WriteField(Field::kIds, input, {0, 2}, out);
  const bool frame_starts_it = input.form->items().front().kind == FrameItem::Kind::kSpecial;
  return ids[0] == ids[1] && (frame_starts_it || ids[0] == info.bos_id);
}

BlockReport Examine(const Records& records, std::span<const EncodedRecord> encoded,
                    const TokenizerInfo& info, uint32_t max_length) {
  BlockReport report{.records = records.size()};
  for (size_t i = 0; i < encoded.size(); ++i) {
    const EncodedRecord& record = encoded[i];
    const auto note = [&](Topic topic, std::string detail) {
      report.findings.push_back({topic, records.place(i), std::move(detail)});
    };
    if (!record.fault.ok()) {
      note(kBad, std::string(record.fault.message()));
      continue;
    }
    const EncodedInput& input = record.inputs[0];
    const uint32_t kept = std::min(input.length(), max_length);
    const uint32_t labels = CountLabels(input, {0, kept});
    report.lengths.push_back(input.length());
    report.kept_tokens += kept;
    report.labels += labels;
    if (labels == 0)
      note(kUnlabelled, absl::StrFormat("it has %d tokens%s", input.length(),
                                        kept < input.length() ? ", and is cut" : ""));
    if (HasDoubledStart(input, info))
      note(kDoubledStart, "its first two tokens are both the start token");
    if (!record.warnings.empty()) note(kChatWarning, absl::StrJoin(record.warnings, "; "));
  }
  return report;
}

class Report {
 public:
  Report(const CheckFlags& flags, const Listing& listing)
      : flags_(flags), listing_(listing), lines_(listing.files().size()) {}

  // Takes a file's next block.
  void Add(size_t file, const BlockReport& block, uint32_t lines) {
    records_ += block.records;
    labels_ += block.labels;
    kept_tokens_ += block.kept_tokens;
    for (const uint32_t length : block.lengths) lengths_.Add(length);
    for (const Finding& finding : block.findings) {
      ++counts_[finding.topic];
      // Keep the examples that come first in the data set, in whatever order the files are read.
      auto& examples = examples_[finding.topic];
      const std::string place =
          DescribePlace(listing_.files()[file].path, finding.place, lines_[file]);
      examples[{file, finding.place.position}] = place + ": " + finding.detail;
      if (examples.size() > flags_.examples) examples.erase(std::prev(examples.end()));
    }
    lines_[file] += lines;
  }

  uint64_t bad() const { return counts_[kBad]; }

  std::string Draw(const commands::Output& output) const {
    const std::string totals =
        absl::StrFormat("Files: %s. Records: %s. Tokens: %s.", Grouped(listing_.files().size()),
                        Grouped(records_), Grouped(lengths_.tokens()));
    std::string out = output.Paint({totals, Style::kBold}) + "\n";
    if (lengths_.inputs() > 0) out += DrawLengths(output);
    out += '\n';
    for (size_t topic = 0; topic < kTopics; ++topic) {
      if (topic == kChatWarning && flags_.data.kind != Column::Kind::kChat) continue;
      const uint64_t count = counts_[topic];
      out += output.Paint({absl::StrFormat("%s: %s", kHeadings[topic], Grouped(count)),
                           count > 0 ? Style::kYellow : Style::kGreen}) +
             "\n";
      for (const auto& [order, example] : examples_[topic])
        out += "  " + commands::Visible(example) + "\n";
      if (count > examples_[topic].size())
        out += absl::StrFormat("  and %s more\n", Grouped(count - examples_[topic].size()));
    }
    return out;
  }

 private:
  std::string DrawLengths(const commands::Output& output) const {
    const uint32_t max_length = flags_.max_length > 0 ? flags_.max_length : UINT32_MAX;
    std::string out = absl::StrFormat("Median length: %s. Longest: %s.",
                                      Grouped(lengths_.At(lengths_.inputs() / 2)),
                                      Grouped(lengths_.At(lengths_.inputs() - 1)));
    if (flags_.max_length > 0) {
      out += absl::StrFormat(" Longer than %s: %s.", Grouped(max_length),
                             Grouped(lengths_.Between(uint64_t{max_length} + 1, UINT32_MAX)));
    }
    out += absl::StrFormat("\nTrained: %s tokens, %.1f%% of %s.\n\n", Grouped(labels_),
                           100 * commands::Ratio(labels_, std::max<uint64_t>(kept_tokens_, 1)),
                           flags_.max_length > 0 ? "those that are not cut off" : "all");
    return out + output.Draw(lengths_.Histogram(max_length));
  }

  const CheckFlags& flags_;
  const Listing& listing_;
  std::vector<int64_t> lines_;  // How many lines of each file have been read.
  uint64_t records_ = 0;
  uint64_t labels_ = 0;
  uint64_t kept_tokens_ = 0;
  commands::LengthCounts lengths_;
  std::array<uint64_t, kTopics> counts_{};
  std::array<std::map<std::pair<size_t, uint64_t>, std::string>, kTopics> examples_;
};

}  // namespace

absl::Status Check(const CheckFlags& flags, const server::NamedTokenizer& tokenizer) {
  constexpr uint64_t kWholeFiles = uint64_t{1} << 62;
  Workshop workshop(tokenizer);
  TF_ASSIGN_OR_RETURN(const Recipe recipe, workshop.RecipeFor(flags.data));
  TF_ASSIGN_OR_RETURN(const auto storage, commands::StorageOf(flags.data.files));
  TF_ASSIGN_OR_RETURN(const auto listing, Listing::Of(*storage, flags.data.files, kWholeFiles));
  std::vector<FilePiece> files;
  while (files.size() < listing->pieces()) files.push_back(listing->Piece(files.size()));

  const RecordFields fields(recipe.columns);
  const uint32_t max_length = flags.max_length > 0 ? flags.max_length : UINT32_MAX;
  Report report(flags, *listing);
  Progress progress{0, listing->bytes()};
  const auto new_processor = [&]() -> BlockProcessor {
    return [&, encoder = RecordEncoder(recipe, fields, workshop.encoders(), ChatDetail::kReport)](
               size_t file, const RecordBlock& block) mutable -> InOrder {
      const auto encoded = encoder.Encode(block.records);
      if (!encoded.ok()) return [status = encoded.status()] { return absl::Status(status); };
      return [&, file, lines = block.line_count, bytes = block.stored_bytes,
              found = Examine(block.records, *encoded, recipe.tokenizer->info(), max_length)] {
        report.Add(file, found, lines);
        progress.bytes_read += bytes;
        workshop.Report(progress);
        return absl::OkStatus();
      };
    };
  };
  TF_RETURN_IF_ERROR(Scan({*storage, files, fields.keys(), new_processor,
                           [](size_t /*file*/) { return absl::OkStatus(); }},
                          workshop));
  workshop.EndProgress();

  const commands::Output output(STDOUT_FILENO);
  TF_RETURN_IF_ERROR(output.Write(report.Draw(output)));
  return report.bad() == 0
             ? absl::OkStatus()
             : InvalidArgument("%s of the records cannot be trained on", Grouped(report.bad()));
}

}  // namespace tokenfeed::corpus
