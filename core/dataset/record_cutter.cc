#include "core/dataset/record_cutter.h"

#include <algorithm>
#include <string>
#include <utility>

#include "core/base/pacing.h"
#include "core/packing/ordering.h"

namespace tokenfeed {
namespace {

constexpr uint64_t kRecordsAtOnce = 1 << 14;

// All that cutting needs of a record: the tokens kept, or for windows those of each text.
struct Lengths {
  static constexpr uint32_t kSkipped = UINT32_MAX;

  uint32_t first = 0;
  uint32_t second = 0;
};

class RecordCutter {
 public:
  RecordCutter(const EpochSpec& spec, const TokenStore& tokens)
      : spec_(spec),
        tokens_(tokens),
        packer_(std::get_if<Packer>(&spec.plan.layout)),
        form_(*tokens.Outline({}).form),
        cut_{.tally = PackingTally(packer_ ? packer_->options().limits() : RowLimits{})} {}

  absl::StatusOr<CutRecords> Run() && {
    lengths_.Room(tokens_.size());
    Buffer<StoredRecord> records;
    for (uint64_t first = 0; first < tokens_.size(); first += kRecordsAtOnce) {
      records.clear();
      TF_RETURN_IF_ERROR(
          tokens_.Append(first, std::min(kRecordsAtOnce, tokens_.size() - first), records));
      for (const StoredRecord& record : records) TF_RETURN_IF_ERROR(Measure(record));
    }
    TF_RETURN_IF_ERROR(CheckExcerpts());

    for (auto* column : {&cut_.records, &cut_.places, &cut_.lengths}) column->Room(excerpts_);
    const std::optional<uint64_t> seed = SeedFor(spec_, "records");
    const Buffer<uint32_t> order =
        seed ? ShuffledOrder(lengths_.size(), *seed) : InputOrder(lengths_.size());
    if (packer_) {
      CutSequences(order);
    } else {
      CutWindows(order);
    }
    return std::move(cut_);
  }

 private:
  absl::Status Measure(const StoredRecord& record) {
    Checkpoint();
    const auto index = static_cast<uint32_t>(lengths_.size());
    TF_ASSIGN_OR_RETURN(const Verdict verdict, JudgeRecord(record, tokens_, spec_.plan));
    if (verdict.rejected && !spec_.plan.skip_bad_inputs) {
      TF_ASSIGN_OR_RETURN(const std::string place, tokens_.PlaceOf(index));
      return InvalidArgument("%s: %s", place, verdict.reason);
    }
    cut_.tally.AddInput(verdict);
    total_tokens_ += verdict.length;
    if (!verdict.reason.empty()) {
      cut_.skipped.push_back(index);
      lengths_.push_back({.second = Lengths::kSkipped});
    } else if (packer_) {
      lengths_.push_back({verdict.kept});
      excerpts_ += DivideRoundingUp(verdict.kept, packer_->options().max_length);
    } else {
      lengths_.push_back({record.first, record.second});
      excerpts_ += WindowsOf(lengths_.back()).size();
    }
    return absl::OkStatus();
  }

  // A few bytes of options must not be able to claim all memory.
  absl::Status CheckExcerpts() const {
    const uint64_t limit =
        std::min<uint64_t>((1 << 24) + lengths_.size() + total_tokens_ / 16, INT32_MAX);
    if (excerpts_ <= limit) return absl::OkStatus();
    return InvalidArgument(
        "the plan cuts the records into %d pieces, and the limit for this data set is %d; raise "
        "max_length, or lower stride",
        excerpts_, limit);
  }

  // For a record that was judged good.
  Windows WindowsOf(Lengths lengths) const {
    const TruncationOptions& options = std::get<Collator>(spec_.plan.layout).options().truncation;
    return *Windows::Plan(lengths.first, lengths.second, form_, options);
  }

  void CutSequences(std::span<const uint32_t> order) {
    SequenceCutter cutter(packer_->options());
    for (const uint32_t record : order) {
      Checkpoint();
      const uint32_t kept = lengths_[record].first;
      for (uint32_t done = 0; done < kept; done += cut_.lengths.back()) {
        Add(record, done, cutter.Next(kept - done));
        cut_.tally.AddSequence(cut_.lengths.back());
      }
    }
  }

  void CutWindows(std::span<const uint32_t> order) {
    for (const uint32_t record : order) {
      Checkpoint();
      if (lengths_[record].second == Lengths::kSkipped) continue;
      const Windows windows = WindowsOf(lengths_[record]);
      for (uint32_t i = 0; i < windows.size(); ++i) {
        const Window window = windows[i];
        Add(record, i, window.first.size() + window.second.size() + form_.special_count());
      }
    }
  }

  void Add(uint32_t record, uint32_t place, uint32_t length) {
    CheckpointNear(cut_.records.size());
    cut_.records.push_back(record);
    cut_.places.push_back(place);
    cut_.lengths.push_back(length);
  }

  const EpochSpec& spec_;
  const TokenStore& tokens_;
  const Packer* packer_;
  const Template& form_;
  CutRecords cut_;
  Buffer<Lengths> lengths_;  // For each record.
  uint64_t total_tokens_ = 0;
  uint64_t excerpts_ = 0;  // Concatenating adds up to one for each record.
};

}  // namespace

absl::StatusOr<Verdict> JudgeRecord(const StoredRecord& record, const TokenStore& tokens,
                                    const BatchPlan& plan) {
  if (record.is_bad()) {
    TF_ASSIGN_OR_RETURN(std::string reason, tokens.ReasonOf(record));
    return Verdict{.rejected = true, .reason = std::move(reason)};
  }
  const EncodedInput outline = tokens.Outline(record);
  if (const auto* packer = std::get_if<Packer>(&plan.layout)) {
    return Judge(outline, record.last_id, packer->options());
  }
  const auto windows = Windows::Plan(outline, std::get<Collator>(plan.layout).options().truncation);
  if (windows.ok()) return Verdict{outline.length(), outline.length()};
  return Verdict{.rejected = true, .reason = std::string(windows.status().message())};
}

absl::StatusOr<CutRecords> CutAllRecords(const EpochSpec& spec, const TokenStore& tokens) {
  return RecordCutter(spec, tokens).Run();
}

}  // namespace tokenfeed
