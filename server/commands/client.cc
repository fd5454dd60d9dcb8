#include "server/commands/client.h"

#include <algorithm>

#include "absl/strings/cord.h"
#include "absl/time/clock.h"
#include "grpcpp/channel.h"

#include "core/base/status.h"
#include "tokenfeed/v1/service.grpc.pb.h"

namespace tokenfeed::commands {
namespace {

using Stub = v1::TokenizerService::Stub;

// Long enough for gRPC to connect again, which it tries after a second.
constexpr absl::Duration kPatience = absl::Milliseconds(1500);
constexpr absl::Duration kPause = absl::Milliseconds(200);

// gRPC cancels a call that reaches a server just as it shuts down. This client never cancels one.
bool IsWorthRetrying(grpc::StatusCode code) {
  return code == grpc::StatusCode::UNAVAILABLE || code == grpc::StatusCode::CANCELLED;
}

constexpr const char* kInputPayload = "tokenfeed/input";

// Turns a response's first skipped input into an error, from which InputAtFault can read its index.
template <typename Response>
absl::StatusOr<Response> WithNoneSkipped(Response response) {
  if constexpr (requires { response.skipped(0); }) {
    if (!response.skipped().empty()) {
      absl::Status status = absl::InvalidArgumentError(response.skipped(0).reason());
      const std::string index = std::to_string(response.skipped(0).index());
      status.SetPayload(kInputPayload, absl::Cord(absl::string_view(index)));
      return status;
    }
  }
  return response;
}

template <typename Request, typename Response>
absl::StatusOr<Response> Call(const std::shared_ptr<grpc::Channel>& channel,
                              grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                           Response*),
                              const Request& request) {
  Stub stub(channel);
  const absl::Time last_try = absl::Now() + kPatience;
  while (true) {
    grpc::ClientContext context;
    Response response;
    const grpc::Status status = (stub.*method)(&context, request, &response);
    if (status.ok()) return WithNoneSkipped(std::move(response));
    if (!IsWorthRetrying(status.error_code()) || absl::Now() >= last_try) {
      return absl::Status(static_cast<absl::StatusCode>(status.error_code()),
                          status.error_message());
    }
    absl::SleepFor(kPause);
  }
}

template <typename Request>
Request RequestFor(const std::string& tokenizer, const StringList& texts, bool add_special_tokens) {
  Request request;
  request.set_tokenizer(tokenizer);
  request.set_skip_bad_inputs(true);
  request.mutable_options()->set_add_special_tokens(add_special_tokens);
  for (size_t i = 0; i < texts.size(); ++i) request.add_inputs()->set_text(std::string(texts[i]));
  return request;
}

std::span<const uint32_t> SpanOf(const google::protobuf::RepeatedField<uint32_t>& field) {
  return {field.data(), static_cast<size_t>(field.size())};
}

void Describe(const ChatOptions& options, v1::ChatOptions& message) {
  if (options.template_name) message.set_template_name(*options.template_name);
  // The core's enums have the API's values, except that ChatLoss lacks the API's unspecified 0.
  message.set_ending(static_cast<v1::ChatEnding>(options.ending));
  message.set_loss(static_cast<v1::ChatLoss>(static_cast<int>(options.loss) + 1));
  message.set_dialect(static_cast<v1::ChatDialect>(options.dialect));
  for (const std::string& role : options.untrusted_roles) message.add_untrusted_roles(role);
  if (options.now) message.set_now(*options.now);
  message.set_max_tokens(options.max_tokens);
  message.set_variables_json(options.variables);
}

template <typename T>
std::vector<T> Elements(const v1::Tensor& tensor) {
  std::vector<T> elements(tensor.data().size() / sizeof(T));
  std::ranges::copy(tensor.data(), reinterpret_cast<char*>(elements.data()));
  return elements;
}

}  // namespace

std::optional<size_t> InputAtFault(const absl::Status& status) {
  const auto index = status.GetPayload(kInputPayload);
  return index ? std::optional(std::stoull(std::string(*index))) : std::nullopt;
}

absl::Status Client::Encode(const StringList& texts, bool add_special_tokens,
                            absl::FunctionRef<void(size_t, const Tokens&)> visit) const {
  auto request = RequestFor<v1::EncodeRequest>(tokenizer_, texts, add_special_tokens);
  for (const v1::Field field :
       {v1::FIELD_IDS, v1::FIELD_TOKENS, v1::FIELD_OFFSETS, v1::FIELD_SPECIAL_TOKENS_MASK}) {
    request.mutable_options()->add_fields(field);
  }
  TF_ASSIGN_OR_RETURN(const auto response, Call(channel_, &Stub::Encode, request));
  size_t index = 0;
  std::vector<std::string_view> spellings;
  for (const v1::Encoding& encoding : response.encodings()) {
    spellings.assign(encoding.tokens().begin(), encoding.tokens().end());
    visit(index++, {.ids = SpanOf(encoding.ids()),
                    .spellings = spellings,
                    .starts = SpanOf(encoding.offset_starts()),
                    .ends = SpanOf(encoding.offset_ends()),
                    .from_frame = SpanOf(encoding.special_tokens_mask())});
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<uint32_t>> Client::Count(const StringList& texts,
                                                    bool add_special_tokens) const {
  const auto request = RequestFor<v1::CountTokensRequest>(tokenizer_, texts, add_special_tokens);
  TF_ASSIGN_OR_RETURN(const auto response, Call(channel_, &Stub::CountTokens, request));
  return std::vector<uint32_t>(response.counts().begin(), response.counts().end());
}

absl::StatusOr<std::vector<uint32_t>> Client::CountEndingIn(uint32_t last, const StringList& texts,
                                                            bool add_special_tokens) const {
  const auto request = RequestFor<v1::EncodeRequest>(tokenizer_, texts, add_special_tokens);
  TF_ASSIGN_OR_RETURN(const auto response, Call(channel_, &Stub::Encode, request));
  std::vector<uint32_t> counts;
  for (const v1::Encoding& encoding : response.encodings()) {
    const std::span<const uint32_t> ids = SpanOf(encoding.ids());
    counts.push_back(ids.size() + (!ids.empty() && ids.back() != last ? 1 : 0));
  }
  return counts;
}

absl::StatusOr<std::vector<ChunkSpan>> Client::Chunk(const StringList& texts,
                                                     const ChunkingOptions& options) const {
  auto request = RequestFor<v1::ChunkRequest>(tokenizer_, texts, options.add_special_tokens);
  request.mutable_options()->set_offset_unit(v1::OFFSET_UNIT_UTF8_BYTES);
  request.mutable_chunking()->set_max_tokens(options.max_tokens);
  request.mutable_chunking()->set_overlap_tokens(options.overlap_tokens);
  request.mutable_chunking()->set_prefix(options.prefix);
  TF_ASSIGN_OR_RETURN(const auto response, Call(channel_, &Stub::Chunk, request));
  std::vector<ChunkSpan> chunks;
  for (const v1::TextChunk& chunk : response.chunks()) {
    chunks.push_back(
        {chunk.input_index(), {chunk.span().start(), chunk.span().end()}, chunk.tokens()});
  }
  return chunks;
}

absl::StatusOr<ChatView> Client::View(const Chat& chat, const ChatOptions& options) const {
  v1::RenderChatRequest render;
  render.set_tokenizer(tokenizer_);
  v1::Chat& message = *render.add_inputs()->mutable_chat();
  message.set_messages_json(std::string(chat.messages));
  message.set_tools_json(std::string(chat.tools));
  message.set_variables_json(std::string(chat.variables));
  render.mutable_options()->set_offset_unit(v1::OFFSET_UNIT_UTF8_BYTES);
  Describe(options, *render.mutable_options()->mutable_chat());

  v1::CollateRequest collate;
  collate.set_tokenizer(tokenizer_);
  collate.set_skip_bad_inputs(true);
  *collate.mutable_inputs() = render.inputs();
  *collate.mutable_options() = render.options();
  collate.mutable_options()->add_fields(v1::FIELD_LABELS);
  collate.mutable_options()->add_fields(v1::FIELD_OFFSETS);
  collate.mutable_collation()->mutable_unpadded();
  TF_ASSIGN_OR_RETURN(const auto collated, Call(channel_, &Stub::Collate, collate));

  TF_ASSIGN_OR_RETURN(const auto rendered, Call(channel_, &Stub::RenderChat, render));
  const v1::RenderedChat& report = rendered.chats(0);
  ChatView view{.text = report.text(),
                .tokens = report.tokens(),
                .dropped_messages = static_cast<size_t>(report.dropped_messages_size()),
                .warnings = {report.warnings().begin(), report.warnings().end()}};
  const std::vector<int32_t> labels = Elements<int32_t>(collated.batch().labels());
  const std::vector<Span> offsets = Elements<Span>(collated.batch().offsets());
  for (size_t i = 0; i < labels.size(); ++i) {
    if (labels[i] < 0) continue;
    ++view.trained_tokens;
    if (i == 0 || labels[i - 1] < 0) view.trained.push_back(offsets[i]);
    view.trained.back().end = offsets[i].end;
  }
  return view;
}

absl::StatusOr<std::vector<std::string>> Client::Decode(
    std::span<const std::vector<uint32_t>> sequences, bool skip_special_tokens) const {
  // Decode passes over an id that has no token, but CountTokens names it.
  v1::CountTokensRequest check;
  v1::DecodeRequest request;
  check.set_tokenizer(tokenizer_);
  check.set_skip_bad_inputs(true);
  request.set_tokenizer(tokenizer_);
  request.set_skip_special_tokens(skip_special_tokens);
  for (const std::vector<uint32_t>& ids : sequences) {
    v1::TokenIds& sequence = *request.add_sequences();
    sequence.mutable_ids()->Add(ids.begin(), ids.end());
    *check.add_inputs()->mutable_token_ids() = sequence;
  }
  TF_RETURN_IF_ERROR(Call(channel_, &Stub::CountTokens, check).status());
  TF_ASSIGN_OR_RETURN(const auto response, Call(channel_, &Stub::Decode, request));
  return std::vector<std::string>(response.texts().begin(), response.texts().end());
}

absl::StatusOr<uint32_t> Client::EndOfSequenceId() const {
  // An empty call gets the server's own error if the tokenizer's name is unknown.
  TF_RETURN_IF_ERROR(Count({}, false).status());
  TF_ASSIGN_OR_RETURN(const auto response,
                      Call(channel_, &Stub::ListTokenizers, v1::ListTokenizersRequest()));
  for (const v1::TokenizerInfo& info : response.tokenizers()) {
    if (!tokenizer_.empty() && info.name() != tokenizer_) continue;
    if (info.has_eos_token_id()) return info.eos_token_id();
    break;
  }
  return InvalidArgument("the tokenizer has no end-of-sequence token");
}

}  // namespace tokenfeed::commands
