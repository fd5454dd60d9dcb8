#include "core/dataset/shard_writer.h"

#include <algorithm>
#include <utility>

#include "core/base/sha256.h"
#include "core/cache/hash64.h"
#include "core/dataset/combine.h"

namespace tokenfeed {

ShardBlock ShardBlock::Survey(const RecordBlock& block, bool hash_blocks) {
  ShardBlock survey;
  if (hash_blocks && block.has_lines) {
    std::ranges::copy(Sha256Of({block.raw.data(), block.raw.size()}),
                      survey.digest.emplace().begin());
  }
  survey.content = PieceContent::Of(block, survey.digest ? &*survey.digest : nullptr);
  return survey;
}

absl::Status BlockTokenizer::Tokenize(const Records& records, CacheDraft& draft, ShardBlock& out) {
  TF_ASSIGN_OR_RETURN(const std::span<const EncodedRecord> encoded, encoder_.Encode(records));
  bytes_.clear();
  out.inputs.Room(encoded.size() * parts_);
  for (size_t i = 0; i < encoded.size(); ++i) {
    Checkpoint();
    Store(records.place(i), encoded[i], out);
  }
  const uint64_t position = draft.Append(bytes_);
  for (StoredInput& input : out.inputs) input.position += position;
  return absl::OkStatus();
}

void BlockTokenizer::Store(RecordPlace place, const EncodedRecord& record, ShardBlock& out) {
  const bool is_bad = !record.fault.ok();
  const std::string_view note =
      is_bad ? std::string_view(record.fault.message().data(), record.fault.message().size())
             : record.extras;
  StoredInput stored{bytes_.size(), place.position, place.line, static_cast<uint32_t>(note.size())};
  PacedAppend(bytes_, std::as_bytes(std::span(note)));
  if (is_bad || record.held_out) {
    if (is_bad && !out.first_bad) out.first_bad = {place, record.fault};
    stored.flags = is_bad ? StoredInput::kBad : StoredInput::kHeldOut;
    out.inputs.Append(parts_, stored);
    return;
  }
  // Users' saved checkpoints depend on `ids_sum`, so this hash must never change.
  uint64_t hash = place.position;
  for (const EncodedInput& input : record.inputs) {
    codec_.Write(input, stored, bytes_);
    out.inputs.push_back(stored);
    const auto ids =
        std::span(input.columns->ids).subspan(input.first.start, stored.first + stored.second);
    hash = Combine(hash, Hash64(std::as_bytes(ids)));
    stored = {.position = bytes_.size()};
  }
  out.ids_sum += hash;
}

void ShardWriter::Add(ShardBlock block) {
  for (StoredInput& input : block.inputs) input.line += header_.content.lines;
  header_.content.Append(block.content);
  header_.ids_sum += block.ids_sum;
  header_.inputs.size += block.inputs.size();
  if (block.digest) blocks_.push_back(*block.digest);
  if (!block.inputs.empty()) inputs_.push_back(std::move(block.inputs));
}

std::shared_ptr<const CacheFile> ShardWriter::Commit(const std::string& name,
                                                     const FileStamp& stamp) {
  const auto next_input = [block = inputs_.begin(), next = size_t{0}]() mutable {
    if (next == block->size()) {
      ++block;
      next = 0;
    }
    return (*block)[next++];
  };
  header_.stamp = stamp;
  header_.inputs = draft_.AppendArray(header_.inputs.size, next_input);
  header_.blocks = {draft_.Append(std::as_bytes(std::span(blocks_))), blocks_.size()};
  return draft_.Commit(name, header_);
}

}  // namespace tokenfeed
