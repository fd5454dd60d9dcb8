#include "core/records/scan.h"

#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/synchronization/mutex.h"

#include "core/base/status.h"
#include "core/records/json_record.h"
#include "core/storage/waiting.h"

namespace tokenfeed {
namespace {

struct Outcome {
  InOrder rest;
  bool last = true;
};

// A piece that is being read, or whose blocks are still being processed.
struct ActivePiece {
  size_t piece = 0;
  // These belong to the thread that claimed the piece.
  std::unique_ptr<InputFile> file;
  std::unique_ptr<PieceReader> reader;
  uint64_t blocks_read = 0;
  // These are guarded by the scanner's mutex.
  std::map<uint64_t, Outcome> early;
  uint64_t blocks_done = 0;
};

// What a thread works with, kept so that its buffers are used again.
struct BlockWorkspace {
  RecordBlock block;
  JsonRecordParser parser;
  BlockProcessor processor;
};

// One thread at a time reads from a piece. Having read a block, it releases the piece to other
// threads before it processes that block. A thread that finds every open piece taken opens the
// next, so several compressed files are unpacked in parallel.
class Scanner {
 public:
  explicit Scanner(const ScanJob& job) : job_(job), end_piece_(job.pieces.size()) {}

  absl::Status Run(Executor& executor) {
    constexpr size_t kStepsAtOnce = 1024;
    while (true) {
      TF_RETURN_IF_ERROR(executor.ForEach(kStepsAtOnce, [&](size_t /*step*/) {
        absl::Cleanup if_it_throws = [this] { GiveUp(); };
        Step();
        std::move(if_it_throws).Cancel();
      }));
      const BlockingLock lock(mutex_);
      if (!HasWork()) return error_;
    }
  }

 private:
  bool HasIdlePiece() const ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
    return !idle_.empty() && idle_.begin()->first < end_piece_;
  }
  bool HasWork() const ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
    return HasIdlePiece() || next_piece_ < end_piece_;
  }
  bool NeedNotWait() const ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
    return HasWork() || reading_ == 0 || end_piece_ == 0;
  }

  // A block was lost, so no piece can be finished. A status with no message allocates nothing.
  void GiveUp() {
    const BlockingLock lock(mutex_);
    end_piece_ = 0;
    error_ = absl::CancelledError();
  }

  void Step() {
    Checkpoint();
    std::unique_ptr<BlockWorkspace> workspace;
    const std::shared_ptr<ActivePiece> active = Claim(workspace);
    if (!active) return;
    if (!workspace)
      workspace = std::make_unique<BlockWorkspace>(RecordBlock(), JsonRecordParser(job_.keys),
                                                   job_.new_processor());
    RecordBlock& block = workspace->block;
    const uint64_t number = active->blocks_read++;
    const absl::Status status = Read(*active, block);
    Outcome outcome{.last = !status.ok() || block.is_last};
    PassOn(active, outcome.last);

    Checkpoint();
    if (status.ok()) {
      ParseBlock(job_.pieces[active->piece].format.syntax, workspace->parser, block);
      outcome.rest = workspace->processor(active->piece, block);
    } else {
      outcome.rest = [status] { return absl::Status(status); };
    }
    // A workspace that has grown for a very long record is freed, which takes the kernel a while.
    if (block.lines.capacity() + block.records.bytes() > 32 * RecordBlock::kBlockBytes)
      Blocking([&] { workspace.reset(); });
    if (!Settle(*active, number, std::move(outcome), std::move(workspace))) return;

    Checkpoint();
    absl::Status finished = job_.finish(active->piece);
    const BlockingLock lock(mutex_);
    Note(active->piece, std::move(finished));
  }

  // Takes a piece to read from. Returns null if none comes free within 2 ms, rather than keep a
  // thread that may have other calls to serve.
  std::shared_ptr<ActivePiece> Claim(std::unique_ptr<BlockWorkspace>& workspace) {
    const BlockingLock lock(mutex_);
    if (!NeedNotWait()) {
      const BlockingCall waiting;
      mutex_.AwaitWithTimeout(absl::Condition(this, &Scanner::NeedNotWait), absl::Milliseconds(2));
    }
    if (!HasWork()) return nullptr;
    if (!workspaces_.empty()) {
      workspace = std::move(workspaces_.back());
      workspaces_.pop_back();
    }
    ++reading_;
    if (HasIdlePiece()) return std::move(idle_.extract(idle_.begin()).mapped());
    auto active = std::make_shared<ActivePiece>();
    active->piece = next_piece_++;
    return active;
  }

  absl::Status Read(ActivePiece& active, RecordBlock& block) const {
    const FilePiece& piece = job_.pieces[active.piece];
    absl::Status status;
    if (!active.reader) {
      TF_ASSIGN_OR_RETURN(active.file, job_.storage.Open(*piece.file));
      auto reader = PieceReader::Open(*active.file, piece.file->stamp.size, piece.format,
                                      piece.range, job_.keys);
      status = reader.status();
      if (reader.ok()) active.reader = *std::move(reader);
    }
    if (status.ok()) status = active.reader->Read(block);
    // If the file has changed, report that instead, as it is the likely cause of any other error.
    if (!status.ok() || block.is_last) TF_RETURN_IF_ERROR(active.file->CheckUnchanged());
    return WithContext(piece.file->path, status);
  }

  void PassOn(const std::shared_ptr<ActivePiece>& active, bool ended) {
    if (ended) {
      active->reader.reset();
      active->file.reset();
    }
    const BlockingLock lock(mutex_);
    --reading_;
    if (!ended) idle_.emplace(active->piece, active);
  }

  // Returns whether the piece is now whole.
  bool Settle(ActivePiece& active, uint64_t number, Outcome outcome,
              std::unique_ptr<BlockWorkspace> workspace) {
    const BlockingLock lock(mutex_);
    if (workspace) workspaces_.push_back(std::move(workspace));
    active.early.emplace(number, std::move(outcome));
    while (active.piece < end_piece_) {
      const auto node = active.early.extract(active.blocks_done);
      if (node.empty()) break;
      ++active.blocks_done;
      Note(active.piece, node.mapped().rest());
      if (node.mapped().last) return active.piece < end_piece_;
    }
    return false;
  }

  void Note(size_t piece, absl::Status status) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (status.ok() || piece >= end_piece_) return;
    error_ = std::move(status);
    end_piece_ = piece;
  }

  const ScanJob& job_;
  absl::Mutex mutex_;
  std::map<size_t, std::shared_ptr<ActivePiece>> idle_ ABSL_GUARDED_BY(mutex_);  // By piece.
  std::vector<std::unique_ptr<BlockWorkspace>> workspaces_ ABSL_GUARDED_BY(mutex_);
  size_t reading_ ABSL_GUARDED_BY(mutex_) = 0;
  size_t next_piece_ ABSL_GUARDED_BY(mutex_) = 0;
  size_t end_piece_ ABSL_GUARDED_BY(mutex_);  // Pieces from the first that failed are given up.
  absl::Status error_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

absl::Status Scan(const ScanJob& job, Executor& executor) { return Scanner(job).Run(executor); }

}  // namespace tokenfeed
