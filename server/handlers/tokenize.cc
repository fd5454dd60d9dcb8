#include "server/handlers/tokenize.h"

#include <algorithm>
#include <utility>

#include "core/base/pacing.h"
#include "core/collation/excerpt.h"
#include "server/messages/chat_reader.h"

namespace tokenfeed::server {
namespace {

// Groups consecutive chats into slices small enough that their rendered text is still in the CPU's
// cache when it is tokenized.
std::vector<std::span<const PlacedChat>> SliceChats(std::span<const PlacedChat> chats) {
  constexpr size_t kSliceBytes = 48 << 10;
  constexpr size_t kBytesPerChat = 512;  // About what a template adds.
  std::vector<std::span<const PlacedChat>> slices;
  while (!chats.empty()) {
    Checkpoint();
    size_t count = 0;
    for (size_t bytes = 0; count < chats.size() && bytes < kSliceBytes; ++count) {
      bytes += chats[count].chat.size() + kBytesPerChat;
    }
    slices.push_back(std::exchange(chats, chats.subspan(count)).first(count));
  }
  return slices;
}

absl::Status TokenizeSlice(std::span<const PlacedChat> chats, ChatDetail detail,
                           ServedTokenizer& served, const InputOptions& options, TakeChat take) {
  const auto count = [&](const Segments& text) { return served.Measure(text, options.encode); };
  std::vector<RenderedChat> rendered(chats.size());
  std::vector<absl::Status> faults(chats.size());
  std::vector<Input> inputs(chats.size(), TokenIds{});
  {
    ChatRenderer::Workspace workspace;
    for (size_t i = 0; i < chats.size(); ++i) {
      absl::StatusOr<RenderedChat> chat =
          options.renderer.Render(chats[i].chat, detail, count, workspace);
      if (!chat.ok() && !absl::IsInvalidArgument(chat.status())) return chat.status();
      faults[i] = chat.status();
      if (!chat.ok()) continue;
      rendered[i] = *std::move(chat);
      inputs[i] = rendered[i].ToSegments();
    }
  }
  InlineExecutor this_thread;
  TF_ASSIGN_OR_RETURN(auto results, served.Encode(inputs, options.encode, this_thread));
  for (size_t i = 0; i < chats.size(); ++i) {
    if (!faults[i].ok()) results[i] = faults[i];
    take(chats[i].position, rendered[i], std::move(results[i]));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<InputOptions> ReadInputOptions(const v1::EncodeOptions& options, FieldSet fields,
                                              const ServedTokenizer& served, const Limits& limits) {
  TF_ASSIGN_OR_RETURN(const EncodeOptions encode, ReadEncodeOptions(options, fields));
  TF_ASSIGN_OR_RETURN(ChatOptions chat, ReadChatOptions(options.chat(), limits));
  TF_ASSIGN_OR_RETURN(ChatRenderer renderer,
                      ChatRenderer::Create(served.chat_format(), std::move(chat)));
  return InputOptions{encode, std::move(renderer)};
}

absl::Status TokenizeChats(std::span<const PlacedChat> chats, ChatDetail detail,
                           ServedTokenizer& served, const InputOptions& options, Executor& executor,
                           TakeChat take) {
  if (chats.empty()) return absl::OkStatus();
  const std::vector<std::span<const PlacedChat>> slices = SliceChats(chats);
  std::vector<absl::Status> statuses(slices.size());
  TF_RETURN_IF_ERROR(executor.ForEach(slices.size(), [&](size_t i) {
    statuses[i] = TokenizeSlice(slices[i], detail, served, options, take);
  }));
  for (const absl::Status& status : statuses) TF_RETURN_IF_ERROR(status);
  return absl::OkStatus();
}

absl::StatusOr<std::vector<absl::StatusOr<EncodedInput>>> TokenizeEach(const InputList& list,
                                                                       ServedTokenizer& served,
                                                                       const InputOptions& options,
                                                                       Executor& executor) {
  TF_ASSIGN_OR_RETURN(auto results, served.Encode(list.inputs, options.encode, executor));
  const ChatDetail detail = options.encode.loss_mask ? ChatDetail::kLabels : ChatDetail::kText;
  const auto take = [&](size_t position, RenderedChat& /*chat*/,
                        absl::StatusOr<EncodedInput> tokens) {
    results[position] = std::move(tokens);
  };
  TF_RETURN_IF_ERROR(TokenizeChats(list.chats, detail, served, options, executor, take));
  for (const size_t index : list.unset) {
    Checkpoint();
    results[index] =
        InvalidArgument("it has none of text, pair, words, segments, token_ids and chat");
  }
  return results;
}

uint64_t GoodInputs::PositionOf(uint64_t index) const {
  const auto comes_before = [&](const SkippedInput& each) {
    return each.index - (&each - skipped.data()) <= index;
  };
  return index + (std::ranges::partition_point(skipped, comes_before) - skipped.begin());
}

absl::StatusOr<GoodInputs> KeepGood(std::vector<absl::StatusOr<EncodedInput>> results,
                                    bool skip_bad, CheckInput check) {
  GoodInputs good;
  good.inputs.reserve(results.size());
  for (size_t i = 0; i < results.size(); ++i) {
    CheckpointAt(i);
    const absl::Status fault =
        results[i].ok() && skip_bad ? check(*results[i]) : results[i].status();
    if (fault.ok()) {
      good.inputs.push_back(*std::move(results[i]));
    } else if (skip_bad && absl::IsInvalidArgument(fault)) {
      PacedMakeRoom(good.skipped);
      good.skipped.push_back({i, std::string(fault.message())});
    } else {
      return AtInput(i, fault);
    }
  }
  return good;
}

}  // namespace tokenfeed::server
