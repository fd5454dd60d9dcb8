#include "server/messages/chat_reader.h"

#include "server/messages/option_reader.h"

namespace tokenfeed::server {

absl::StatusOr<ChatOptions> ReadChatOptions(const v1::ChatOptions& options, const Limits& limits) {
  using enum ChatEnding;
  using enum ChatLoss;
  using enum ChatDialect;
  constexpr int kMostRoles = 1000;
  if (options.has_template_source() && !limits.allow_request_templates) {
    return absl::PermissionDeniedError(
        "template_source needs a server that was started with --allow-request-templates");
  }
  if (options.untrusted_roles_size() > kMostRoles) {
    return InvalidArgument("untrusted_roles has more than %d roles", kMostRoles);
  }
  ChatOptions read{
      .untrusted_roles = {options.untrusted_roles().begin(), options.untrusted_roles().end()},
      .max_tokens = options.max_tokens(),
      .variables = options.variables_json()};
  if (options.has_template_name()) read.template_name = options.template_name();
  if (options.has_template_source()) read.template_source = options.template_source();
  if (options.has_now()) read.now = options.now();
  TF_ASSIGN_OR_RETURN(read.ending,
                      ReadEnum("ending", options.ending(),
                               {kAsLastMessage, kGenerationPrompt, kContinueFinalMessage}));
  TF_ASSIGN_OR_RETURN(
      read.loss, ReadEnum("loss", options.loss(), {kAssistant, kAssistant, kLastExchange, kAll}));
  TF_ASSIGN_OR_RETURN(read.dialect,
                      ReadEnum("dialect", options.dialect(), {kTransformers, kOpenAi}));
  return read;
}

}  // namespace tokenfeed::server
