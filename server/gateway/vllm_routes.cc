#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/base/status.h"
#include "core/collation/excerpt.h"
#include "server/gateway/json_body.h"
#include "server/gateway/json_reply.h"
#include "server/gateway/openai_chat.h"
#include "server/gateway/routes.h"
#include "server/handlers/operations.h"

namespace tokenfeed::server {
namespace {

using Endpoint = absl::Status (*)(JsonBody&, ServedTokenizer&, const Call&, JsonReply&);

// What `truncate_prompt_tokens` and `truncation_side` ask for.
struct PromptCut {
  uint64_t most = UINT64_MAX;
  bool keeps_start = false;
};

absl::StatusOr<PromptCut> ReadCut(JsonBody& body) {
  PromptCut cut;
  TF_ASSIGN_OR_RETURN(const std::optional<int64_t> most,
                      body.Integer(body["truncate_prompt_tokens"]));
  TF_ASSIGN_OR_RETURN(const std::optional<std::string> side, body.Text(body["truncation_side"]));
  if (most && *most < 1) {
    return InvalidArgument(
        "truncate_prompt_tokens must be positive, as the engine's max_model_len is not known here");
  }
  if (side && side != "left" && side != "right") {
    return InvalidArgument(R"(truncation_side must be "left" or "right")");
  }
  if (most) cut.most = *most;
  cut.keeps_start = side == "right";
  return cut;
}

// Returns the input's ids, truncated as `cut` asks. The special tokens around the text are kept,
// unless they alone exceed the limit.
std::vector<TokenId> IdsOf(EncodedInput input, const PromptCut& cut) {
  const uint32_t kept = std::min<uint64_t>(input.length(), cut.most);
  if (const uint32_t excess = input.length() - kept; excess <= input.first.size()) {
    cut.keeps_start ? input.first.end -= excess : input.first.start += excess;
  }
  const uint32_t start = cut.keeps_start ? 0 : input.length() - kept;
  std::vector<TokenId> ids(kept);
  TensorCursor out(DataType::kInt32, ids.data());
  WriteField(Field::kIds, input, {start, start + kept}, out);
  return ids;
}

absl::StatusOr<std::vector<std::vector<TokenId>>> EncodePrompts(std::span<const Input> prompts,
                                                                bool is_chat, const PromptCut& cut,
                                                                JsonBody& body,
                                                                ServedTokenizer& served,
                                                                const Call& call) {
  TF_ASSIGN_OR_RETURN(const std::optional<bool> adds, JsonBody::Flag(body["add_special_tokens"]));
  TF_ASSIGN_OR_RETURN(
      const auto results,
      served.Encode(prompts, {.add_special_tokens = adds.value_or(!is_chat)}, call.executor));
  std::vector<std::vector<TokenId>> rows;
  for (const absl::StatusOr<EncodedInput>& result : results) {
    Checkpoint();
    TF_RETURN_IF_ERROR(WithContext("prompt", result.status()));
    rows.push_back(IdsOf(*result, cut));
  }
  return rows;
}

int64_t MaxModelLength(const ServedTokenizer& served) {
  return served.info().model_max_length.value_or(INT32_MAX);
}

absl::Status WriteRendered(std::span<const TokenId> ids, const ServedTokenizer& served,
                           JsonReply& reply) {
  if (ids.empty()) return InvalidArgument("the prompt has no tokens");
  reply.Raw(R"({"token_ids":)")
      .Ids(ids)
      .Raw(R"(,"features":null,"model":)")
      .Text(served.name())
      .Raw("}");
  return absl::OkStatus();
}

absl::Status TokenizeEndpoint(JsonBody& body, ServedTokenizer& served, const Call& call,
                              JsonReply& reply) {
  TF_ASSIGN_OR_RETURN(const std::optional<bool> spells, JsonBody::Flag(body["return_token_strs"]));
  TF_ASSIGN_OR_RETURN(std::optional<std::string> text, body.Text(body["prompt"]));
  const bool is_chat = !body["messages"].json.empty();
  if (is_chat == text.has_value())
    return InvalidArgument("the request must have either a prompt or messages, and not both");
  if (is_chat) {
    TF_ASSIGN_OR_RETURN(text, RenderOpenAiChat(body, served, call.limits));
  }
  const Input prompt = *text;
  TF_ASSIGN_OR_RETURN(const auto rows,
                      EncodePrompts({&prompt, 1}, is_chat, {}, body, served, call));
  reply.Raw(R"({"count":)")
      .Integer(std::ssize(rows[0]))
      .Raw(R"(,"max_model_len":)")
      .Integer(MaxModelLength(served));
  reply.Raw(R"(,"tokens":)").Ids(rows[0]).Raw(R"(,"token_strs":)");
  if (spells != true) {
    reply.Raw("null}");
    return absl::OkStatus();
  }
  const char* gap = "";
  reply.Raw("[");
  for (const TokenId id : rows[0]) {
    Checkpoint();
    TF_RETURN_IF_ERROR(call.limits.CheckReply(reply.size()));
    reply.Raw(std::exchange(gap, ",")).Text(served.tokenizer().TokenOf(id).value_or(""));
  }
  reply.Raw("]}");
  return absl::OkStatus();
}

absl::Status DetokenizeEndpoint(JsonBody& body, ServedTokenizer& served, const Call& call,
                                JsonReply& reply) {
  TF_ASSIGN_OR_RETURN(std::vector<TokenId> ids, body.Ids(body["tokens"]));
  WithSequences request;
  request.message.set_tokenizer(served.name());
  request.sequences.push_back({std::move(ids)});
  TF_ASSIGN_OR_RETURN(auto planned, Decode(request, call));
  TF_ASSIGN_OR_RETURN(const DecodedTexts decoded, planned.make(call));
  reply.Raw(R"({"prompt":)").Text(decoded.texts[0]).Raw("}");
  return absl::OkStatus();
}

absl::Status RenderChatEndpoint(JsonBody& body, ServedTokenizer& served, const Call& call,
                                JsonReply& reply) {
  TF_ASSIGN_OR_RETURN(const PromptCut cut, ReadCut(body));
  TF_ASSIGN_OR_RETURN(const std::string text, RenderOpenAiChat(body, served, call.limits));
  const Input prompt = text;
  TF_ASSIGN_OR_RETURN(const auto rows,
                      EncodePrompts({&prompt, 1}, /*is_chat=*/true, cut, body, served, call));
  return WriteRendered(rows[0], served, reply);
}

// `prompt` is a text, a list of ids, or a list of either.
absl::Status RenderCompletionEndpoint(JsonBody& body, ServedTokenizer& served, const Call& call,
                                      JsonReply& reply) {
  for (const char* name : {"prompt_embeds", "suffix"}) {
    if (!body[name].json.empty()) return InvalidArgument("%s is not supported", name);
  }
  TF_ASSIGN_OR_RETURN(const PromptCut cut, ReadCut(body));
  std::vector items = {body["prompt"]};
  if (items[0].json.empty()) return InvalidArgument("the request has no prompt");
  if (ListOpensWith(items[0].json, "[\"")) {
    TF_ASSIGN_OR_RETURN(items, body.Items(body["prompt"], call.limits.max_inputs));
    TF_RETURN_IF_ERROR(call.limits.CheckInputs(items.size()));
  }
  std::vector<std::optional<std::string>> texts(items.size());
  std::vector<Input> prompts;
  for (size_t i = 0; i < items.size(); ++i) {
    if (items[i].json.starts_with('[')) {
      TF_ASSIGN_OR_RETURN(std::vector<TokenId> ids, body.Ids(items[i]));
      prompts.emplace_back(TokenIds{std::move(ids)});
    } else {
      TF_ASSIGN_OR_RETURN(texts[i], body.Text(items[i]));
      prompts.emplace_back(*texts[i]);
    }
  }
  TF_ASSIGN_OR_RETURN(const auto rows,
                      EncodePrompts(prompts, /*is_chat=*/false, cut, body, served, call));
  const char* opening = "[";
  for (const std::vector<TokenId>& ids : rows) {
    TF_RETURN_IF_ERROR(WriteRendered(ids, served, reply.Raw(std::exchange(opening, ","))));
  }
  reply.Raw("]");
  return absl::OkStatus();
}

absl::StatusOr<Reply> ListModels(std::string_view /*request*/, const Call& call) {
  JsonReply reply;
  const char* gap = "";
  reply.Raw(R"({"object":"list","data":[)");
  for (const ServedTokenizer* served : call.catalog.All()) {
    reply.Raw(std::exchange(gap, ",")).Raw(R"({"id":)").Text(served->name());
    reply.Raw(R"(,"object":"model","created":0,"owned_by":"tokenfeed","root":)")
        .Text(served->name());
    reply.Raw(R"(,"parent":null,"max_model_len":)")
        .Integer(MaxModelLength(*served))
        .Raw(R"(,"permission":[]})");
  }
  return reply.Raw("]}").Take();
}

HttpRoute Post(const char* path, Endpoint endpoint) {
  const auto handler = [endpoint](std::string_view request,
                                  const Call& call) -> absl::StatusOr<Reply> {
    TF_ASSIGN_OR_RETURN(JsonBody body, JsonBody::Parse(request));
    TF_ASSIGN_OR_RETURN(const std::optional<std::string> model, body.Text(body["model"]));
    TF_ASSIGN_OR_RETURN(ServedTokenizer* const served, call.catalog.Find(model.value_or("")));
    JsonReply reply;
    TF_RETURN_IF_ERROR(endpoint(body, *served, call, reply));
    return reply.Take();
  };
  return {"POST", path, {.name = path, .handler = handler}};
}

}  // namespace

std::vector<HttpRoute> VllmRoutes() {
  return {Post("/tokenize", TokenizeEndpoint),
          Post("/detokenize", DetokenizeEndpoint),
          Post("/v1/chat/completions/render", RenderChatEndpoint),
          Post("/v1/completions/render", RenderCompletionEndpoint),
          {"GET", "/v1/models", {.name = "/v1/models", .handler = ListModels}}};
}

HttpRoute HealthRoute(std::function<bool()> is_serving) {
  const auto handler = [is_serving = std::move(is_serving)](
                           std::string_view /*request*/,
                           const Call& /*call*/) -> absl::StatusOr<Reply> {
    if (!is_serving()) return absl::UnavailableError("the server is stopping, or has no tokenizer");
    return JsonReply().Take();
  };
  return {"GET", "/health", {.name = "/health", .handler = handler, .is_probe = true}};
}

}  // namespace tokenfeed::server
