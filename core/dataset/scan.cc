#include "core/dataset/scan.h"

#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/cleanup/cleanup.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"

#include "core/base/pacing.h"
#include "core/base/sha256.h"
#include "core/base/status.h"
#include "core/dataset/waiting.h"

namespace tokenfeed {
namespace {

struct Outcome {
  InOrder rest;
  std::string digest;
  bool last = true;
};

struct Source {
  size_t file = 0;
  // These belong to the thread that claimed the source.
  std::optional<ChunkReader> reader;
  uint64_t chunks_read = 0;
  // These are guarded by the scanner's mutex.
  std::map<uint64_t, Outcome> early;
  uint64_t chunks_done = 0;
  Sha256 digest;
};

// What a thread works with, kept so that its buffers are used again.
struct Desk {
  Chunk chunk;
  ChunkWorker worker;
};

// A file is read by one thread at a time, which passes it on before it works on its chunk. A thread
// that finds every open file taken opens the next, so archives are unpacked side by side.
class Scanner {
 public:
  Scanner(const DataRoot& root, std::span<const DataFile> files,
          absl::FunctionRef<ChunkWorker()> new_worker)
      : root_(root), files_(files), new_worker_(new_worker), end_file_(files.size()) {
    PacedResize(digests_, files.size());
  }

  absl::StatusOr<std::vector<std::string>> Run(Executor& executor) {
    constexpr size_t kStepsAtOnce = 1024;
    while (true) {
      TF_RETURN_IF_ERROR(executor.ForEach(kStepsAtOnce, [&](size_t /*step*/) {
        absl::Cleanup if_it_throws = [this] { GiveUp(); };
        Step();
        std::move(if_it_throws).Cancel();
      }));
      const BlockingLock lock(mutex_);
      if (HasWork()) continue;
      TF_RETURN_IF_ERROR(error_);
      return std::move(digests_);
    }
  }

 private:
  bool HasIdleSource() const ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
    return !idle_.empty() && idle_.begin()->first < end_file_;
  }
  bool HasWork() const ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
    return HasIdleSource() || next_file_ < end_file_;
  }
  bool NeedNotWait() const ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
    return HasWork() || reading_ == 0 || end_file_ == 0;
  }

  // A chunk was lost, so no file can be finished. A status with no message allocates nothing.
  void GiveUp() {
    const BlockingLock lock(mutex_);
    end_file_ = 0;
    error_ = absl::CancelledError();
  }

  void Step() {
    Checkpoint();
    Desk desk;
    const std::shared_ptr<Source> source = Claim(desk);
    if (!source) return;
    const uint64_t number = source->chunks_read++;
    const absl::Status status = Read(*source, desk.chunk);
    Outcome outcome{.last = !status.ok() || desk.chunk.is_last()};
    PassOn(source, outcome.last);
    Checkpoint();

    if (status.ok()) {
      outcome.digest = Sha256Of({desk.chunk.block.data(), desk.chunk.block.size()});
      outcome.rest = desk.worker(source->file, desk.chunk);
    } else {
      outcome.rest = [status] { return absl::Status(status); };
    }
    // A desk that has grown for a very long line is freed, which takes the kernel a while.
    const bool keeps_desk = desk.chunk.lines.capacity() <= 32 * Chunk::kBlockBytes;
    if (!keeps_desk) Blocking([&] { desk = {}; });
    const BlockingLock lock(mutex_);
    if (keeps_desk) desks_.push_back(std::move(desk));
    source->early.emplace(number, std::move(outcome));
    Settle(*source);
  }

  // Null if no file can be had soon: the thread may have other calls to serve.
  std::shared_ptr<Source> Claim(Desk& desk) {
    const BlockingLock lock(mutex_);
    if (!NeedNotWait()) {
      const BlockingCall waiting;
      mutex_.AwaitWithTimeout(absl::Condition(this, &Scanner::NeedNotWait), absl::Milliseconds(2));
    }
    if (!HasWork()) return nullptr;
    if (desks_.empty()) desks_.push_back({.worker = new_worker_()});
    desk = std::move(desks_.back());
    desks_.pop_back();
    ++reading_;
    if (HasIdleSource()) return std::move(idle_.extract(idle_.begin()).mapped());
    auto source = std::make_shared<Source>();
    source->file = next_file_++;
    return source;
  }

  absl::Status Read(Source& source, Chunk& chunk) const {
    const DataFile& file = files_[source.file];
    if (!source.reader) {
      TF_ASSIGN_OR_RETURN(const FileFormat format, FileFormat::Of(file.path));
      TF_ASSIGN_OR_RETURN(Descriptor descriptor, root_.OpenFile(file));
      source.reader.emplace(std::move(descriptor), format.compression);
    }
    return WithContext(file.path, source.reader->Read(chunk));
  }

  void PassOn(const std::shared_ptr<Source>& source, bool ended) {
    if (ended) source->reader.reset();
    const BlockingLock lock(mutex_);
    --reading_;
    if (!ended) idle_.emplace(source->file, source);
  }

  void Settle(Source& source) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    while (source.file < end_file_) {
      const auto node = source.early.extract(source.chunks_done);
      if (node.empty()) return;
      ++source.chunks_done;
      Outcome& outcome = node.mapped();
      source.digest.Add(outcome.digest);
      if (outcome.last) digests_[source.file] = std::move(source.digest).Finish();
      if (absl::Status status = outcome.rest(); !status.ok()) {
        error_ = std::move(status);
        end_file_ = source.file;
      }
    }
  }

  const DataRoot& root_;
  std::span<const DataFile> files_;
  absl::FunctionRef<ChunkWorker()> new_worker_;

  absl::Mutex mutex_;
  std::map<size_t, std::shared_ptr<Source>> idle_ ABSL_GUARDED_BY(mutex_);  // By file.
  std::vector<Desk> desks_ ABSL_GUARDED_BY(mutex_);
  size_t reading_ ABSL_GUARDED_BY(mutex_) = 0;
  size_t next_file_ ABSL_GUARDED_BY(mutex_) = 0;
  size_t end_file_ ABSL_GUARDED_BY(mutex_);  // Files from the first that failed are given up.
  absl::Status error_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::string> digests_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

absl::StatusOr<std::vector<std::string>> Scan(const DataRoot& root, std::span<const DataFile> files,
                                              absl::FunctionRef<ChunkWorker()> new_worker,
                                              Executor& executor) {
  auto digests = Scanner(root, files, new_worker).Run(executor);
  // A file that is still being written explains any error in it.
  TF_RETURN_IF_ERROR(root.CheckUnchanged(files));
  return digests;
}

absl::StatusOr<std::vector<std::string>> Scan(const DataRoot& root, std::span<const DataFile> files,
                                              Executor& executor) {
  const auto idler = [](size_t /*file*/, Chunk& /*chunk*/) -> InOrder { return absl::OkStatus; };
  return Scan(root, files, [&]() -> ChunkWorker { return idler; }, executor);
}

}  // namespace tokenfeed
