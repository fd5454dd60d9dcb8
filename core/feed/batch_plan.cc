#include "core/feed/batch_plan.h"

namespace tokenfeed {

FieldSet BatchPlan::fields() const {
  return std::visit([](const auto& kind) { return kind.fields(); }, layout);
}

uint64_t BatchPlan::Bytes(const Extent& batch) const {
  return std::visit([&](const auto& kind) { return kind.Bytes(batch); }, layout);
}

bool BatchPlan::HasRoom(const Extent& batch, const Extent& row) const {
  if (batch.rows == 0) return true;
  if (batch.rows >= batch_size) return false;
  const auto positions = [&](const auto& kind) { return kind.Positions(batch + row); };
  return max_batch_tokens == 0 || std::visit(positions, layout) <= max_batch_tokens;
}

}  // namespace tokenfeed
