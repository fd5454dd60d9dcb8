// Decode and DecodeStream.

#include <string>
#include <utility>
#include <vector>

#include "core/base/status.h"
#include "core/base/work_context.h"
#include "core/collation/slicing.h"
#include "core/tokenizer/decoders/decoder.h"
#include "server/handlers/operations.h"

namespace tokenfeed::server {
namespace {

// A few bytes of ids can stand for a great deal of text, which is taken to be as long as the
// tokens' spellings.
class TextBudget {
 public:
  TextBudget(const ServedTokenizer& served, const Limits& limits, uint64_t ids)
      : tokenizer_(served.tokenizer()),
        limits_(limits),
        at_risk_(ids * served.max_token_bytes() > limits.max_reply_bytes) {}

  absl::Status Spend(std::span<const TokenId> ids) {
    if (!at_risk_) return absl::OkStatus();
    for (const TokenId id : ids) {
      Checkpoint();
      bytes_ += tokenizer_.TokenOf(id).value_or("").size();
    }
    return limits_.CheckReply(bytes_);
  }

 private:
  const Tokenizer& tokenizer_;
  const Limits& limits_;
  bool at_risk_;  // Otherwise even the longest tokens would fit, and none need be looked up.
  uint64_t bytes_ = 0;
};

class DecodeStreamHandler final : public PieceStream {
 public:
  absl::Status Take(const v1::DecodeStreamRequest& request, const Call& call) override {
    if (!stream_) {
      TF_ASSIGN_OR_RETURN(served_, call.catalog.Find(request.tokenizer()));
      stream_.emplace(served_->tokenizer().decoder(), request.skip_special_tokens());
      TF_ASSIGN_OR_RETURN(const auto prompt, Admit(request.prompt_ids(), call.limits));
      TF_RETURN_IF_ERROR(stream_->SetPrompt(prompt));
    }
    TF_ASSIGN_OR_RETURN(const auto ids, Admit(request.ids(), call.limits));
    TF_ASSIGN_OR_RETURN(text_, stream_->Push(ids));
    return absl::OkStatus();
  }

  absl::Status End() override {
    TF_ASSIGN_OR_RETURN(text_, stream_ ? stream_->Finish() : std::string());
    return absl::OkStatus();
  }

  Event Next() override {
    if (!text_) return std::nullopt;
    return Planned<DecodedPiece>::Ready({*std::exchange(text_, std::nullopt)});
  }

 private:
  absl::StatusOr<std::span<const TokenId>> Admit(
      const google::protobuf::RepeatedField<uint32_t>& field, const Limits& limits) const {
    const std::span<const TokenId> ids(field.data(), field.size());
    TF_RETURN_IF_ERROR(TextBudget(*served_, limits, ids.size()).Spend(ids));
    return ids;
  }

  const ServedTokenizer* served_ = nullptr;
  std::optional<DecodeStream> stream_;
  std::optional<std::string> text_;  // Of the reply that is owed.
};

absl::Status CheckTextSize(std::span<const TokenIds> sequences, const ServedTokenizer& served,
                           const Limits& limits) {
  uint64_t ids = 0;
  for (const TokenIds& sequence : sequences) ids += sequence.ids.size();
  TextBudget budget(served, limits, ids);
  for (const TokenIds& sequence : sequences) TF_RETURN_IF_ERROR(budget.Spend(sequence.ids));
  return absl::OkStatus();
}

}  // namespace

Answer<DecodedTexts> Decode(const WithSequences& request, const Call& call) {
  const std::vector<TokenIds>& sequences = request.sequences;
  TF_ASSIGN_OR_RETURN(const auto* served, call.catalog.Find(request.message.tokenizer()));
  TF_RETURN_IF_ERROR(CheckTextSize(sequences, *served, call.limits));

  const Decoder& decoder = served->tokenizer().decoder();
  const std::vector<size_t> edges =
      SliceByPositions(sequences.size(), [&](size_t i) { return sequences[i].ids.size(); });
  std::vector<std::string> texts(sequences.size());
  std::vector<absl::Status> faults(edges.size() - 1);  // The first of each slice.
  TF_RETURN_IF_ERROR(call.executor.ForEach(faults.size(), [&](size_t slice) {
    for (size_t i = edges[slice]; i < edges[slice + 1] && faults[slice].ok(); ++i) {
      auto text = decoder.Decode(sequences[i].ids, request.message.skip_special_tokens());
      if (text.ok()) {
        texts[i] = *std::move(text);
      } else {
        faults[slice] = WithContext(SafeFormat("sequence %d", i), text.status());
      }
    }
  }));
  for (const absl::Status& fault : faults) TF_RETURN_IF_ERROR(fault);
  return Planned<DecodedTexts>::Ready({std::move(texts)});
}

std::unique_ptr<PieceStream> NewDecodeStream() { return std::make_unique<DecodeStreamHandler>(); }

}  // namespace tokenfeed::server
