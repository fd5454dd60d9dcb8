// Decode and DecodeStream.

#include <string>
#include <utility>
#include <vector>

#include "core/base/status.h"
#include "core/collation/slicing.h"
#include "core/tokenizer/decoders/decoder.h"
#include "server/handlers/handler.h"
#include "server/messages/request_reader.h"
#include "tokenfeed/v1/service.pb.h"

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
    for (const TokenId id : ids) bytes_ += tokenizer_.TokenOf(id).value_or("").size();
    return limits_.CheckReply(bytes_);
  }

 private:
  const Tokenizer& tokenizer_;
  const Limits& limits_;
  bool at_risk_;  // Otherwise even the longest tokens would fit, and none need be looked up.
  uint64_t bytes_ = 0;
};

class DecodeStreamHandler final : public StreamHandler {
 public:
  absl::Status Take(std::string_view bytes, const Call& call) override {
    v1::DecodeStreamRequest request;
    TF_RETURN_IF_ERROR(ReadRequest(bytes, request));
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

  absl::StatusOr<std::optional<Reply>> Next() override {
    if (!text_) return std::nullopt;
    return Reply::Of([text = *std::exchange(text_, std::nullopt)](MessageWriter& out) {
      if (!text.empty()) out.String(v1::DecodeStreamResponse::kTextFieldNumber, text);
    });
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

absl::StatusOr<Reply> Decode(std::string_view bytes, const Call& call) {
  v1::DecodeRequest request;
  TF_ASSIGN_OR_RETURN(
      const std::vector<TokenIds> sequences,
      ReadSequences(bytes, v1::DecodeRequest::kSequencesFieldNumber, call.limits, request));
  TF_ASSIGN_OR_RETURN(const ServedTokenizer* served, call.catalog.Find(request.tokenizer()));
  TF_RETURN_IF_ERROR(CheckTextSize(sequences, *served, call.limits));

  const Decoder& decoder = served->tokenizer().decoder();
  std::vector<absl::StatusOr<std::string>> texts(sequences.size());
  const std::vector<size_t> edges =
      SliceByPositions(sequences.size(), [&](size_t i) { return sequences[i].ids.size(); });
  TF_RETURN_IF_ERROR(call.executor.ForEach(edges.size() - 1, [&](size_t slice) {
    for (size_t i = edges[slice]; i < edges[slice + 1]; ++i) {
      texts[i] = decoder.Decode(sequences[i].ids, request.skip_special_tokens());
    }
  }));
  for (size_t i = 0; i < texts.size(); ++i) {
    if (!texts[i].ok()) return WithContext(absl::StrFormat("sequence %d", i), texts[i].status());
  }
  return Reply::Of([texts = std::move(texts)](MessageWriter& out) {
    for (const auto& text : texts) out.String(v1::DecodeResponse::kTextsFieldNumber, *text);
  });
}

std::unique_ptr<StreamHandler> NewDecodeStream() { return std::make_unique<DecodeStreamHandler>(); }

}  // namespace tokenfeed::server
