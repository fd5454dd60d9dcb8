#include "core/chat/openai.h"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "core/chat/jinja/sequence.h"
#include "core/chat/jinja/text.h"

namespace tokenfeed::chat {
namespace {

using jinja::Dict;
using jinja::Fail;
using jinja::Kind;
using jinja::ListWriter;
using jinja::Origin;
using jinja::Runtime;
using jinja::Value;

bool IsText(const Value& value, std::string_view text) {
  return value.is(Kind::kText) && value.text() == text;
}

// For a part of this type that is text, the member that holds it. Otherwise empty.
std::string_view TextMemberOf(std::string_view type) {
  if (type == "text" || type == "input_text" || type == "output_text") return "text";
  if (type == "tool_reference") return "name";
  return type == "refusal" || type == "thinking" ? type : "";
}

// What templates call a part of this type. Empty if it is unknown.
std::string_view MediumOf(std::string_view type) {
  if (type == "image_url" || type == "input_image") return "image";
  if (type == "audio_url" || type == "input_audio") return "audio";
  return type == "video_url" ? "video" : "";
}

class Adapter {
 public:
  Adapter(const ChatTemplate& chosen, bool refuse_media, Runtime& runtime,
          jinja::JsonReader& reader, Conversation& conversation)
      : chosen_(chosen),
        refuse_media_(refuse_media),
        runtime_(runtime),
        reader_(reader),
        conversation_(conversation) {}

  void Adapt() {
    for (Value& message : conversation_.shown) {
      number_ = message.origin.owner - 1;
      message = AdaptMessage(message);
    }
    if (!chosen_.knows_developer) TurnDevelopersIntoSystem();
    if (conversation_.tools.is(Kind::kList)) {
      ListWriter tools(runtime_);
      for (const Value& tool : conversation_.tools.items()) tools.Add(AdaptTool(tool));
      conversation_.tools = tools.Finish().With(conversation_.tools.origin);
    }
  }

 private:
  Value Get(const Value& dict, std::string_view key) { return Member(runtime_, dict, key); }

  Value Object(Origin origin, std::initializer_list<std::pair<std::string_view, Value>> members) {
    Dict* const dict = Dict::Make(runtime_, members.size());
    for (const auto& [key, value] : members) dict->Set(runtime_, Value::Text(key, origin), value);
    return Value::Of(dict).With(origin);
  }

  // With a further member, unless that is None.
  Value With(const Value& object, std::string_view key, const Value& value) {
    return value.is(Kind::kNone) ? object : WithMember(runtime_, object, key, value);
  }

  // Members that are None are left out later.
  Value AdaptMessage(const Value& message) {
    const Value role = Get(message, "role");
    if (!role.is(Kind::kText)) Fail("message %d has no role", number_);
    const auto only_for = [&](std::string_view wanted, std::string_view key) {
      return role.text() == wanted ? Get(message, key) : Value::None();
    };
    Value content = Get(message, "content");
    if (!IsTrue(content) && IsTrue(only_for("assistant", "refusal")))
      content = Get(message, "refusal");
    Value reasoning = only_for("assistant", "reasoning");
    if (reasoning.is(Kind::kNone)) reasoning = only_for("assistant", "reasoning_content");
    return Object({message.origin.owner, jinja::Part::kOther},
                  {{"role", role},
                   {"content", AdaptContent(content, role.text())},
                   {"tool_calls", AdaptCalls(only_for("assistant", "tool_calls"))},
                   {"reasoning", reasoning},
                   {"reasoning_content", reasoning},
                   {"tool_call_id", only_for("tool", "tool_call_id")},
                   {"name", Get(message, "name")},
                   {"task", Get(message, "task")},
                   {"tools", only_for("developer", "tools")}})
        .With(message.origin);
  }

  Value AdaptContent(const Value& content, std::string_view role) {
    const Origin origin{number_ + 1, jinja::Part::kContent};
    ListWriter parts(runtime_);
    const auto add = [&](const Value& given) {
      Value part = AdaptPart(given, origin);
      if (role == "system") part = WithoutBillingLine(part);
      if (!part.is(Kind::kNone)) parts.Add(part);
    };
    if (content.is(Kind::kList)) {
      std::ranges::for_each(content.items(), add);
    } else if (!content.is(Kind::kNone)) {
      add(content);
    }
    const bool only_text = std::ranges::all_of(
        parts.items(), [&](const Value& part) { return IsText(Get(part, "type"), "text"); });
    if (chosen_.takes_content_parts && !(role == "tool" && only_text))
      return parts.Finish().With(origin);
    if (!only_text)
      Fail("message %d has a part that is not text, and the template takes none", number_);
    return JoinTexts(parts.items(), origin, /*keep_empty=*/chosen_.takes_content_parts);
  }

  // Claude Code opens its system prompt with a line that differs in every request.
  Value WithoutBillingLine(const Value& part) {
    const Value text = Get(part, "text");
    if (!text.is(Kind::kText) || !text.text().starts_with("x-anthropic-billing-header"))
      return part;
    const size_t end = text.text().find('\n');
    if (end >= text.size - size_t{1}) return Value::None();
    return WithMember(runtime_, part, "text", Substring(text, end + 1, text.size));
  }

  // None for a part that is left out.
  Value AdaptPart(const Value& part, Origin origin) {
    const auto typed = [&](std::string_view type) { return Value::Text(type, origin); };
    if (part.is(Kind::kText)) return Object(origin, {{"type", typed("text")}, {"text", part}});
    const Value type = Get(part, "type");
    if (refuse_media_) RefuseMedium(part);
    if (!type.is(Kind::kText))
      Fail("message %d has content that is no string or typed part", number_);
    if (const std::string_view medium = MediumOf(type.text()); !medium.empty()) {
      return Object(origin, {{"type", typed(medium)}});
    }
    const std::string_view member = TextMemberOf(type.text());
    if ((IsText(type, "text") || IsText(type, "refusal")) && Get(part, member).is(Kind::kNone))
      return Value::None();
    if (member == "name" && chosen_.takes_content_parts)
      return Object(origin, {{"type", type}, {"name", Get(part, "name")}});
    if (member.empty() || !Get(part, member).is(Kind::kText)) {
      Fail("message %d has a part of type %s, which is unknown or lacks its text", number_,
           Quoted(type.text()));
    }
    return Object(origin, {{"type", typed("text")}, {"text", Get(part, member)}});
  }

  // vLLM also knows a part by its member, as in {"image_url": ...}.
  void RefuseMedium(const Value& part) {
    const Value type = Get(part, "type");
    for (const char* name :
         {"image_url", "input_image", "image_embeds", "image_pil", "audio_url", "input_audio",
          "audio_embeds", "video_url", "video_embeds", "prompt_embeds"}) {
      if (type.is(Kind::kText) ? type.text() == name : !Get(part, name).is(Kind::kNone)) {
        Fail(
            "message %d has a part of type %s: images, audio and video are not supported, as their "
            "tokens depend on their content",
            number_, name);
      }
    }
  }

  Value JoinTexts(std::span<const Value> parts, Origin origin, bool keep_empty) {
    if (parts.size() == 1) return Get(parts[0], "text");
    jinja::TextWriter out(runtime_);
    bool first = true;
    for (const Value& part : parts) {
      const Value text = Get(part, "text");
      if (!text.is(Kind::kText) || (text.size == 0 && !keep_empty)) continue;
      if (!std::exchange(first, false)) out.Append("\n", origin);
      out.Append(text);
    }
    return out.Finish();
  }

  Value AdaptCalls(const Value& calls) {
    if (!IsTrue(calls)) return Value::None();
    if (!calls.is(Kind::kList)) Fail("message %d has tool_calls that are no array", number_);
    ListWriter adapted(runtime_);
    for (const Value& call : calls.items()) {
      const Value function = Get(call, "function");
      if (!function.is(Kind::kDict)) Fail("message %d has a tool call without a function", number_);
      const Value arguments = ParseArguments(Get(function, "arguments"), call.origin);
      // In the order of OpenAI's own types, which templates that print a call as JSON show.
      const Value called =
          With(Object(call.origin, {{"arguments", arguments}}), "name", Get(function, "name"));
      const Value with_id = With(Object(call.origin, {}), "id", Get(call, "id"));
      adapted.Add(With(With(with_id, "function", called), "type", Get(call, "type")));
    }
    return adapted.Finish().With(calls.origin);
  }

  // Arguments that are not a JSON object become {} rather than an error. They stay in a
  // conversation's history, so an error would fail every later turn too.
  Value ParseArguments(const Value& given, Origin origin) {
    Value parsed = given;
    if (given.is(Kind::kText) && given.size > 0) {
      try {
        parsed = reader_.Read(runtime_, given.text(), origin);
      } catch (const jinja::Failure& failure) {
        if (failure.kind() != jinja::Failure::Kind::kMistake) throw;
      }
    }
    if (parsed.is(Kind::kDict)) return parsed;
    if (IsTrue(given)) {
      conversation_.warnings.push_back(SafeFormat(
          "message %d: a tool call's arguments are no JSON object, and became {}", number_));
    }
    return Object(origin, {});
  }

  Value AdaptTool(const Value& tool) {
    const Value function = Get(tool, "function");
    if (!Get(function, "name").is(Kind::kText)) Fail("a tool has no function with a name");
    const auto member = [&](std::string_view key) {
      return std::pair(key, Get(function, key).With(tool.origin));
    };
    const Value deferred = Get(tool, "defer_loading");
    Value adapted =
        Object(tool.origin, {member("name"), member("description"), member("parameters")});
    adapted = With(adapted, "strict", Get(function, "strict"));
    adapted = With(With(adapted, "defer_loading", deferred), "defer_loading",
                   Get(function, "defer_loading"));
    return With(Object(tool.origin,
                       {{"type", Value::Text("function", tool.origin)}, {"function", adapted}}),
                "defer_loading", deferred);
  }

  void TurnDevelopersIntoSystem() {
    bool any = false;
    for (Value& message : conversation_.shown) {
      const Value role = Get(message, "role");
      if (role.text() != "developer") continue;
      any = true;
      message = WithMember(runtime_, message, "role", Value::Text("system", role.origin));
      message = WithMember(runtime_, message, "tools", Value::None());
    }
    if (any) MergeSystemMessages();
  }

  void MergeSystemMessages() {
    std::vector<Value>& shown = conversation_.shown;
    const auto is_system = [&](const Value& message) {
      return Get(message, "role").text() == "system";
    };
    if (std::none_of(shown.begin() + 1, shown.end(), is_system)) return;
    const Value first = *std::ranges::find_if(shown, is_system);
    jinja::TextWriter merged(runtime_);
    for (const Value& message : shown) {
      if (!is_system(message)) continue;
      Value text = Get(message, "content");
      if (text.is(Kind::kList)) text = JoinTexts(text.items(), text.origin, /*keep_empty=*/true);
      if (text.size > 0 && !merged.bytes().empty()) merged.Append("\n\n", {});
      merged.Append(text);
    }
    std::erase_if(shown, is_system);
    const Value system = Object({first.origin.owner, jinja::Part::kOther},
                                {{"role", Get(first, "role")}, {"content", merged.Finish()}});
    shown.insert(shown.begin(), system.With(first.origin));
  }

  const ChatTemplate& chosen_;
  const bool refuse_media_;
  Runtime& runtime_;
  jinja::JsonReader& reader_;
  Conversation& conversation_;
  uint32_t number_ = 0;  // Of the message at hand, counted from 0.
};

}  // namespace

void AdaptOpenAi(const ChatTemplate& chosen, bool refuse_media, Runtime& runtime,
                 jinja::JsonReader& reader, Conversation& conversation) {
  Adapter(chosen, refuse_media, runtime, reader, conversation).Adapt();
}

}  // namespace tokenfeed::chat
