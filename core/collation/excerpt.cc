#include "core/collation/excerpt.h"

#include <memory>
#include <utility>

#include "core/base/pacing.h"
#include "core/base/status.h"

namespace tokenfeed {
namespace {

int64_t ValueOfSpecial(Field field, const EncodedInput& input, const TokenRun& run) {
  if (field == Field::kIds) return run.item.id;
  if (field == Field::kTypeIds) return run.item.type_id;
  if (field == Field::kLabels) return HasLabel(input, run) ? int64_t{run.item.id} : kNoLabel;
  return TraitsOf(field).special;
}

void WriteText(Field field, const EncodedInput& input, const TokenRun& run, TensorCursor& out) {
  const TokenColumns& columns = *input.columns;
  switch (field) {
    case Field::kIds:
      out.Copy(run.In(columns.ids));
      break;
    case Field::kTypeIds:
      out.Fill(run.tokens.size(), run.item.type_id);
      break;
    case Field::kAttentionMask:
      out.Fill(run.tokens.size(), 1);
      break;
    case Field::kOffsets:
      out.Copy(
          run.In(run.opens_text ? columns.Filled(&TokenColumns::opening_offsets) : columns.offsets)
              .first(1));
      out.Copy(run.In(columns.offsets).subspan(1));
      break;
    case Field::kWordIds:
      out.Copy(run.In(columns.word_ids));
      break;
    case Field::kSequenceIds:
      out.Fill(run.tokens.size(), run.item.kind == FrameItem::Kind::kSecond ? 1 : 0);
      break;
    case Field::kLabels:
      if (!input.any_part_excluded) {
        out.Copy(run.In(columns.ids));
        return;
      }
      out.CopyLabels(run.In(columns.ids), run.In(columns.loss_mask).data());
      break;
    default:
      out.Fill(run.tokens.size(), 0);
  }
}

// Returns where the run's tokens now lie in `to`.
Span CopyRun(const TokenRun& run, const TokenColumns& from, TokenColumns& to) {
  const auto start = static_cast<uint32_t>(to.ids.size());
  PacedAppend(to.ids, run.In(from.ids));
  TokenColumns::ForEachExtra({}, [&](auto column, bool /*wanted*/) {
    if (!from.Filled(column).empty()) PacedAppend(to.*column, run.In(from.Filled(column)));
  });
  if (!from.tokens.empty()) {
    for (uint32_t i = run.tokens.start; i < run.tokens.end; ++i) {
      CheckpointNear(i);
      to.tokens.push_back(from.tokens[i]);
    }
  }
  return {start, start + run.tokens.size()};
}

}  // namespace

absl::Status AtInput(uint64_t index, const absl::Status& status) {
  return WithContext(SafeFormat("input %d", index), status);
}

void WriteField(Field field, const EncodedInput& input, Span range, TensorCursor& out) {
  ForEachRun(input, range, [&](const TokenRun& run) {
    if (run.is_special()) {
      out.Fill(ValuesPerToken(field), ValueOfSpecial(field, input, run));
    } else {
      WriteText(field, input, run, out);
    }
  });
}

uint32_t CountLabels(const EncodedInput& input, Span range) {
  uint32_t count = 0;
  ForEachRun(input, range, [&](const TokenRun& run) {
    if (run.is_special()) {
      count += HasLabel(input, run) ? 1 : 0;
    } else if (input.any_part_excluded) {
      PacedForEach(run.In(input.columns->loss_mask), [&](uint8_t label) { count += label; });
    } else {
      count += run.tokens.size();
    }
  });
  return count;
}

void Relocate(Excerpt& excerpt, std::shared_ptr<const TokenColumns> columns,
              absl::FunctionRef<Span(const TokenRun&)> copy) {
  EncodedInput& source = excerpt.source;
  const EncodedInput old = source;
  source.columns = std::move(columns);
  source.first = source.second = {};
  ForEachRun(old, excerpt.range, [&](const TokenRun& run) {
    if (run.is_special()) return;
    (run.item.kind == FrameItem::Kind::kFirst ? source.first : source.second) = copy(run);
  });
  // Of what came before the range, only the frame's tokens remain.
  uint32_t start = 0;
  ForEachRun(old, {0, excerpt.range.start},
             [&](const TokenRun& run) { start += run.is_special() ? 1 : 0; });
  excerpt.range = {start, start + excerpt.length()};
}

void Detach(std::span<Excerpt* const> excerpts) {
  const auto columns = std::make_shared<TokenColumns>();
  for (Excerpt* excerpt : excerpts) {
    Checkpoint();
    const std::shared_ptr<const TokenColumns> old = excerpt->source.columns;
    Relocate(*excerpt, columns, [&](const TokenRun& run) { return CopyRun(run, *old, *columns); });
  }
}

}  // namespace tokenfeed
