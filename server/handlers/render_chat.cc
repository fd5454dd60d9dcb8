// RenderChat.

#include <utility>
#include <vector>

#include "core/base/pacing.h"
#include "core/collation/excerpt.h"
#include "server/handlers/operations.h"
#include "server/handlers/tokenize.h"

namespace tokenfeed::server {

Answer<ChatReports> RenderChat(const WithInputs<v1::RenderChatRequest>& request, const Call& call) {
  const v1::RenderChatRequest& message = request.message;
  const std::vector<PlacedChat>& chats = request.list.chats;
  TF_ASSIGN_OR_RETURN(ServedTokenizer* const served, call.catalog.Find(message.tokenizer()));
  TF_ASSIGN_OR_RETURN(const FieldSet fields, ReadCountFields(message.options()));
  TF_ASSIGN_OR_RETURN(InputOptions options,
                      ReadInputOptions(message.options(), fields, *served, call.limits));
  for (size_t i = 0; i < request.list.inputs.size(); ++i) {
    if (i < chats.size() && chats[i].position == i) continue;
    return AtInput(i, InvalidArgument("it is not a chat"));
  }
  const OffsetUnit unit = std::exchange(options.encode.offset_unit, OffsetUnit::kUtf8Bytes);
  options.encode.offsets = true;

  ChatReports answer;
  std::vector<absl::Status> faults;
  PacedResize(answer.reports, chats.size());
  PacedResize(faults, chats.size());
  const auto take = [&](size_t position, RenderedChat& chat,
                        const absl::StatusOr<EncodedInput>& tokens) {
    faults[position] = tokens.status();
    if (!tokens.ok()) return;
    ChatReport& report = answer.reports[position];
    report.tokens = tokens->length();
    report.message_tokens = chat.CountByMessage(
        std::span(tokens->columns->offsets).subspan(tokens->first.start, tokens->first.size()));
    ConvertOffsets(unit, chat.text, chat.trained);
    report.chat = std::move(chat);
  };
  TF_RETURN_IF_ERROR(
      TokenizeChats(chats, ChatDetail::kReport, *served, options, call.executor, take));
  for (size_t i = 0; i < faults.size(); ++i) {
    if (!faults[i].ok()) return AtInput(i, faults[i]);
  }
  return Planned<ChatReports>::Ready(std::move(answer));
}

}  // namespace tokenfeed::server
