#include "core/dataset/epoch_spec.h"

#include <initializer_list>
#include <utility>

#include "core/base/pacing.h"
#include "core/base/sha256.h"
#include "core/base/status.h"

namespace tokenfeed {
namespace {

// Hashes lines of the form "name size:value".
class Description {
 public:
  void Add(std::string_view name, std::string_view value) {
    digest_.Add(SafeFormat("%s %d:%s\n", name, value.size(), value));
  }
  void Add(std::string_view name, uint64_t value) { Add(name, std::to_string(value)); }
  void Add(std::string_view name, std::optional<TokenId> id) {
    if (id) Add(name, uint64_t{*id});
  }

  // A choice goes by its name, so that the order of an enum is free to change.
  template <typename Enum>
  void Add(std::string_view name, Enum value,
           std::initializer_list<std::pair<Enum, std::string_view>> choices) {
    for (const auto& [choice, spelling] : choices) {
      if (choice == value) Add(name, spelling);
    }
  }

  std::string Finish() && { return std::move(digest_).Finish(); }

 private:
  Sha256 digest_;
};

void Describe(std::string_view name, Side side, Description& out) {
  out.Add(name, side == Side::kLeft ? "left" : "right");
}

void Describe(const Recipe& recipe, Description& out) {
  using enum Columns::Kind;
  using enum OffsetUnit;
  out.Add("tokenizer", recipe.tokenizer->info().fingerprint);
  out.Add("columns", recipe.columns.kind,
          {{kText, "text"}, {kPair, "pair"}, {kPromptCompletion, "prompt_completion"}});
  out.Add("first_key", recipe.columns.first);
  out.Add("second_key", recipe.columns.second);
  out.Add("add_special_tokens", recipe.options.add_special_tokens ? 1 : 0);
  out.Add("split_special_tokens", recipe.options.split_special_tokens ? 1 : 0);
  out.Add("offset_unit", recipe.options.offset_unit,
          {{kCodePoints, "code_points"}, {kUtf8Bytes, "utf8"}, {kUtf16Units, "utf16"}});
}

void Describe(const CollationOptions& options, Description& out) {
  using enum Padding;
  using enum TruncationStrategy;
  const TruncationOptions& truncation = options.truncation;
  out.Add("padding", options.padding, {{kNone, "none"}, {kLongest, "longest"}, {kFixed, "fixed"}});
  Describe("padding_side", options.padding_side, out);
  out.Add("pad_to_multiple_of", options.pad_to_multiple_of);
  out.Add("pad_id", options.pad_id);
  out.Add("max_length", truncation.max_length);
  Describe("truncation_side", truncation.side, out);
  out.Add(
      "truncation_strategy", truncation.strategy,
      {{kLongestFirst, "longest_first"}, {kOnlyFirst, "only_first"}, {kOnlySecond, "only_second"}});
  out.Add("return_overflowing", truncation.return_overflowing ? 1 : 0);
  out.Add("stride", truncation.stride);
}

void Describe(const PackingOptions& options, Description& out) {
  using enum PackingStrategy;
  using enum OverlongPolicy;
  out.Add("packing", options.strategy,
          {{kDensest, "densest"},
           {kBestFit, "best_fit"},
           {kFirstFit, "first_fit"},
           {kSimilarLength, "similar_length"},
           {kRandom, "random"},
           {kSequential, "sequential"},
           {kConcatenate, "concatenate"}});
  out.Add("max_length", options.max_length);
  out.Add("overlong", options.overlong,
          {{kSplitUnlessSpoilt, "split_unless_spoilt"},
           {kSplit, "split"},
           {kTruncate, "truncate"},
           {kSkip, "skip"},
           {kReject, "reject"}});
  out.Add("pad_id", options.pad_id);
  out.Add("separator_id", options.separator_id);
  out.Add("appended_eos_id", options.appended_eos_id);
  out.Add("max_sequences_per_pack", options.max_sequences_per_pack);
  out.Add("min_sequence_length", options.min_sequence_length);
  out.Add("packing_seed", options.seed);
  out.Add("first_position", options.first_position);
}

void DescribeShuffle(const EpochSpec& spec, Description& out) {
  if (!spec.shuffle_seed) return;  // Then all epochs are alike.
  out.Add("shuffle_seed", *spec.shuffle_seed);
  out.Add("epoch", spec.epoch);
}

}  // namespace

std::string Recipe::Key() const {
  Description out;
  Describe(*this, out);
  out.Add("offsets", options.offsets ? 1 : 0);
  out.Add("word_ids", options.word_ids ? 1 : 0);
  return std::move(out).Finish();
}

std::string EpochSpec::Key() const {
  Description out;
  PacedForEach<64>(files, [&](const std::string& pattern) { out.Add("files", pattern); });
  out.Add("recipe", recipe.Key());
  out.Add("plan", Fingerprint(*this, ""));
  out.Add("expected_fingerprint", expected_fingerprint);
  return std::move(out).Finish();
}

std::string ContentDigest(std::span<const Syntax> syntaxes, std::span<const std::string> digests) {
  Description out;
  for (size_t i = 0; i < digests.size(); ++i) {
    Checkpoint();
    out.Add(syntaxes[i] == Syntax::kText ? "text" : "json_lines", digests[i]);
  }
  return std::move(out).Finish();
}

std::string Fingerprint(const EpochSpec& spec, std::string_view content_digest) {
  Description out;
  out.Add("content", content_digest);
  Describe(spec.recipe, out);
  std::visit([&](const auto& layout) { Describe(layout.options(), out); }, spec.plan.layout);
  out.Add("batch_size", spec.plan.batch_size);
  out.Add("max_batch_tokens", spec.plan.max_batch_tokens);
  out.Add("group_by_length", spec.plan.group_by_length ? 1 : 0);
  out.Add("skip_bad_inputs", spec.plan.skip_bad_inputs ? 1 : 0);
  DescribeShuffle(spec, out);
  return SafeFormat("%s-%s", kPlannerVersion, std::move(out).Finish());
}

std::optional<uint64_t> SeedFor(const EpochSpec& spec, std::string_view purpose) {
  if (!spec.shuffle_seed) return std::nullopt;
  Description out;
  out.Add("purpose", purpose);
  DescribeShuffle(spec, out);
  return std::stoull(std::move(out).Finish().substr(0, 16), nullptr, 16);
}

}  // namespace tokenfeed
