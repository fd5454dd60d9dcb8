// The unary operations that go from text to tokens, and ListTokenizers.

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "core/base/pacing.h"
#include "server/handlers/operations.h"
#include "server/handlers/row_metrics.h"
#include "server/handlers/tokenize.h"
#include "server/messages/encoding_writer.h"

namespace tokenfeed::server {
namespace {

// Changes each excerpt's `input_index` from an index into `good.inputs` to a position in the
// request.
void Renumber(const GoodInputs& good, std::span<Excerpt> excerpts) {
  if (good.skipped.empty()) return;
  PacedForEach<4096>(excerpts,
                     [&](Excerpt& each) { each.input_index = good.PositionOf(each.input_index); });
}

// Updates a packing of `good.inputs` to describe the whole request: indices become positions in the
// request, and the inputs that were skipped before packing join its list and its statistics.
void AddSkipped(const GoodInputs& good, Packing& packing) {
  if (good.skipped.empty()) return;
  Renumber(good, packing.rows.excerpts);
  for (SkippedInput& each : packing.skipped) each.index = good.PositionOf(each.index);
  const auto added =
      packing.skipped.insert(packing.skipped.end(), good.skipped.begin(), good.skipped.end());
  std::ranges::inplace_merge(packing.skipped, added, {}, &SkippedInput::index);
  packing.stats.inputs += good.skipped.size();
  packing.stats.skipped_inputs += good.skipped.size();
}

}  // namespace

Answer<TokenizerList> ListTokenizers(const v1::ListTokenizersRequest& /*request*/,
                                     const Call& call) {
  TokenizerList list;
  for (const ServedTokenizer* served : call.catalog.All()) {
    list.entries.push_back({served->name(), &served->info(), &served->chat_format()});
  }
  return Planned<TokenizerList>::Ready(std::move(list));
}

Answer<TokenList> ListTokens(const v1::ListTokensRequest& request, const Call& call) {
  TF_ASSIGN_OR_RETURN(const auto* served, call.catalog.Find(request.tokenizer()));
  auto planned = Planned<TokenList>::Ready({&served->tokenizer()});
  planned.bytes = uint64_t{2} * served->info().id_limit;  // A tag and a length for each.
  return planned;
}

Answer<TokenCounts> CountTokens(const WithInputs<v1::CountTokensRequest>& request,
                                const Call& call) {
  TF_ASSIGN_OR_RETURN(ServedTokenizer* const served,
                      call.catalog.Find(request.message.tokenizer()));
  TF_ASSIGN_OR_RETURN(const FieldSet fields, ReadCountFields(request.message.options()));
  const auto any = [](const EncodedInput& /*input*/) { return absl::OkStatus(); };
  TF_ASSIGN_OR_RETURN(GoodInputs good, Tokenize(request, *served, fields, any, call));
  std::vector<uint32_t> counts(request.list.inputs.size());
  for (size_t i = 0; i < good.inputs.size(); ++i) {
    CheckpointAt(i);
    counts[good.PositionOf(i)] = good.inputs[i].length();
  }
  return Planned<TokenCounts>::Ready({std::move(counts), std::move(good.skipped)});
}

Answer<Encodings> Encode(const WithInputs<v1::EncodeRequest>& request, const Call& call) {
  TF_ASSIGN_OR_RETURN(ServedTokenizer* const served,
                      call.catalog.Find(request.message.tokenizer()));
  TF_ASSIGN_OR_RETURN(const auto collator, ReadEncodeCollator(request.message, served->info()));
  const auto check = std::bind_front(&Collator::Check, &collator);
  TF_ASSIGN_OR_RETURN(GoodInputs good, Tokenize(request, *served, collator.fields(), check, call));
  TF_ASSIGN_OR_RETURN(WindowPlan plan, collator.Plan(std::move(good.inputs)));
  Planned<Encodings> planned{.bytes = LeastEncodeResponseBytes(collator, plan.extent)};
  planned.make = [collator, plan = std::move(plan), skipped = std::move(good.skipped),
                  served](const Call& /*call*/) mutable {
    Count(CountWindows(collator, plan), served->metrics());
    return Encodings{std::move(plan), collator, &served->tokenizer(), std::move(skipped)};
  };
  return planned;
}

Answer<CollatedInputs> Collate(const WithInputs<v1::CollateRequest>& request, const Call& call) {
  const v1::CollateRequest& message = request.message;
  TF_ASSIGN_OR_RETURN(ServedTokenizer* const served, call.catalog.Find(message.tokenizer()));
  TF_ASSIGN_OR_RETURN(const auto collator, ReadCollator(message.collation(), message.options(),
                                                        message.tensors(), served->info()));
  const auto check = std::bind_front(&Collator::Check, &collator);
  TF_ASSIGN_OR_RETURN(GoodInputs good, Tokenize(request, *served, collator.fields(), check, call));
  TF_ASSIGN_OR_RETURN(WindowPlan plan, collator.Plan(std::exchange(good.inputs, {})));
  Planned<CollatedInputs> planned{.bytes = collator.Bytes(plan.extent)};
  planned.make = [collator, plan = std::move(plan), good = std::move(good),
                  served](const Call& call) mutable -> absl::StatusOr<CollatedInputs> {
    std::vector<Excerpt> rows = plan.Cut();
    Renumber(good, rows);
    Count(CountRows(collator, rows), served->metrics());
    TF_ASSIGN_OR_RETURN(CollatedBatch batch, collator.Collate(std::move(rows), call.executor));
    return CollatedInputs{std::move(batch), std::move(good.skipped)};
  };
  return planned;
}

Answer<PackedInputs> Pack(const WithInputs<v1::PackRequest>& request, const Call& call) {
  const v1::PackRequest& message = request.message;
  TF_ASSIGN_OR_RETURN(ServedTokenizer* const served, call.catalog.Find(message.tokenizer()));
  TF_ASSIGN_OR_RETURN(const auto packer, ReadPacker(message.packing(), message.options(),
                                                    message.tensors(), served->info()));
  const auto check = std::bind_front(&Packer::Check, &packer);
  TF_ASSIGN_OR_RETURN(const GoodInputs good,
                      Tokenize(request, *served, packer.fields(), check, call));
  const auto admit = [&](uint64_t least) { return call.limits.CheckReply(least); };
  TF_ASSIGN_OR_RETURN(Packing plan, packer.Plan(good.inputs, admit));
  AddSkipped(good, plan);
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
