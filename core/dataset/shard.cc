#include "core/dataset/shard.h"

#include <algorithm>
#include <cstring>

#include "core/base/pacing.h"
#include "core/base/status.h"
#include "core/cache/hash64.h"
#include "core/collation/excerpt.h"
#include "core/dataset/combine.h"

namespace tokenfeed {

// `values_sum` goes into the fingerprints of tables and JSON arrays, so it must never change.
PieceContent PieceContent::Of(const RecordBlock& block, const BlockDigest* digest) {
  const Records& records = block.records;
  PieceContent content{
      .records = records.size(),
      .lines = block.line_count,
      .blocks_hash = digest != nullptr ? Hash64(std::as_bytes(std::span(*digest))) : 0,
      .has_lines = block.has_lines ? 1U : 0U,
      .used_nesting = records.used_nesting() ? 1U : 0U};
  for (size_t record = 0; record < records.size(); ++record) {
    Checkpoint();
    uint64_t hash = Combine(0, records.place(record).position);
    for (size_t key = 0; key < records.value_count(record); ++key) {
      const auto [kind, bytes] = records.value(record, key);
      hash = Combine(Combine(hash, static_cast<uint8_t>(kind)), Hash64(bytes));
    }
    content.values_sum += hash;
  }
  return content;
}

void PieceContent::Append(const PieceContent& next) {
  records += next.records;
  lines += next.lines;
  values_sum += next.values_sum;
  if (next.blocks_hash != 0) blocks_hash = Combine(blocks_hash, next.blocks_hash);
  has_lines |= next.has_lines;
  used_nesting |= next.used_nesting;
}

InputCodec::InputCodec(const Recipe& recipe)
    : options_(recipe.StoredOptions()),
      has_narrow_ids_(recipe.tokenizer->info().id_limit <= 1 << 16) {
  using enum Column::Kind;
  for (const Column& column : recipe.columns.parts) {
    const bool is_bare = column.kind == kChat || column.kind == kTokenIds;
    const TokenFrame& frame =
        is_bare ? TokenFrame::Bare()
                : recipe.tokenizer->FrameFor(column.kind == kPair, options_.add_special_tokens);
    blanks_.push_back({.form = &frame, .sealed = column.kind == kChat});
  }
}

void InputCodec::Write(const EncodedInput& input, StoredInput& stored,
                       Buffer<std::byte>& out) const {
  const Outline outline = Outline::Of(input);
  stored.first = input.first.size();
  stored.second = input.second.size();
  stored.last_id = outline.last_id;
  stored.labelled = {outline.labelled.start - input.first.start,
                     outline.labelled.end - input.first.start};
  if (input.first_part_excluded) stored.flags |= StoredInput::kFirstPartExcluded;
  if (input.last_part_excluded) stored.flags |= StoredInput::kLastPartExcluded;
  if (input.any_part_excluded) stored.flags |= StoredInput::kAnyPartExcluded;

  // A pair's second text follows its first.
  const size_t count = input.first.size() + input.second.size();
  const auto tokens = [&](auto column) {
    return std::span(input.columns->Filled(column)).subspan(input.first.start, count);
  };
  const std::span<const TokenId> ids = tokens(&TokenColumns::ids);
  if (has_narrow_ids_) {
    std::byte* narrow = out.Extend(count * sizeof(uint16_t));
    ForEachPart(count, [=](size_t first, size_t end) {
      for (size_t i = first; i < end; ++i) {
        const auto id = static_cast<uint16_t>(ids[i]);
        std::memcpy(narrow + i * sizeof(id), &id, sizeof(id));
      }
    });
  } else {
    PacedAppend(out, std::as_bytes(ids));
  }
  TokenColumns::ForEachExtra(options_, [&](auto column, bool wanted) {
    if (wanted) PacedAppend(out, std::as_bytes(tokens(column)));
  });
}

Outline InputCodec::OutlineOf(const StoredInput& stored, size_t part) const {
  Outline outline{blanks_[part], stored.last_id, stored.labelled};
  EncodedInput& input = outline.input;
  input.first = {0, stored.first};
  input.second = {stored.first, stored.first + stored.second};
  input.first_part_excluded = stored.is(StoredInput::kFirstPartExcluded);
  input.last_part_excluded = stored.is(StoredInput::kLastPartExcluded);
  input.any_part_excluded = stored.is(StoredInput::kAnyPartExcluded);
  return outline;
}

absl::Status InputCodec::Load(const CacheFile& shard, const StoredInput& stored,
                              const std::shared_ptr<TokenColumns>& columns,
                              Excerpt& excerpt) const {
  absl::Status status;
  Relocate(excerpt, columns, [&](const TokenRun& run) {
    const auto start = static_cast<uint32_t>(columns->ids.size());
    status.Update(LoadRun(shard, stored, run.tokens, *columns));
    return Span{start, start + run.tokens.size()};
  });
  return status;
}

absl::Status InputCodec::LoadRun(const CacheFile& shard, const StoredInput& stored, Span tokens,
                                 TokenColumns& columns) const {
  const uint64_t count = uint64_t{stored.first} + stored.second;
  uint64_t position = stored.position + stored.note_bytes;
  absl::Status status;
  const auto load = [&]<typename T>(Buffer<T> TokenColumns::* column, bool wanted) {
    if (!wanted) return;
    status.Update(shard.Append({position, count}, tokens.start, tokens.size(), columns.*column));
    position += count * sizeof(T);
  };
  if (has_narrow_ids_) {
    constexpr uint32_t kAtOnce = 8192;
    std::array<uint16_t, kAtOnce> buffer;
    for (uint32_t next = tokens.start; next < tokens.end; next += kAtOnce) {
      const auto ids = std::span(buffer).first(std::min(kAtOnce, tokens.end - next));
      TF_RETURN_IF_ERROR(
          shard.Read(position + next * sizeof(uint16_t), std::as_writable_bytes(ids)));
      std::ranges::copy(ids, columns.ids.Extend(ids.size()));
    }
    position += count * sizeof(uint16_t);
  } else {
    load(&TokenColumns::ids, true);
  }
  TokenColumns::ForEachExtra(options_, load);
  return status;
}

}  // namespace tokenfeed
