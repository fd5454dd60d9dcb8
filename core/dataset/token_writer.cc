#include "core/dataset/token_writer.h"

#include <algorithm>
#include <utility>

#include "core/base/pacing.h"
#include "core/base/status.h"
#include "core/dataset/scan.h"
#include "core/packing/sequence_cutter.h"

namespace tokenfeed {
namespace {

// Records, sequences and lines are numbered in 32 bits.
constexpr uint64_t kMaxCount = INT32_MAX;

struct TokenizedChunk {
  Buffer<StoredRecord> records;  // With lines counted from the chunk's start.
  uint32_t lines = 0;
  // The first bad line, if there is one.
  absl::Status fault;
  uint32_t fault_line = 0;
};

class ChunkTokenizer {
 public:
  ChunkTokenizer(const TokenizeJob& job, CacheDraft& draft)
      : job_(job), draft_(draft), parser_(job.recipe.columns) {}

  absl::StatusOr<TokenizedChunk> Tokenize(Buffer<char>& lines, Syntax syntax) {
    TokenizedChunk chunk;
    texts_.clear();
    bytes_.clear();
    std::fill_n(lines.Room(RecordParser::kPadding), RecordParser::kPadding, ' ');
    const auto parse = [&](uint32_t number, std::string_view line) {
      chunk.records.push_back({.line = number});
      const absl::Status status = parser_.Parse(line, syntax, texts_);
      if (!status.ok()) MarkBad(status, chunk.records.back(), chunk);
    };
    chunk.lines = ForEachRecordLine({lines.data(), lines.size()}, parse);

    InlineExecutor this_thread;
    TF_ASSIGN_OR_RETURN(const auto results,
                        job_.encode(Inputs(), TokenStore::OptionsFor(job_.recipe), this_thread));
    auto result = results.begin();
    for (StoredRecord& record : chunk.records) {
      Checkpoint();
      if (record.is_bad()) continue;
      if (result->ok()) {
        Store(**result, record);
      } else {
        MarkBad(result->status(), record, chunk);
      }
      ++result;
    }
    TF_ASSIGN_OR_RETURN(const uint64_t position, draft_.Append(bytes_));
    for (StoredRecord& record : chunk.records) record.position += position;
    return chunk;
  }

 private:
  std::span<const Input> Inputs() {
    const Columns& columns = job_.recipe.columns;
    inputs_.clear();
    for (size_t i = 0; i < texts_.size(); i += columns.count()) {
      CheckpointNear(i);
      PacedMakeRoom(inputs_);
      if (columns.kind == Columns::Kind::kText) {
        inputs_.emplace_back(texts_[i]);
      } else if (columns.kind == Columns::Kind::kPair) {
        inputs_.emplace_back(TextPair{texts_[i], texts_[i + 1]});
      } else {
        inputs_.emplace_back(
            Segments{{{.text = texts_[i], .exclude_from_loss = true}, {.text = texts_[i + 1]}}});
      }
    }
    return inputs_;
  }

  void Store(const EncodedInput& input, StoredRecord& record) {
    record = {bytes_.size(), input.first.size(), input.second.size(), LastId(input), record.line};
    TokenStore::Serialize(input, job_.recipe, bytes_);
  }

  void MarkBad(const absl::Status& fault, StoredRecord& record, TokenizedChunk& chunk) {
    const std::span<const char> reason(fault.message().data(), fault.message().size());
    record.position = bytes_.size();
    record.first = reason.size();
    record.second = StoredRecord::kBad;
    bytes_.Append(std::as_bytes(reason));
    if (chunk.fault.ok() || record.line < chunk.fault_line) {
      chunk.fault = fault;
      chunk.fault_line = record.line;
    }
  }

  const TokenizeJob& job_;
  CacheDraft& draft_;
  RecordParser parser_;
  StringList texts_;
  std::vector<Input> inputs_;
  Buffer<std::byte> bytes_;
};

// The records of all files. Tokens lie in the order in which threads finished them, and this puts
// them back in the data set's.
class RecordTable {
 public:
  explicit RecordTable(const TokenizeJob& job) : job_(job) {
    PacedResize(files_, job.files.size());
  }

  // Takes a file's next chunk.
  absl::Status Add(size_t index, TokenizedChunk chunk) {
    File& file = files_[index];
    const std::string& path = job_.files[index].path;
    if (!chunk.fault.ok() && !job_.keep_bad_lines) {
      return WithContext(SafeFormat("%s:%d", path, file.lines + chunk.fault_line), chunk.fault);
    }
    for (StoredRecord& record : chunk.records) record.line += file.lines;
    file.lines += chunk.lines;
    file.records += chunk.records.size();
    size_ += chunk.records.size();
    if (std::max(size_, file.lines) > kMaxCount) {
      return InvalidArgument("%s: a data set can have at most %d records, and a file as many lines",
                             path, kMaxCount);
    }
    if (!chunk.records.empty()) file.chunks.push_back(std::move(chunk.records));
    return absl::OkStatus();
  }

  absl::StatusOr<TokenStore::Header> Write(CacheDraft& draft) const {
    std::vector<std::span<const StoredRecord>> chunks;
    PacedForEach<4096>(files_, [&](const File& file) {
      chunks.insert(chunks.end(), file.chunks.begin(), file.chunks.end());
    });
    const auto next_record = [chunk = chunks.begin()]() mutable {
      if (chunk->empty()) ++chunk;
      return std::exchange(*chunk, chunk->subspan(1)).front();
    };
    const auto next_end = [file = files_.begin(), end = uint64_t{0}]() mutable {
      return end += (file++)->records;
    };
    TokenStore::Header header;
    TF_ASSIGN_OR_RETURN(header.records, draft.AppendArray(size_, next_record));
    TF_ASSIGN_OR_RETURN(header.file_ends, draft.AppendArray(files_.size(), next_end));
    return header;
  }

 private:
  struct File {
    std::vector<Buffer<StoredRecord>> chunks;
    uint64_t records = 0;
    uint64_t lines = 0;
  };

  const TokenizeJob& job_;
  std::vector<File> files_;
  uint64_t size_ = 0;
};

}  // namespace

absl::StatusOr<WrittenTokens> WriteTokens(const TokenizeJob& job, CacheDraft& draft,
                                          Executor& executor,
                                          absl::FunctionRef<void(Progress)> report) {
  Progress progress;
  for (const DataFile& file : job.files) progress.bytes_total += file.stamp.size;
  report(progress);

  RecordTable table(job);
  const auto new_worker = [&]() -> ChunkWorker {
    return
        [&, tokenizer = ChunkTokenizer(job, draft)](size_t file, Chunk& chunk) mutable -> InOrder {
          return [&, file, bytes = chunk.bytes_on_disk,
                  done = tokenizer.Tokenize(chunk.lines, job.syntaxes[file])]() mutable {
            progress.bytes_read = std::min(progress.bytes_read + bytes, progress.bytes_total);
            report(progress);
            return done.ok() ? table.Add(file, *std::move(done)) : done.status();
          };
        };
  };
  WrittenTokens written;
  TF_ASSIGN_OR_RETURN(written.digests, Scan(job.root, job.files, new_worker, executor));
  TF_ASSIGN_OR_RETURN(written.header, table.Write(draft));
  return written;
}

}  // namespace tokenfeed
