#include "server/handlers/batch_reply.h"

#include "tokenfeed/v1/service.pb.h"

namespace tokenfeed::server {

absl::StatusOr<Payload> WriteBatch(int field, const BatchPlan& plan, PlannedBatch batch,
                                   bool filler, const Call& call) {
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
    return write(v1::Batch::kPackedFieldNumber,
                 packer->Write(std::move(batch.rows), call.executor));
  }
  const auto& collator = std::get<Collator>(plan.layout);
  return write(v1::Batch::kEncodedFieldNumber,
               collator.Collate(std::move(batch.rows.excerpts), call.executor));
}

}  // namespace tokenfeed::server
