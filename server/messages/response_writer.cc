#include "server/messages/response_writer.h"

#include <array>
#include <variant>

#include "core/base/overloaded.h"
#include "core/base/status.h"
#include "server/messages/batch_writer.h"
#include "server/messages/encoding_writer.h"
#include "server/runtime/account.h"
#include "tokenfeed/v1/service.pb.h"

namespace tokenfeed::server {
namespace {

void Write(int field, NumberedBatch& batch, MessageWriter& out) {
  out.Nested(field, [&] {
    out.Integer(v1::Batch::kIndexFieldNumber, batch.index);
    if (batch.is_group) {
      out.Nested(v1::Batch::kGroupFieldNumber, [&] {
        for (Layout::Tensors& part : batch.parts)
          Write(v1::BatchGroup::kPartsFieldNumber, std::get<CollatedBatch>(part), out);
      });
    } else {
      std::visit(
          Overloaded{[&](CollatedBatch& it) { Write(v1::Batch::kEncodedFieldNumber, it, out); },
                     [&](PackedBatch& it) { Write(v1::Batch::kPackedFieldNumber, it, out); }},
          batch.parts[0]);
    }
    out.Integer(v1::Batch::kFillerFieldNumber, batch.filler ? 1 : 0);
    for (const std::string& extras : batch.extras)
      out.String(v1::Batch::kExtrasJsonFieldNumber, extras);
  });
}

void Write(int field, const Origin& origin, MessageWriter& out) {
  out.Nested(field, [&] {
    out.String(v1::Origin::kSourceFieldNumber, origin.source);
    out.String(v1::Origin::kFileFieldNumber, origin.file);
    out.Integer(v1::Origin::kPositionFieldNumber, origin.position);
    out.Integer(v1::Origin::kPassIndexFieldNumber, origin.pass);
  });
}

void Write(int field, MixedBatch& mixed, MessageWriter& out) {
  using Message = v1::MixtureBatch;
  out.Nested(field, [&] {
    Write(Message::kBatchFieldNumber, mixed.batch, out);
    for (const Origin& origin : mixed.origins) Write(Message::kOriginsFieldNumber, origin, out);
    out.String(Message::kCheckpointFieldNumber, mixed.checkpoint);
    for (const SourceProgress& progress : mixed.progress) {
      out.Nested(Message::kProgressFieldNumber, [&] {
        out.String(v1::SourceProgress::kSourceFieldNumber, progress.source);
        out.Integer(v1::SourceProgress::kRowsFieldNumber, progress.rows);
        out.Double(v1::SourceProgress::kPassesFieldNumber, progress.passes);
      });
    }
  });
}

void Write(int field, const SkippedRecord& skipped, MessageWriter& out) {
  out.Nested(field, [&] {
    Write(v1::SkippedRecord::kOriginFieldNumber, skipped.origin, out);
    out.String(v1::SkippedRecord::kReasonFieldNumber, skipped.reason);
  });
}

void Write(int field, Progress progress, MessageWriter& out) {
  out.Nested(field, [&] {
    out.Integer(v1::DatasetProgress::kBytesReadFieldNumber, progress.bytes_read);
    out.Integer(v1::DatasetProgress::kBytesTotalFieldNumber, progress.bytes_total);
  });
}

void Write(int field, const EpochSummary& epoch, MessageWriter& out) {
  out.Nested(field, [&] {
    out.String(v1::EpochInfo::kFingerprintFieldNumber, epoch.fingerprint);
    out.Integer(v1::EpochInfo::kRecordsFieldNumber, epoch.records);
    out.Integer(v1::EpochInfo::kBatchesFieldNumber, epoch.batches);
    if (epoch.stats) Write(v1::EpochInfo::kStatsFieldNumber, *epoch.stats, out);
  });
}

void Write(int field, const ChatReport& report, MessageWriter& out) {
  using Message = v1::RenderedChat;
  const RenderedChat& chat = report.chat;
  out.Nested(field, [&] {
    out.String(Message::kTextFieldNumber, chat.text);
    for (const Span span : chat.trained) {
      out.Nested(Message::kTrainedFieldNumber, [&] {
        out.Integer(v1::Span::kStartFieldNumber, span.start);
        out.Integer(v1::Span::kEndFieldNumber, span.end);
      });
    }
    out.Packed(Message::kMessageTokensFieldNumber, report.message_tokens);
    out.Integer(Message::kTokensFieldNumber, report.tokens);
    out.Packed(Message::kDroppedMessagesFieldNumber, chat.dropped_messages);
    for (const std::string& warning : chat.warnings)
      out.String(Message::kWarningsFieldNumber, warning);
  });
}

void Write(int field, const PlacedChunk& placed, MessageWriter& out) {
  out.Nested(field, [&] {
    out.Integer(v1::TextChunk::kInputIndexFieldNumber, placed.input_index);
    out.Nested(v1::TextChunk::kSpanFieldNumber, [&] {
      out.Integer(v1::Span::kStartFieldNumber, placed.chunk.span.start);
      out.Integer(v1::Span::kEndFieldNumber, placed.chunk.span.end);
    });
    out.Integer(v1::TextChunk::kTokensFieldNumber, placed.chunk.tokens);
  });
}

// `fields` has the field of each of the variant's alternatives.
template <typename... Kinds>
absl::StatusOr<Payload> SerializeOneOf(std::variant<Kinds...>& event,
                                       std::array<int, sizeof...(Kinds)> fields,
                                       const Limits& limits) {
  return MessageWriter::Serialize(limits, [&](MessageWriter& out) {
    std::visit([&](auto& kind) { Write(fields[event.index()], kind, out); }, event);
  });
}

void Describe(const TokenizerInfo& info, v1::TokenizerInfo& message) {
  message.set_vocab_size(info.vocab_size);
  message.set_fingerprint(info.fingerprint);
  if (info.pad_id) message.set_pad_token_id(*info.pad_id);
  if (info.bos_id) message.set_bos_token_id(*info.bos_id);
  if (info.eos_id) message.set_eos_token_id(*info.eos_id);
  if (info.unk_id) message.set_unk_token_id(*info.unk_id);
  if (info.mask_id) message.set_mask_token_id(*info.mask_id);
  if (info.model_max_length) message.set_model_max_length(*info.model_max_length);
  message.set_padding_side(info.pads_left ? v1::SIDE_LEFT : v1::SIDE_RIGHT);
  message.set_truncation_side(info.truncates_left ? v1::SIDE_LEFT : v1::SIDE_RIGHT);
  for (const auto& [token, id] : info.special_tokens) {
    (*message.mutable_special_tokens())[token] = id;
  }
}

}  // namespace

absl::StatusOr<Payload> Serialize(const google::protobuf::MessageLite& message,
                                  const Limits& limits, Executor& /*executor*/) {
  const size_t size = message.ByteSizeLong();
  TF_RETURN_IF_ERROR(limits.CheckReply(size));
  Payload payload(1);
  const Account::Overdraft for_protobuf;
  auto* const start = reinterpret_cast<uint8_t*>(payload[0].Room(size));
  payload[0].SetEnd(reinterpret_cast<char*>(message.SerializeWithCachedSizesToArray(start)));
  return payload;
}

absl::StatusOr<Payload> Serialize(const TokenizerList& list, const Limits& limits,
                                  Executor& executor) {
  v1::ListTokenizersResponse response;
  for (const auto& [name, info, chat_format] : list.entries) {
    const Account::Overdraft for_protobuf;
    v1::TokenizerInfo& message = *response.add_tokenizers();
    message.set_name(name);
    Describe(*info, message);
    for (const auto& [template_name, entry] : chat_format->templates()) {
      (*message.mutable_chat_templates())[template_name] = entry.digest;
    }
    for (const auto& [key, token] : chat_format->special_tokens()) {
      (*message.mutable_named_tokens())[key] = token;
    }
  }
  return Serialize(response, limits, executor);
}

absl::StatusOr<Payload> Serialize(const TokenList& list, const Limits& limits,
                                  Executor& /*executor*/) {
  return MessageWriter::Serialize(limits, [&](MessageWriter& out) {
    for (TokenId id = 0; id < list.tokenizer->info().id_limit; ++id) {
      CheckpointAt(id);
      out.String(v1::ListTokensResponse::kTokensFieldNumber,
                 list.tokenizer->TokenOf(id).value_or(""));
    }
  });
}

absl::StatusOr<Payload> Serialize(const TokenCounts& counts, const Limits& limits,
                                  Executor& /*executor*/) {
  return MessageWriter::Serialize(limits, [&](MessageWriter& out) {
    out.Packed(v1::CountTokensResponse::kCountsFieldNumber, counts.counts);
    Write(v1::CountTokensResponse::kSkippedFieldNumber, counts.skipped, out);
  });
}

absl::StatusOr<Payload> Serialize(const Encodings& encodings, const Limits& limits,
                                  Executor& executor) {
  return WriteEncodeResponse(encodings, limits, executor);
}

absl::StatusOr<Payload> Serialize(const ChatReports& chats, const Limits& limits,
                                  Executor& /*executor*/) {
  return MessageWriter::Serialize(limits, [&](MessageWriter& out) {
    for (const ChatReport& report : chats.reports)
      Write(v1::RenderChatResponse::kChatsFieldNumber, report, out);
  });
}

absl::StatusOr<Payload> Serialize(const DecodedTexts& texts, const Limits& limits,
                                  Executor& /*executor*/) {
  return MessageWriter::Serialize(limits, [&](MessageWriter& out) {
    for (const std::string& text : texts.texts) {
      out.String(v1::DecodeResponse::kTextsFieldNumber, text);
    }
  });
}

absl::StatusOr<Payload> Serialize(const DecodedPiece& piece, const Limits& limits,
                                  Executor& /*executor*/) {
  return MessageWriter::Serialize(limits, [&](MessageWriter& out) {
    using Message = v1::DecodeStreamResponse;
    if (!piece.text.empty()) out.String(Message::kTextFieldNumber, piece.text);
    if (const auto* stop = std::get_if<std::string>(&piece.stop))
      out.String(Message::kStopStringFieldNumber, *stop);
    if (const auto* id = std::get_if<TokenId>(&piece.stop))
      out.PresentInteger(Message::kStopIdFieldNumber, *id);
  });
}

absl::StatusOr<Payload> Serialize(CollatedInputs collated, const Limits& limits,
                                  Executor& /*executor*/) {
  return MessageWriter::Serialize(limits, [&](MessageWriter& out) {
    Write(v1::CollateResponse::kBatchFieldNumber, collated.batch, out);
    Write(v1::CollateResponse::kSkippedFieldNumber, collated.skipped, out);
  });
}

absl::StatusOr<Payload> Serialize(ChunkedInputs chunked, const Limits& limits,
                                  Executor& /*executor*/) {
  return MessageWriter::Serialize(limits, [&](MessageWriter& out) {
    for (const PlacedChunk& placed : chunked.chunks)
      Write(v1::ChunkResponse::kChunksFieldNumber, placed, out);
    if (chunked.batch) Write(v1::ChunkResponse::kBatchFieldNumber, *chunked.batch, out);
    Write(v1::ChunkResponse::kSkippedFieldNumber, chunked.skipped, out);
  });
}

absl::StatusOr<Payload> Serialize(PackedInputs packed, const Limits& limits,
                                  Executor& /*executor*/) {
  return MessageWriter::Serialize(limits, [&](MessageWriter& out) {
    Write(v1::PackResponse::kBatchFieldNumber, packed.batch, out);
    Write(v1::PackResponse::kStatsFieldNumber, packed.stats, out);
    Write(v1::PackResponse::kSkippedFieldNumber, packed.skipped, out);
  });
}

absl::StatusOr<Payload> Serialize(BatchEvent event, const Limits& limits, Executor& /*executor*/) {
  using Message = v1::StreamBatchesResponse;
  return SerializeOneOf(
      event, {Message::kBatchFieldNumber, Message::kSkippedFieldNumber, Message::kStatsFieldNumber},
      limits);
}

absl::StatusOr<Payload> Serialize(DatasetEvent event, const Limits& limits,
                                  Executor& /*executor*/) {
  using Message = v1::ReadDatasetResponse;
  return SerializeOneOf(event,
                        {Message::kProgressFieldNumber, Message::kEpochFieldNumber,
                         Message::kBatchFieldNumber, Message::kSkippedFieldNumber},
                        limits);
}

absl::StatusOr<Payload> Serialize(MixtureEvent event, const Limits& limits,
                                  Executor& /*executor*/) {
  using Message = v1::ReadMixtureResponse;
  return SerializeOneOf(
      event,
      {Message::kProgressFieldNumber, Message::kBatchFieldNumber, Message::kSkippedFieldNumber},
      limits);
}

}  // namespace tokenfeed::server
