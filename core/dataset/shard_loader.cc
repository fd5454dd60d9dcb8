#include "core/dataset/shard_loader.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/base/pacing.h"
#include "core/base/status.h"
#include "core/cache/build_lock.h"
#include "core/dataset/description.h"
#include "core/dataset/shard_writer.h"
#include "core/storage/object_store.h"
#include "core/storage/waiting.h"

namespace tokenfeed {
namespace {

// Some of a request's pieces.
struct Selection {
  std::vector<FilePiece> pieces;
  Buffer<size_t> slots;  // Where each lies among the request's.

  void Add(const FilePiece& piece, size_t slot) {
    PacedMakeRoom(pieces);
    pieces.push_back(piece);
    slots.push_back(slot);
  }
};

class ShardLoader {
 public:
  ShardLoader(const ShardRequest& request, const LoadContext& context)
      : request_(request),
        context_(context),
        fields_(request.recipe.columns),
        recipe_key_(request.recipe.Key()) {
    PacedResize(loaded_, request.pieces.size());
    for (size_t i = 0; i < loaded_.size(); ++i) {
      CheckpointNear(i);
      loaded_[i].piece = request.listing->Piece(request.pieces[i]);
    }
  }

  absl::StatusOr<std::shared_ptr<const TokenStore>> Load() && {
    if (!FindAll()) {
      const BuildLock lock(context_.cache, JobKey(), context_.supervisor);
      FindAll();
      TF_RETURN_IF_ERROR(Persevere([&] {
        TF_RETURN_IF_ERROR(VerifyDoubtful());
        return BuildMissing(lock);
      }));
    }
    return std::make_shared<const TokenStore>(request_.recipe, request_.listing,
                                              std::move(loaded_));
  }

 private:
  // The key leaves out the file's times, so a shard found under it may be out of date. The shard's
  // stamp, or else its content, shows whether it is.
  std::string KeyOf(const FilePiece& piece) const {
    return SafeFormat("%s %d %d %d %d %s", recipe_key_, request_.hash_blocks,
                      piece.file->stamp.size, piece.range.start, piece.range.end, piece.file->path);
  }
  std::string NameOf(const FilePiece& piece) const {
    return CacheFolder::NameFor(KeyOf(piece), CacheFolder::kTokens);
  }

  // The name of an empty cache file whose presence records that `shard` was checked against the
  // data file with this other stamp, and matched.
  static std::string MarkOf(const CacheFile& shard, const FileStamp& stamp) {
    return CacheFolder::NameFor(
        SafeFormat("%d %d %d %d", shard.salt(), stamp.inode, stamp.modified_ns, stamp.changed_ns),
        CacheFolder::kSeen);
  }

  std::string JobKey() const {
    Description out;
    PacedForEach<64>(loaded_, [&](const PieceShard& each) { out.Add("piece", KeyOf(each.piece)); });
    return std::move(out).Finish();
  }

  bool IsSettled(const FilePiece& piece) const {
    return piece.file->stamp.IsSettled(request_.listing->time());
  }

  // Returns whether every piece has its shard now.
  bool FindAll() {
    bool has_all = true;
    doubtful_.clear();
    PacedResize(doubtful_, loaded_.size());
    for (size_t i = 0; i < loaded_.size(); ++i) {
      Checkpoint();
      auto& [piece, shard] = loaded_[i];
      if (shard) continue;
      std::shared_ptr<const CacheFile> found = CacheFile::Find(context_.cache, NameOf(piece));
      const FileStamp& stamp = piece.file->stamp;
      const bool is_right = found && (found->header<ShardHeader>().stamp == stamp ||
                                      CacheFile::Find(context_.cache, MarkOf(*found, stamp)));
      (is_right ? shard : doubtful_[i]) = std::move(found);
      has_all &= is_right;
    }
    return has_all;
  }

  Selection Select(bool doubtful) const {
    Selection selection;
    for (size_t i = 0; i < loaded_.size(); ++i) {
      CheckpointNear(i);
      if (!loaded_[i].shard && (doubtful_[i] != nullptr) == doubtful)
        selection.Add(loaded_[i].piece, i);
    }
    return selection;
  }

  absl::Status Read(const Selection& selection, absl::FunctionRef<BlockProcessor()> new_processor,
                    absl::FunctionRef<absl::Status(size_t)> finish) const {
    if (selection.pieces.empty()) return absl::OkStatus();
    return Scan({context_.storage, selection.pieces, fields_.keys(), new_processor, finish},
                context_.supervisor);
  }

  absl::Status VerifyDoubtful() {
    const Selection selection = Select(/*doubtful=*/true);
    Buffer<PieceContent> contents;
    PacedAppend(contents, selection.pieces.size(), {});
    const auto new_processor = [&]() -> BlockProcessor {
      return [&](size_t i, const RecordBlock& block) -> InOrder {
        return [&, i, more = ShardBlock::Survey(block, request_.hash_blocks).content] {
          contents[i].Append(more);
          return absl::OkStatus();
        };
      };
    };
    return Read(selection, new_processor, [&](size_t i) {
      std::shared_ptr<const CacheFile> shard = std::move(doubtful_[selection.slots[i]]);
      if (shard->header<ShardHeader>().content != contents[i]) return absl::OkStatus();
      const FilePiece& piece = selection.pieces[i];
      if (IsSettled(piece)) CacheDraft(context_.cache).Commit(MarkOf(*shard, piece.file->stamp), 0);
      loaded_[selection.slots[i]].shard = std::move(shard);
      return absl::OkStatus();
    });
  }

  // The state of one pass over the missing pieces.
  struct Build {
    const Selection selection;
    const BuildLock& lock;
    absl::Mutex mutex;  // For making the writers.
    std::vector<std::unique_ptr<ShardWriter>> writers;
    // Only the InOrder callbacks, which run one at a time, change these during the scan.
    Progress progress;
    std::optional<std::pair<size_t, BadRecord>> earliest_bad;
  };

  absl::Status BuildMissing(const BuildLock& lock) {
    Build build{Select(/*doubtful=*/false), lock};
    const Selection& selection = build.selection;
    if (selection.pieces.empty()) return absl::OkStatus();
    PacedResize(build.writers, selection.pieces.size());
    PacedForEach(loaded_, [&](const PieceShard& each) {
      build.progress.bytes_total += each.piece.stored_bytes();
      if (each.shard) build.progress.bytes_read += each.piece.stored_bytes();
    });
    Advance(build, 0);

    const auto new_processor = [&]() -> BlockProcessor {
      return [&, tokenizer = BlockTokenizer(request_.recipe, fields_, context_.encoders)](
                 size_t i, const RecordBlock& block) mutable -> InOrder {
        ShardBlock done = ShardBlock::Survey(block, request_.hash_blocks);
        const absl::Status status =
            tokenizer.Tokenize(block.records, WriterOf(build, i).draft(), done);
        return [&, i, status, bytes = block.stored_bytes, done = std::move(done)]() mutable {
          Advance(build, bytes);
          return status.ok() ? Add(build, i, std::move(done)) : status;
        };
      };
    };
    absl::Status status = Read(selection, new_processor, [&](size_t i) {
      const FilePiece& piece = selection.pieces[i];
      const std::unique_ptr<ShardWriter> writer = std::move(build.writers[i]);
      loaded_[selection.slots[i]].shard =
          writer->Commit(NameOf(piece), IsSettled(piece) ? piece.file->stamp : FileStamp());
      return absl::OkStatus();
    });
    if (status.ok()) Advance(build, build.progress.bytes_total);
    if (!build.earliest_bad || status != build.earliest_bad->second.fault) return status;
    // The pieces before it are finished, and so its line is known.
    const auto& [i, bad] = *build.earliest_bad;
    const int64_t lines = LinesBefore(std::span(loaded_).first(selection.slots[i] + 1));
    return WithContext(DescribePlace(selection.pieces[i].file->path, bad.place, lines), status);
  }

  ShardWriter& WriterOf(Build& build, size_t i) const {
    const BlockingLock lock(build.mutex);
    if (!build.writers[i]) build.writers[i] = std::make_unique<ShardWriter>(context_.cache);
    return *build.writers[i];
  }

  void Advance(Build& build, uint64_t bytes) const {
    Progress& progress = build.progress;
    progress.bytes_read += std::min(bytes, progress.bytes_total - progress.bytes_read);
    context_.supervisor.Report(progress);
    build.lock.Publish(progress);
  }

  absl::Status Add(Build& build, size_t i, ShardBlock block) const {
    ShardWriter& writer = *build.writers[i];
    const PieceContent& before = writer.content();
    if (std::max(before.records + block.content.records, before.lines + block.content.lines) >
        INT32_MAX) {
      return InvalidArgument("%s: an archive can have at most %d records or lines",
                             build.selection.pieces[i].file->path, INT32_MAX);
    }
    if (block.first_bad && !request_.keep_bad_records) {
      block.first_bad->place.line += before.lines;
      // Once a piece has failed, only earlier ones go on.
      build.earliest_bad.emplace(i, *block.first_bad);
      return block.first_bad->fault;
    }
    writer.Add(std::move(block));
    return absl::OkStatus();
  }

  const ShardRequest& request_;
  const LoadContext& context_;
  const RecordFields fields_;
  const std::string recipe_key_;
  std::vector<PieceShard> loaded_;
  // For each piece, any shard that has its name but another stamp.
  std::vector<std::shared_ptr<const CacheFile>> doubtful_;
};

}  // namespace

absl::Status WithShards(
    const ShardRequest& request, const LoadContext& context,
    absl::FunctionRef<absl::Status(const std::shared_ptr<const TokenStore>&)> use) {
  // A cache that is damaged as fast as it is built will not get better.
  constexpr int kMostTries = 4;
  for (int tries = 1;; ++tries) {
    TF_ASSIGN_OR_RETURN(const auto tokens, ShardLoader(request, context).Load());
    absl::Status status = use(tokens);
    if (!absl::IsDataLoss(status) || tries == kMostTries) return status;
    if (tries > 1) tokens->FindDamage();
  }
}

}  // namespace tokenfeed
