#include "core/dataset/epoch_spec.h"

#include <span>
#include <utility>

#include "core/base/pacing.h"
#include "core/dataset/describe.h"

namespace tokenfeed {
namespace {

absl::Status DescribeFile(std::span<const PieceShard> pieces, Description& out) {
  PieceContent content;
  Sha256 digest;
  for (const PieceShard& piece : pieces) {
    const ShardHeader header = piece.header();
    content.Append(header.content);
    Buffer<BlockDigest> blocks;
    TF_RETURN_IF_ERROR(piece.shard->Append(header.blocks, 0, header.blocks.size, blocks));
    PacedForEach<1024>(blocks,
                       [&](const BlockDigest& block) { digest.Add({block.data(), block.size()}); });
  }
  if (!content.has_lines) {
    out.Add("records", SafeFormat("%d %d", content.records, content.values_sum));
    return absl::OkStatus();
  }
  out.Add(pieces[0].piece.format.syntax == Syntax::kText ? "text" : "json_lines",
          std::move(digest).Finish());
  // A release that cannot read nested keys takes these same lines for bad records, and gives other
  // batches. So the fingerprints must differ.
  out.AddIfSet("nested", content.used_nesting);
  return absl::OkStatus();
}

void DescribeShuffle(const EpochSpec& spec, Description& out) {
  if (!spec.shuffle_seed) return;  // Then all epochs are alike.
  out.Add("shuffle_seed", *spec.shuffle_seed);
  out.Add("epoch", spec.epoch);
}

}  // namespace

std::string EpochSpec::Key() const {
  Description out;
  PacedForEach<64>(files, [&](const std::string& pattern) { out.Add("files", pattern); });
  out.Add("recipe", recipe.Key());
  out.Add("plan", Fingerprint(*this, ""));
  out.Add("expected_fingerprint", expected_fingerprint);
  return std::move(out).Finish();
}

absl::StatusOr<std::string> ContentDigest(const TokenStore& tokens) {
  Description out;
  for (std::span<const PieceShard> rest = tokens.pieces(); !rest.empty();) {
    Checkpoint();
    size_t count = 1;
    while (count < rest.size() && rest[count].piece.file == rest[0].piece.file) ++count;
    TF_RETURN_IF_ERROR(DescribeFile(std::exchange(rest, rest.subspan(count)).first(count), out));
  }
  return std::move(out).Finish();
}

std::string Fingerprint(const EpochSpec& spec, std::string_view content_digest) {
  Description out;
  out.Add("content", content_digest);
  Describe(spec.recipe, out);
  Describe(*spec.batching.layout, out);
  out.Add("batch_size", spec.batching.batch_size);
  out.Add("max_batch_tokens", spec.batching.max_batch_tokens);
  out.Add("group_by_length", spec.batching.group_by_length ? 1 : 0);
  out.Add("skip_bad_inputs", spec.batching.skip_bad_inputs ? 1 : 0);
  out.AddIfSet("skip_unlabelled", spec.batching.skip_unlabelled ? 1 : 0);
  DescribeShuffle(spec, out);
  return SafeFormat("%s-%s", kPlannerVersion, std::move(out).Finish());
}

std::optional<uint64_t> SeedFor(const EpochSpec& spec, std::string_view purpose) {
  if (!spec.shuffle_seed) return std::nullopt;
  Description out;
  out.Add("purpose", purpose);
  DescribeShuffle(spec, out);
  return std::move(out).FinishShort();
}

}  // namespace tokenfeed
