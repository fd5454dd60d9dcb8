// The unary calls that go from text to tokens, and ListTokenizers.

#include <string>
#include <utility>
#include <vector>

#include "server/handlers/handler.h"
#include "server/handlers/row_metrics.h"
#include "server/handlers/tokenize.h"
#include "server/messages/batch_writer.h"
#include "server/messages/encoding_writer.h"

namespace tokenfeed::server {
namespace {

std::string SerializedInfo(const ServedTokenizer& served) {
  const TokenizerInfo& info = served.info();
  v1::TokenizerInfo message;
  message.set_name(served.name());
  message.set_vocab_size(info.vocab_size);
  message.set_fingerprint(info.fingerprint);
  if (info.pad_id) message.set_pad_token_id(*info.pad_id);
  if (info.bos_id) message.set_bos_token_id(*info.bos_id);
  if (info.eos_id) message.set_eos_token_id(*info.eos_id);
  if (info.unk_id) message.set_unk_token_id(*info.unk_id);
  if (info.model_max_length) message.set_model_max_length(*info.model_max_length);
  for (const auto& [token, id] : info.special_tokens)
    (*message.mutable_special_tokens())[token] = id;
  return message.SerializeAsString();
}

}  // namespace

absl::StatusOr<Reply> ListTokenizers(std::string_view bytes, const Call& call) {
  v1::ListTokenizersRequest request;
  TF_RETURN_IF_ERROR(ReadRequest(bytes, request));
  std::vector<std::string> infos;
  for (const ServedTokenizer& served : call.catalog.tokenizers()) {
    infos.push_back(SerializedInfo(served));
  }
  return Reply::Of([infos = std::move(infos)](MessageWriter& out) {
    for (const std::string& info : infos) {
      out.String(v1::ListTokenizersResponse::kTokenizersFieldNumber, info);
    }
  });
}

absl::StatusOr<Reply> CountTokens(std::string_view bytes, const Call& call) {
  TokenizeRequest<v1::CountTokensRequest> request;
  TF_RETURN_IF_ERROR(request.Read(bytes, call));
  TF_ASSIGN_OR_RETURN(const FieldSet fields, ReadCountFields(request.message.options()));
  TF_ASSIGN_OR_RETURN(const auto inputs, request.Tokenize(fields, call));
  std::vector<uint32_t> counts;
  counts.reserve(inputs.size());
  for (const EncodedInput& input : inputs) counts.push_back(input.length());
  return Reply::Of([counts = std::move(counts)](MessageWriter& out) {
    out.Packed(v1::CountTokensResponse::kCountsFieldNumber, counts);
  });
}

absl::StatusOr<Reply> Encode(std::string_view bytes, const Call& call) {
  TokenizeRequest<v1::EncodeRequest> request;
  TF_RETURN_IF_ERROR(request.Read(bytes, call));
  const Tokenizer& tokenizer = request.served->tokenizer();
  TF_ASSIGN_OR_RETURN(const auto collator, ReadEncodeCollator(request.message, tokenizer.info()));
  TF_ASSIGN_OR_RETURN(auto inputs, request.Tokenize(collator.fields(), call));
  TF_ASSIGN_OR_RETURN(WindowPlan plan, collator.Plan(std::move(inputs)));
  const uint64_t size = LeastEncodeResponseBytes(collator, plan.extent);
  const TokenizerMetrics& metrics = request.served->metrics();
  return Reply{size, [collator, plan = std::move(plan), &tokenizer, &metrics](const Call& call) {
                 CountWindows(plan, collator, metrics);
                 return WriteEncodeResponse(plan, collator, tokenizer, call.limits, call.executor);
               }};
}

absl::StatusOr<Reply> Collate(std::string_view bytes, const Call& call) {
  TokenizeRequest<v1::CollateRequest> request;
  TF_RETURN_IF_ERROR(request.Read(bytes, call));
  const v1::CollateRequest& message = request.message;
  TF_ASSIGN_OR_RETURN(const auto collator, ReadCollator(message.collation(), message.options(),
                                                        message.tensors(), request.served->info()));
  TF_ASSIGN_OR_RETURN(auto inputs, request.Tokenize(collator.fields(), call));
  TF_ASSIGN_OR_RETURN(WindowPlan plan, collator.Plan(std::move(inputs)));
  Reply reply{.bytes = collator.Bytes(plan.extent)};
  reply.write = [collator, plan = std::move(plan), &metrics = request.served->metrics()](
                    const Call& call) -> absl::StatusOr<Payload> {
    CountWindows(plan, collator, metrics);
    CountPadding(plan.extent, collator, metrics);
    TF_ASSIGN_OR_RETURN(CollatedBatch batch, collator.Collate(plan.Cut(), call.executor));
    return MessageWriter::Serialize(call.limits, [&](MessageWriter& out) {
      Write(v1::CollateResponse::kBatchFieldNumber, batch, out);
    });
  };
  return reply;
}

absl::StatusOr<Reply> Pack(std::string_view bytes, const Call& call) {
  TokenizeRequest<v1::PackRequest> request;
  TF_RETURN_IF_ERROR(request.Read(bytes, call));
  const v1::PackRequest& message = request.message;
  TF_ASSIGN_OR_RETURN(const auto packer, ReadPacker(message.packing(), message.options(),
                                                    message.tensors(), request.served->info()));
  TF_ASSIGN_OR_RETURN(const auto inputs, request.Tokenize(packer.fields(), call));
  const auto admit = [&](uint64_t least) { return call.limits.CheckReply(least); };
  TF_ASSIGN_OR_RETURN(Packing plan, packer.Plan(inputs, admit));
  Reply reply{.bytes = packer.Bytes(plan.extent)};
  reply.write = [packer, plan = std::move(plan), &metrics = request.served->metrics()](
                    const Call& call) mutable -> absl::StatusOr<Payload> {
    metrics.truncated_tokens.Add(plan.stats.dropped_tokens);
    CountPadding(plan.extent, packer, metrics);
    TF_ASSIGN_OR_RETURN(PackedBatch batch, packer.Write(std::move(plan.rows), call.executor));
    return MessageWriter::Serialize(call.limits, [&](MessageWriter& out) {
      Write(v1::PackResponse::kBatchFieldNumber, batch, out);
      Write(v1::PackResponse::kStatsFieldNumber, plan.stats, out);
      for (const SkippedInput& skipped : plan.skipped) {
        Write(v1::PackResponse::kSkippedFieldNumber, skipped, out);
      }
    });
  };
  return reply;
}

}  // namespace tokenfeed::server
