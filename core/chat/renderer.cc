#include "core/chat/renderer.h"

#include <algorithm>
#include <utility>

#include "core/base/pacing.h"
#include "core/base/status.h"
#include "core/chat/conversation.h"
#include "core/chat/labels.h"
#include "core/chat/prompter.h"
#include "core/chat/warnings.h"

namespace tokenfeed {
namespace {

using jinja::Value;

void AddSpan(Span span, std::vector<Span>& spans) {
  if (!spans.empty() && spans.back().end == span.start) {
    spans.back().end = span.end;
  } else {
    spans.push_back(span);
  }
}

std::vector<Span> FindUntrusted(const jinja::Rendering& rendering,
                                const chat::Conversation& conversation) {
  std::vector<Span> spans;
  uint32_t start = 0;
  PacedForEach(rendering.runs, [&](jinja::Run run) {
    const Span bytes{std::exchange(start, run.end), run.end};
    const bool is_messages = chat::IsData(run.origin) && run.origin.owner != 0;
    if (is_messages && conversation.Of(run.origin.owner).untrusted) AddSpan(bytes, spans);
  });
  return spans;
}

// The messages that are kept, and their text.
struct Selection {
  std::vector<Value> shown;
  std::vector<uint32_t> dropped;  // Positions among the caller's messages.
  jinja::Rendering rendering;
};

// Drops the fewest of the oldest exchanges that make the text fit.
class Fitter {
 public:
  Fitter(const chat::Prompter& prompter, const ChatOptions& options,
         ChatRenderer::CountTokens count)
      : prompter_(prompter),
        conversation_(prompter.conversation()),
        options_(options),
        count_(count) {}

  absl::StatusOr<Selection> Fit() {
    Selection best = Without({});
    if (options_.max_tokens == 0) return best;
    TF_ASSIGN_OR_RETURN(uint32_t tokens, Count(best));
    if (tokens <= options_.max_tokens) return best;

    std::vector<uint32_t> starts;  // Of the exchanges.
    for (uint32_t i = 0; i < conversation_.messages.size(); ++i) {
      CheckpointNear(i);
      if (conversation_.messages[i].is_user()) starts.push_back(i);
    }
    if (starts.size() > 1) {
      best = Without({starts.front(), starts.back()});
      TF_ASSIGN_OR_RETURN(tokens, Count(best));
    }
    if (tokens > options_.max_tokens) {
      return InvalidArgument(
          "max_tokens is %d, but its last exchange and what comes before the first take %d",
          options_.max_tokens, tokens);
    }
    for (size_t too_few = 0, enough = starts.size() - 1; enough - too_few > 1;) {
      const size_t middle = (too_few + enough) / 2;
      Selection tried = Without({starts.front(), starts[middle]});
      TF_ASSIGN_OR_RETURN(tokens, Count(tried));
      (tokens <= options_.max_tokens ? enough : too_few) = middle;
      if (enough == middle) best = std::move(tried);
    }
    return best;
  }

 private:
  Selection Without(Span dropped) const {
    Selection selection;
    const std::vector<Value>& shown = conversation_.shown;
    for (size_t i = 0; i < shown.size(); ++i) {
      CheckpointNear(i);
      const uint32_t position = shown[i].origin.owner - 1;
      // System messages that a dialect has merged into the first place stay, wherever they were.
      const bool was_moved = i == 0 && position > 0;
      if (was_moved || position < dropped.start || position >= dropped.end) {
        selection.shown.push_back(shown[i]);
      } else {
        selection.dropped.push_back(position);
      }
    }
    selection.rendering = prompter_.Render(selection.shown, options_.ending);
    return selection;
  }

  absl::StatusOr<uint32_t> Count(const Selection& selection) const {
    const RenderedChat chat{.text = selection.rendering.text,
                            .untrusted = FindUntrusted(selection.rendering, conversation_)};
    return count_(chat.ToSegments());
  }

  const chat::Prompter& prompter_;
  const chat::Conversation& conversation_;
  const ChatOptions& options_;
  ChatRenderer::CountTokens count_;
};

}  // namespace

Segments RenderedChat::ToSegments() const {
  Segments segments{.sealed = true};
  auto next_trained = trained.begin();
  auto next_untrusted = untrusted.begin();
  for (uint32_t start = 0, end = 0; start < text.size(); start = end) {
    Checkpoint();
    end = text.size();
    // Whether `start` is in one of the spans. It also moves `end` back to where that changes.
    const auto is_in = [&](const std::vector<Span>& spans, auto& next) {
      if (next != spans.end() && next->end == start) ++next;
      if (next == spans.end()) return false;
      end = std::min(end, next->start <= start ? next->end : next->start);
      return next->start <= start;
    };
    const bool is_trained = is_in(trained, next_trained);
    const bool is_untrusted = is_in(untrusted, next_untrusted);
    segments.parts.push_back({Span{start, end}.In(text), !is_trained, is_untrusted});
  }
  return segments;
}

std::vector<uint32_t> RenderedChat::CountByMessage(std::span<const Span> offsets) const {
  std::vector<uint32_t> counts(message_count);
  auto run = owners.begin();
  // A token goes by its last byte, as its first may be a space from the text before it.
  PacedForEach(offsets, [&](Span token) {
    while (run->end < token.end) ++run;
    if (run->origin.owner != 0) ++counts[run->origin.owner - 1];
  });
  return counts;
}

struct ChatRenderer::Workspace::State {
  jinja::Runtime runtime;
  jinja::JsonReader reader;
};

ChatRenderer::Workspace::Workspace() : state_(std::make_unique<State>()) {}
ChatRenderer::Workspace::~Workspace() = default;

absl::StatusOr<ChatRenderer> ChatRenderer::Create(const ChatFormat& format, ChatOptions options) {
  ChatRenderer renderer(format, std::move(options));
  const ChatOptions& given = renderer.options_;
  if (given.template_source) {
    absl::StatusOr<ChatTemplate> compiled = ChatTemplate::Compile(*given.template_source);
    TF_RETURN_IF_ERROR(WithContext("template_source", compiled.status()));
    renderer.chosen_ = *std::move(compiled);
  } else if (given.template_name) {
    TF_ASSIGN_OR_RETURN(const ChatTemplate* const named, format.Find(*given.template_name));
    renderer.chosen_ = *named;
  }
  for (const std::string& role : given.untrusted_roles) {
    if (role.find(',') != std::string::npos) {
      return InvalidArgument("untrusted_roles has %s, which is not one role", Quoted(role));
    }
  }
  if (given.now) {
    constexpr int64_t kEndOfYear9999 = 253'402'300'800;
    if (*given.now < 0 || *given.now >= kEndOfYear9999) {
      return InvalidArgument("now is %d, which in seconds is no time from 1970 to 9999",
                             *given.now);
    }
    const std::time_t seconds = *given.now;
    gmtime_r(&seconds, &renderer.fixed_time_.emplace());
  }
  if (given.variables.empty()) return renderer;
  try {
    Workspace::State state;
    state.runtime.Reset(given.variables.size());
    chat::ReadVariables(given.variables, state.runtime, state.reader);
  } catch (const jinja::Failure& failure) {
    return WithContext("the chat options", failure.status());
  }
  return renderer;
}

absl::StatusOr<RenderedChat> ChatRenderer::Render(const Chat& chat, ChatDetail detail,
                                                  CountTokens count, Workspace& workspace) const {
  try {
    return RenderOrThrow(chat, detail, count, workspace);
  } catch (const jinja::Failure& failure) {
    return failure.status();
  }
}

absl::StatusOr<RenderedChat> ChatRenderer::RenderOrThrow(const Chat& chat, ChatDetail detail,
                                                         CountTokens count,
                                                         Workspace& workspace) const {
  const ChatTemplate* chosen = chosen_ ? &*chosen_ : nullptr;
  if (chosen == nullptr) {
    TF_ASSIGN_OR_RETURN(chosen, format_->Choose(!chat.tools.empty()));
  }
  auto& [runtime, reader] = *workspace.state_;
  runtime.Reset(chat.size() + options_.variables.size());
  runtime.set_now(fixed_time_);
  const chat::Conversation conversation =
      chat::ReadConversation(chat, options_, *format_, *chosen, runtime, reader);
  const chat::Prompter prompter(*chosen, conversation, runtime);
  TF_ASSIGN_OR_RETURN(Selection selection, Fitter(prompter, options_, count).Fit());

  RenderedChat rendered{.dropped_messages = std::move(selection.dropped),
                        .read_clock = runtime.read_clock()};
  if (!options_.untrusted_roles.empty()) {
    rendered.untrusted = FindUntrusted(selection.rendering, conversation);
  }
  if (detail == ChatDetail::kText) {
    rendered.text = std::move(selection.rendering.text);
    return rendered;
  }

  chat::Markers markers = format_->markers().Find(selection.rendering.text);
  chat::Transcript transcript{selection.shown, std::move(selection.rendering), std::move(markers)};
  transcript.stretches = chat::FindStretches(transcript.rendering, transcript.markers);
  transcript.ends_in_prompt = options_.ending == ChatEnding::kGenerationPrompt;
  const std::vector<chat::Turn> trained =
      chat::FindTrained(transcript, prompter, format_->markers(), options_.loss,
                        chosen->jinja.has_generation_marks());
  PacedForEach(trained, [&](const chat::Turn& turn) { AddSpan(turn.bytes, rendered.trained); });
  if (detail == ChatDetail::kReport) {
    rendered.message_count = conversation.messages.size();
    PacedForEach(transcript.stretches, [&](const chat::Stretch& stretch) {
      rendered.owners.push_back({stretch.bytes.end, {stretch.owner, jinja::Part::kNone}});
    });
    rendered.warnings = chat::FindWarnings(transcript, prompter, trained, options_);
  }
  rendered.text = std::move(transcript.rendering.text);
  return rendered;
}

}  // namespace tokenfeed
