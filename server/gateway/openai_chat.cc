#include "server/gateway/openai_chat.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_replace.h"

#include "core/base/pacing.h"
#include "core/base/status.h"
#include "core/chat/renderer.h"
#include "core/records/records.h"

namespace tokenfeed::server {
namespace {

// The request's fields that reach the template, some of which chat_template_kwargs can set too.
struct TemplateArguments {
  JsonBody::Member source;
  std::string_view tools;
  std::string variables;  // An object. Of two members with one name, the later counts.

  void Set(std::string_view name, std::string_view json) {
    if (json.empty()) return;
    variables += variables.empty() ? '{' : ',';
    AppendJsonString(name, variables);
    PacedAppend(variables += ':', json);
  }
};

absl::StatusOr<TemplateArguments> ReadArguments(JsonBody& body) {
  TemplateArguments arguments{body["chat_template"], body["tools"].json};
  if (ListOpensWith(arguments.tools, "]")) arguments.tools = {};
  TF_ASSIGN_OR_RETURN(const std::optional<std::string> effort, body.Text(body["reasoning_effort"]));
  TF_ASSIGN_OR_RETURN(const auto keywords, body.Members(body["chat_template_kwargs"]));
  if (effort && std::ranges::count(keywords, "enable_thinking", &JsonBody::Member::name) == 0) {
    arguments.Set("enable_thinking", effort == "none" ? "false" : "true");
  }
  for (const JsonBody::Member& each : keywords) {
    if (each.json == "null" || each.json == R"("auto")") continue;  // To vLLM, both mean unset.
    if (each.name == "tools") {
      arguments.tools = each.json;
    } else if (each.name == "chat_template") {
      arguments.source = each;
    } else if (each.name != "add_generation_prompt" && each.name != "continue_final_message" &&
               each.name != "tokenize") {
      arguments.Set(each.name, each.json);
    }
  }
  for (const char* name : {"documents", "reasoning_effort"}) arguments.Set(name, body[name].json);
  if (!arguments.variables.empty()) arguments.variables += '}';
  return arguments;
}

absl::Status InRequestsWords(const absl::Status& status) {
  return {status.code(),
          absl::StrReplaceAll(status.message(), {{"messages_json", "messages"},
                                                 {"tools_json", "tools"},
                                                 {"variables_json", "chat_template_kwargs"}})};
}

absl::StatusOr<ChatEnding> ReadEnding(const JsonBody& body) {
  TF_ASSIGN_OR_RETURN(const std::optional<bool> prompts,
                      JsonBody::Flag(body["add_generation_prompt"]));
  TF_ASSIGN_OR_RETURN(const std::optional<bool> continues,
                      JsonBody::Flag(body["continue_final_message"]));
  if (continues != true)
    return prompts == false ? ChatEnding::kAsLastMessage : ChatEnding::kGenerationPrompt;
  if (prompts != true) return ChatEnding::kContinueFinalMessage;
  return InvalidArgument("continue_final_message and add_generation_prompt cannot both be true");
}

}  // namespace

absl::StatusOr<std::string> RenderOpenAiChat(JsonBody& body, const ServedTokenizer& served,
                                             const Limits& limits) {
  const std::string_view messages = body["messages"].json;
  if (messages.empty() || ListOpensWith(messages, "]"))
    return InvalidArgument("the request has no messages");
  TF_ASSIGN_OR_RETURN(const TemplateArguments arguments, ReadArguments(body));
  ChatOptions options{.dialect = ChatDialect::kOpenAi, .refuse_media = true};
  TF_ASSIGN_OR_RETURN(options.ending, ReadEnding(body));
  TF_ASSIGN_OR_RETURN(std::optional<std::string> source, body.Text(arguments.source));
  if (source == "") source.reset();
  if (source && served.chat_format().templates().contains(*source)) {
    options.template_name = std::move(source);
  } else if (source && !limits.allow_request_templates) {
    return InvalidArgument(
        "chat_template names none of the tokenizer's templates, and a template's source needs "
        "--allow-request-templates");
  } else {
    options.template_source = std::move(source);
  }
  TF_ASSIGN_OR_RETURN(const auto renderer,
                      ChatRenderer::Create(served.chat_format(), std::move(options)));
  ChatRenderer::Workspace workspace;
  const auto count = [](const Segments& /*text*/) { return 0U; };  // Nothing is dropped to fit.
  auto chat = renderer.Render({messages, arguments.tools, arguments.variables}, ChatDetail::kText,
                              count, workspace);
  if (!chat.ok()) return InRequestsWords(chat.status());
  return std::move(chat->text);
}

}  // namespace tokenfeed::server
