#include "core/mixture/source.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/base/pacing.h"
#include "core/dataset/describe.h"
#include "core/mixture/permutation.h"

namespace tokenfeed {
namespace {

// A window is to have a few dozen pieces, from all over the source.
uint64_t PieceBytesFor(uint64_t window_bytes) {
  return std::bit_floor(std::clamp<uint64_t>(window_bytes / 32, 1 << 10, 16 << 20));
}

uint64_t CountWindows(const Listing& listing, uint64_t window_bytes) {
  return std::clamp<uint64_t>((listing.bytes() + window_bytes / 2) / window_bytes, 1,
                              listing.pieces());
}

uint64_t DigestFiles(std::span<const DataFile> files) {
  // The paths are sorted, so all have the folder that the first and the last share.
  std::string_view folder = files.front().path;
  while (!folder.empty() && !(folder.ends_with('/') && files.back().path.starts_with(folder)))
    folder.remove_suffix(1);
  Description out;
  PacedForEach<64>(files, [&](const DataFile& file) {
    out.Add(std::string_view(file.path).substr(folder.size()), file.stamp.size);
  });
  return std::move(out).FinishShort();
}

// Adds everything that a source's rows depend on, except its files.
void DescribeRows(const SourceSpec& spec, const MixtureSpec& mixture, Description& out) {
  out.Add("name", spec.name);
  out.Add("recipe", spec.recipe.Key());
  out.Add("window_bytes", spec.window_bytes);
  Describe(*mixture.batching.layout, out);
  out.Add("skip_bad_inputs", mixture.batching.skip_bad_inputs ? 1 : 0);
  out.Add("skip_unlabelled", mixture.batching.skip_unlabelled ? 1 : 0);
  if (mixture.shuffle_seed) out.Add("shuffle_seed", *mixture.shuffle_seed);
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Source>> Source::List(const Storage& storage,
                                                           const SourceSpec& spec,
                                                           const MixtureSpec& mixture) {
  TF_ASSIGN_OR_RETURN(auto listing,
                      Listing::Of(storage, spec.files, PieceBytesFor(spec.window_bytes)));
  return std::shared_ptr<const Source>(new Source(spec, mixture, std::move(listing)));
}

Source::Source(const SourceSpec& spec, const MixtureSpec& mixture,
               std::shared_ptr<const Listing> listing)
    : name_(spec.name),
      recipe_(spec.recipe),
      batching_(mixture.batching),
      shuffle_seed_(mixture.shuffle_seed),
      listing_(std::move(listing)),
      windows_(CountWindows(*listing_, spec.window_bytes)),
      files_digest_(DigestFiles(listing_->files())) {
  Description key;
  DescribeRows(spec, mixture, key);
  PacedForEach<64>(listing_->files(), [&](const DataFile& file) {
    const FileStamp& stamp = file.stamp;
    key.Add(file.path, SafeFormat("%d %d %d %d", stamp.inode, stamp.size, stamp.modified_ns,
                                  stamp.changed_ns));
  });
  key_ = std::move(key).Finish();
}

Buffer<uint64_t> Source::PiecesOf(WindowId id) const {
  const uint64_t count = listing_->pieces();
  const auto start_of = [&](uint64_t window) {
    return static_cast<uint64_t>(static_cast<unsigned __int128>(window) * count / windows_);
  };
  const std::optional<uint64_t> seed = SeedFor("pieces", {id.pass, 0});
  Buffer<uint64_t> pieces;
  for (uint64_t i = start_of(id.window), end = start_of(id.window + 1); i < end; ++i) {
    Checkpoint();
    pieces.push_back(seed ? Permute(i, count, *seed) : i);
  }
  PacedSort(pieces);
  return pieces;
}

std::optional<uint64_t> Source::SeedFor(std::string_view purpose, WindowId id) const {
  if (!shuffle_seed_) return std::nullopt;
  Description out;
  out.Add("purpose", purpose);
  out.Add("shuffle_seed", *shuffle_seed_);
  out.Add("source", name_);
  out.Add("pass", id.pass);
  out.Add("window", id.window);
  return std::move(out).FinishShort();
}

std::string Source::KeyOf(WindowId id) const {
  return SafeFormat("%s %d %d", key_, id.pass, id.window);
}

absl::StatusOr<std::shared_ptr<const Sources>> ListSources(const Storage& storage,
                                                           const MixtureSpec& mixture) {
  auto sources = std::make_shared<Sources>();
  for (const SourceSpec& spec : mixture.sources) {
    absl::StatusOr<std::shared_ptr<const Source>> source = nullptr;
    if (spec.weight > 0) source = Source::List(storage, spec, mixture);
    TF_RETURN_IF_ERROR(WithContext("source " + Quoted(spec.name), source.status()));
    sources->push_back(*std::move(source));
  }
  return sources;
}

std::string SourcesKey(const MixtureSpec& mixture) {
  Description out;
  for (const SourceSpec& spec : mixture.sources) {
    Checkpoint();
    DescribeRows(spec, mixture, out);
    out.Add("rests", spec.weight > 0 ? 0 : 1);
    PacedForEach<64>(spec.files, [&](const std::string& pattern) { out.Add("files", pattern); });
  }
  return std::move(out).Finish();
}

}  // namespace tokenfeed
