// Decode and DecodeStream.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "core/base/status.h"
#include "core/base/work_context.h"
#include "core/collation/slicing.h"
#include "core/tokenizer/decoders/decoder.h"
#include "core/tokenizer/decoders/stop_finder.h"
#include "server/handlers/operations.h"

namespace tokenfeed::server {
namespace {

// Refuses ids whose text would exceed --max-reply-bytes, before they are decoded: a few bytes of
// ids can stand for a great deal of text. The text's size is estimated as the sum of the tokens'
// spellings.
class TextBudget {
 public:
  TextBudget(const ServedTokenizer& served, const Limits& limits, uint64_t ids)
      : tokenizer_(served.tokenizer()),
        limits_(limits),
        at_risk_(ids * served.shared_encoder().max_token_bytes > limits.max_reply_bytes) {}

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
  // False if the text would fit even if every id were the longest token, so that none need be
  // looked up.
  bool at_risk_;
  uint64_t bytes_ = 0;
};

class DecodeStreamHandler final : public PieceStream {
 public:
  absl::Status Take(const v1::DecodeStreamRequest& request, const Call& call) override {
    if (!stream_) TF_RETURN_IF_ERROR(Begin(request, call));
    TF_ASSIGN_OR_RETURN(const auto ids, Admit(request.ids(), call.limits));
    const auto stop = std::ranges::find_if(
        ids, [&](TokenId id) { return std::ranges::binary_search(stop_ids_, id); });
    const std::span<const TokenId> before(ids.begin(), stop);
    served_->metrics().decoded_tokens.Add(before.size());
    TF_ASSIGN_OR_RETURN(std::string text, stream_->Push(before));
    if (stop != ids.end()) return Finish(std::move(text), *stop);
    Owe(stops_.Push(text));
    return absl::OkStatus();
  }

  absl::Status End() override {
    if (stream_) return Finish("", std::nullopt);
    Owe("");
    return absl::OkStatus();
  }

  Event Next() override {
    if (!owed_) return std::nullopt;
    return Planned<DecodedPiece>::Ready(*std::exchange(owed_, std::nullopt));
  }

  bool is_over() const override { return has_stopped_; }

 private:
  absl::Status Begin(const v1::DecodeStreamRequest& request, const Call& call) {
    constexpr int kMaxStopIds = 1 << 16;
    if (request.stop_ids_size() > kMaxStopIds) {
      return InvalidArgument("stop_ids has %d ids, but may have %d", request.stop_ids_size(),
                             kMaxStopIds);
    }
    stop_ids_.assign(request.stop_ids().begin(), request.stop_ids().end());
    std::ranges::sort(stop_ids_);
    TF_ASSIGN_OR_RETURN(
        stops_, StopFinder::Create({request.stop_strings().begin(), request.stop_strings().end()}));
    TF_ASSIGN_OR_RETURN(served_, call.catalog.Find(request.tokenizer()));
    stream_.emplace(served_->tokenizer().decoder(), request.skip_special_tokens());
    TF_ASSIGN_OR_RETURN(const auto prompt, Admit(request.prompt_ids(), call.limits));
    return stream_->SetPrompt(prompt);
  }

  // Ends the text after `text`. What the decoder held back may still complete a stop string.
  absl::Status Finish(std::string text, std::optional<TokenId> stop_id) {
    TF_ASSIGN_OR_RETURN(const std::string rest, stream_->Finish());
    text = stops_.Push(text += rest);
    DecodedPiece& piece = Owe(std::move(text += stops_.TakeHeld()));
    if (stop_id && !std::exchange(has_stopped_, true)) piece.stop = *stop_id;
    return absl::OkStatus();
  }

  DecodedPiece& Owe(std::string text) {
    DecodedPiece& piece = owed_.emplace(DecodedPiece{std::move(text)});
    if (const std::optional<std::string_view> stop = stops_.found()) {
      piece.stop = std::string(*stop);
      has_stopped_ = true;
    }
    return piece;
  }

  absl::StatusOr<std::span<const TokenId>> Admit(
      const google::protobuf::RepeatedField<uint32_t>& field, const Limits& limits) const {
    const std::span<const TokenId> ids(field.data(), field.size());
    TF_RETURN_IF_ERROR(TextBudget(*served_, limits, ids.size()).Spend(ids));
    return ids;
  }

  const ServedTokenizer* served_ = nullptr;
  std::optional<DecodeStream> stream_;
  StopFinder stops_;
  std::vector<TokenId> stop_ids_;  // Sorted.
  std::optional<DecodedPiece> owed_;
  bool has_stopped_ = false;
};

uint64_t CountIds(std::span<const TokenIds> sequences) {
  uint64_t ids = 0;
  for (const TokenIds& sequence : sequences) ids += sequence.ids.size();
  return ids;
}

absl::Status CheckTextSize(std::span<const TokenIds> sequences, const ServedTokenizer& served,
                           const Limits& limits) {
  TextBudget budget(served, limits, CountIds(sequences));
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
  std::vector<absl::Status> faults(edges.size() - 1);  // Each slice's first error.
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
  served->metrics().decoded_tokens.Add(CountIds(sequences));
  return Planned<DecodedTexts>::Ready({std::move(texts)});
}

std::unique_ptr<PieceStream> NewDecodeStream() { return std::make_unique<DecodeStreamHandler>(); }

}  // namespace tokenfeed::server
