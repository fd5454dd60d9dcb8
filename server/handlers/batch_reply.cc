#include "server/handlers/batch_reply.h"

#include "server/handlers/row_metrics.h"
#include "tokenfeed/v1/service.pb.h"

namespace tokenfeed::server {

absl::StatusOr<Payload> WriteBatch(int field, const BatchPlan& plan, PlannedBatch batch,
                                   bool filler, const TokenizerMetrics& metrics, const Call& call) {
  const auto write = [&](int layout_field, auto layout) -> absl::StatusOr<Payload> {
    if (!layout.ok()) return layout.status();
    return MessageWriter::Serialize(call.limits, [&](MessageWriter& out) {
      out.Nested(field, [&] {
        out.Integer(v1::Batch::kIndexFieldNumber, batch.index);
        Write(layout_field, *layout, out);
        out.Integer(v1::Batch::kFillerFieldNumber, filler ? 1 : 0);
      });
    });
  };
  if (const auto* packer = std::get_if<Packer>(&plan.layout)) {
    if (!filler) CountPadding(batch.extent, *packer, metrics);
    return write(v1::Batch::kPackedFieldNumber,
                 packer->Write(std::move(batch.rows), call.executor));
  }
  const auto& collator = std::get<Collator>(plan.layout);
  if (!filler) {
    CountWindows(batch.rows.excerpts, collator, metrics);
    CountPadding(batch.extent, collator, metrics);
  }
  return write(v1::Batch::kEncodedFieldNumber,
               collator.Collate(std::move(batch.rows.excerpts), call.executor));
}

}  // namespace tokenfeed::server
