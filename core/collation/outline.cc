#include "core/collation/outline.h"

#include <algorithm>

#include "core/base/work_context.h"
#include "core/collation/excerpt.h"

namespace tokenfeed {

Outline Outline::Of(const EncodedInput& input) {
  const uint32_t start = input.first.start;
  Outline outline{.input = input,
                  .labelled = {start, start + input.first.size() + input.second.size()}};
  const uint32_t length = input.length();
  ForEachRun(input, {std::max(length, 1U) - 1, length}, [&](const TokenRun& run) {
    outline.last_id = run.is_special() ? run.item.id : run.In(input.columns->ids).back();
  });
  if (!input.any_part_excluded || !input.columns || input.columns->loss_mask.empty())
    return outline;
  const Buffer<uint8_t>& mask = input.columns->loss_mask;
  Span& labelled = outline.labelled;
  while (!labelled.empty() && mask[labelled.start] == 0) CheckpointAt(++labelled.start);
  while (!labelled.empty() && mask[labelled.end - 1] == 0) CheckpointAt(--labelled.end);
  return outline;
}

EncodedInput Outline::EndingIn(std::optional<TokenId> eos_id) const {
  EncodedInput ended = input;
  if (!input.sealed && input.length() > 0 && last_id != eos_id) ended.appended_id = eos_id;
  return ended;
}

bool Outline::HasLabelIn(const EncodedInput& part, Span range) const {
  bool found = false;
  ForEachRun(part, range, [&](const TokenRun& run) {
    if (run.is_special()) {
      found |= HasLabel(part, run);
    } else {
      found |= std::max(run.tokens.start, labelled.start) < std::min(run.tokens.end, labelled.end);
    }
  });
  return found;
}

}  // namespace tokenfeed
