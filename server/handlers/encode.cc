// The unary operations that go from text to tokens, and ListTokenizers.

#include <utility>
#include <vector>

#include "core/base/work_context.h"
#include "server/handlers/operations.h"
#include "server/handlers/row_metrics.h"
#include "server/handlers/tokenize.h"
#include "server/messages/encoding_writer.h"

namespace tokenfeed::server {

Answer<TokenizerList> ListTokenizers(const v1::ListTokenizersRequest& /*request*/,
                                     const Call& call) {
  TokenizerList list;
  for (const ServedTokenizer& served : call.catalog.tokenizers()) {
    list.entries.push_back({served.name(), &served.info(), &served.chat_format()});
  }
  return Planned<TokenizerList>::Ready(std::move(list));
}

Answer<TokenList> ListTokens(const v1::ListTokensRequest& request, const Call& call) {
  TF_ASSIGN_OR_RETURN(const auto* served, call.catalog.Find(request.tokenizer()));
  return Planned<TokenList>::Ready({&served->tokenizer()});
}

Answer<TokenCounts> CountTokens(const WithInputs<v1::CountTokensRequest>& request,
                                const Call& call) {
  TF_ASSIGN_OR_RETURN(ServedTokenizer* const served,
                      call.catalog.Find(request.message.tokenizer()));
  TF_ASSIGN_OR_RETURN(const FieldSet fields, ReadCountFields(request.message.options()));
  TF_ASSIGN_OR_RETURN(const auto inputs, Tokenize(request, *served, fields, call));
  std::vector<uint32_t> counts;
  counts.reserve(inputs.size());
  for (const EncodedInput& input : inputs) {
    CheckpointAt(counts.size());
    counts.push_back(input.length());
  }
  return Planned<TokenCounts>::Ready({std::move(counts)});
}

Answer<Encodings> Encode(const WithInputs<v1::EncodeRequest>& request, const Call& call) {
  TF_ASSIGN_OR_RETURN(ServedTokenizer* const served,
                      call.catalog.Find(request.message.tokenizer()));
  TF_ASSIGN_OR_RETURN(const auto collator, ReadEncodeCollator(request.message, served->info()));
  TF_ASSIGN_OR_RETURN(auto inputs, Tokenize(request, *served, collator.fields(), call));
  TF_ASSIGN_OR_RETURN(WindowPlan plan, collator.Plan(std::move(inputs)));
  Planned<Encodings> planned{.bytes = LeastEncodeResponseBytes(collator, plan.extent)};
  planned.make = [collator, plan = std::move(plan), served](const Call& /*call*/) mutable {
    Count(CountWindows(collator, plan), served->metrics());
    return Encodings{std::move(plan), collator, &served->tokenizer()};
  };
  return planned;
}

Answer<CollatedBatch> Collate(const WithInputs<v1::CollateRequest>& request, const Call& call) {
  const v1::CollateRequest& message = request.message;
  TF_ASSIGN_OR_RETURN(ServedTokenizer* const served, call.catalog.Find(message.tokenizer()));
  TF_ASSIGN_OR_RETURN(const auto collator, ReadCollator(message.collation(), message.options(),
                                                        message.tensors(), served->info()));
  TF_ASSIGN_OR_RETURN(auto inputs, Tokenize(request, *served, collator.fields(), call));
  TF_ASSIGN_OR_RETURN(WindowPlan plan, collator.Plan(std::move(inputs)));
  Planned<CollatedBatch> planned{.bytes = collator.Bytes(plan.extent)};
  planned.make = [collator, plan = std::move(plan), served](const Call& call) {
    std::vector<Excerpt> rows = plan.Cut();
    Count(CountRows(collator, rows), served->metrics());
    return collator.Collate(std::move(rows), call.executor);
  };
  return planned;
}

Answer<PackedInputs> Pack(const WithInputs<v1::PackRequest>& request, const Call& call) {
  const v1::PackRequest& message = request.message;
  TF_ASSIGN_OR_RETURN(ServedTokenizer* const served, call.catalog.Find(message.tokenizer()));
  TF_ASSIGN_OR_RETURN(const auto packer, ReadPacker(message.packing(), message.options(),
                                                    message.tensors(), served->info()));
  TF_ASSIGN_OR_RETURN(const auto inputs, Tokenize(request, *served, packer.fields(), call));
  const auto admit = [&](uint64_t least) { return call.limits.CheckReply(least); };
  TF_ASSIGN_OR_RETURN(Packing plan, packer.Plan(inputs, admit));
  Planned<PackedInputs> planned{.bytes = packer.Bytes(plan.extent)};
  planned.make = [packer, plan = std::move(plan),
                  served](const Call& call) mutable -> absl::StatusOr<PackedInputs> {
    served->metrics().truncated_tokens.Add(plan.stats.dropped_tokens);
    Count(CountRows(packer, plan.rows), served->metrics());
    TF_ASSIGN_OR_RETURN(PackedBatch batch, packer.Write(std::move(plan.rows), call.executor));
    return PackedInputs{std::move(batch), plan.stats, std::move(plan.skipped)};
  };
  return planned;
}

}  // namespace tokenfeed::server
