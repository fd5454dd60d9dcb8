#include "core/chat/prompter.h"

#include <algorithm>
#include <vector>

#include "core/chat/jinja/sequence.h"
#include "core/chat/jinja/strings.h"
#include "core/chat/jinja/text.h"

namespace tokenfeed::chat {

using jinja::Dict;
using jinja::Fail;
using jinja::Kind;
using jinja::Part;
using jinja::Rendering;
using jinja::Value;

Rendering Prompter::Run(std::span<const Value> messages, const Value& tools,
                        bool add_generation_prompt) const {
  Dict* const variables = Dict::Make(runtime_, *conversation_.variables, 3);
  variables->Set(runtime_, Value::Text("messages"), Value::Sequence(Kind::kList, messages));
  variables->Set(runtime_, Value::Text("tools"), tools);
  variables->Set(runtime_, Value::Text("add_generation_prompt"),
                 Value::Bool(add_generation_prompt));
  // A probe may have two messages where the conversation has one.
  return chosen_.jinja.Render(runtime_, *variables, conversation_.messages.size() + 1);
}

Rendering Prompter::Render(std::span<const Value> messages, ChatEnding ending) const {
  try {
    if (ending == ChatEnding::kContinueFinalMessage) return Continue(messages);
    return Run(messages, conversation_.tools, ending == ChatEnding::kGenerationPrompt);
  } catch (const jinja::Failure& failure) {
    const bool refused = failure.kind() == jinja::Failure::Kind::kRefusal;
    throw jinja::Failure(failure.kind(), WithContext(refused ? "the chat template refuses it"
                                                             : "the chat template fails on it",
                                                     failure.status()));
  }
}

// Renders a chat that is to end inside its last message: appends a tag to that message, renders,
// and cuts the text where the tag appears. The tag is the one that transformers uses, as a
// template's output may depend on its length or its final space.
Rendering Prompter::Continue(std::span<const Value> messages) const {
  constexpr std::string_view kTag = "CONTINUE_FINAL_MESSAGE_TAG ";
  constexpr std::string_view kBareTag = kTag.substr(0, kTag.size() - 1);
  Value text;
  const auto tagged = [&](const Value& given) {
    if (!given.is(Kind::kText)) Fail("the final message has no text to continue");
    text = given;
    return Concatenate(runtime_, given,
                       Value::Text(kTag, {messages.back().origin.owner, Part::kContent}));
  };
  Value content = Member(runtime_, messages.back(), "content");
  if (content.is(Kind::kList)) {
    const std::span<Value> parts = Collect(runtime_, content).items();
    const auto last = std::ranges::find_if(parts.rbegin(), parts.rend(), [&](const Value& part) {
      return !Member(runtime_, part, "text").is(Kind::kNone);
    });
    if (last == parts.rend()) Fail("the final message has no text to continue");
    *last = WithMember(runtime_, *last, "text", tagged(Member(runtime_, *last, "text")));
    content = Value::Sequence(Kind::kList, parts).With(content.origin);
  } else {
    content = tagged(content);
  }
  std::vector<Value> changed(messages.begin(), messages.end());
  changed.back() = WithMember(runtime_, changed.back(), "content", content);

  Rendering rendering = Run(changed, conversation_.tools, false);
  const std::string_view whole = rendering.text;
  const size_t at = FindLast(runtime_, whole, kBareTag);
  if (!chosen_.mentions_content || at == std::string_view::npos ||
      Find(runtime_, whole, jinja::StripStart(jinja::StripEnd(text.text()))) ==
          std::string_view::npos) {
    Fail("it does not write the whole of the final message, which therefore cannot be continued");
  }
  const bool trims = !whole.substr(at).starts_with(kTag);
  rendering.Truncate(trims ? jinja::StripEnd(whole.substr(0, at)).size() : at);
  return rendering;
}

std::optional<Rendering> Prompter::Probe(std::span<const Value> messages, ChatEnding ending) const {
  Value tools = conversation_.tools;
  tools.size = std::min(tools.size, 1U);
  try {
    return Run(messages, tools, ending == ChatEnding::kGenerationPrompt);
  } catch (const jinja::Failure& failure) {
    if (failure.kind() == jinja::Failure::Kind::kLimit) throw;
    return std::nullopt;
  }
}

std::optional<Rendering> Prompter::Probe(std::initializer_list<std::string_view> roles,
                                         ChatEnding ending) const {
  std::vector<Value> messages;
  for (const std::string_view role : roles) {
    const uint32_t owner = messages.size() + 1;
    Dict* const message = Dict::Make(runtime_, 2);
    message->Set(runtime_, Value::Text("role"), Value::Text(role, {owner, Part::kRole}));
    message->Set(runtime_, Value::Text("content"), Value::Text("x", {owner, Part::kContent}));
    messages.push_back(Value::Of(message).With(jinja::Origin{owner, Part::kMessage}));
  }
  return Probe(messages, ending);
}

}  // namespace tokenfeed::chat
