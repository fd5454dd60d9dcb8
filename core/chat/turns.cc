#include "core/chat/turns.h"

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"

#include "core/chat/jinja/strings.h"
#include "core/text/utf8.h"

namespace tokenfeed::chat {
namespace {

using jinja::Rendering;
using jinja::StripEnd;
using jinja::StripStart;

// What follows the last run for which `test` holds.
template <typename Test>
std::string_view TextAfterLast(const Rendering& rendering, Test test) {
  const auto last = std::find_if(rendering.runs.rbegin(), rendering.runs.rend(),
                                 [&](jinja::Run run) { return test(run.origin); });
  return std::string_view(rendering.text).substr(last == rendering.runs.rend() ? 0 : last->end);
}

// Whether `at` lies within something like <think> or [INST], which need not be one token.
bool IsInTag(std::string_view text, size_t at) {
  const size_t last = text.substr(0, at).find_last_of("<[>] \n");
  return last != std::string_view::npos && (text[last] == '<' || text[last] == '[');
}

// The generation prompt after some message, less what belongs to that message.
struct Prompt {
  // The generation prompt can vary within a chat. These two fields are the key under which one is
  // reused.
  std::string_view previous_role;
  std::string_view gap;  // The text from the last data to the turn's first byte.

  std::string text;
  Markers markers;
};

class TurnFinder {
 public:
  TurnFinder(const Transcript& transcript, const Prompter& prompter, const MarkerFinder& finder)
      : transcript_(transcript),
        text_(transcript.rendering.text),
        prompter_(prompter),
        finder_(finder),
        facts_(prompter.conversation().messages.size() + 1) {}

  std::vector<Turn> Find() {
    const std::vector<Stretch>& stretches = transcript_.stretches;
    for (size_t i = 0; i < transcript_.shown.size(); ++i)
      facts_[transcript_.shown[i].origin.owner].place = i;
    for (const Stretch& stretch : stretches)
      facts_[stretch.owner].has_data |= !stretch.data.empty();
    std::vector<Turn> turns;
    uint32_t data_end = 0;
    for (size_t i = 0; i < stretches.size(); ++i) {
      Checkpoint();
      const Stretch& stretch = stretches[i];
      if (IsPartOfTurn(i)) {
        const bool opens = !std::exchange(facts_[stretch.owner].opened, true);
        Span bytes{opens ? SkipPrompt(stretch, data_end) : stretch.bytes.start, 0};
        bytes.end = FindEnd(i, bytes.start);
        if (!turns.empty()) bytes.start = std::max(bytes.start, turns.back().bytes.end);
        if (bytes.start < bytes.end) turns.push_back({stretch.owner, bytes});
      }
      if (!stretch.data.empty()) data_end = stretch.data.end;
    }
    return turns;
  }

 private:
  struct Facts {
    uint32_t place = 0;  // Among the shown messages.
    bool has_data = false;
    bool opened = false;
  };

  bool IsPartOfTurn(size_t index) const {
    const std::vector<Stretch>& stretches = transcript_.stretches;
    const Stretch& stretch = stretches[index];
    if (stretch.owner == 0 || !prompter_.conversation().Of(stretch.owner).is_assistant())
      return false;
    const Facts& facts = facts_[stretch.owner];
    if (!facts.opened) return !stretch.data.empty() || !facts.has_data;
    // This is a later stretch of a turn that has begun. It may be only the name of a call, quoted
    // in the middle of a tool's result, and is then not part of the turn.
    const uint32_t before = stretches[index - 1].owner;
    if (before == 0) return true;
    return IsHostedBy(before, stretch.owner) &&
           (index + 1 == stretches.size() || stretches[index + 1].owner != before);
  }

  bool IsHostedBy(uint32_t guest, uint32_t host) const {
    return guest != 0 && transcript_.rendering.hosts[guest] == host;
  }

  const Prompt& PromptFor(const Stretch& stretch, uint32_t data_end) {
    // A template that numbers its turns has a different gap before each. This limit keeps it from
    // being probed once for every turn.
    constexpr int kMostProbesForRole = 4;
    const std::span<const jinja::Value> before =
        transcript_.shown.first(facts_[stretch.owner].place);
    const std::string_view role =
        before.empty() ? "" : prompter_.conversation().Of(before.back().origin.owner).role;
    const std::string_view gap =
        Span{std::min(data_end, stretch.bytes.start), stretch.bytes.start}.In(text_);
    int probes = 0;
    for (const Prompt& known : prompts_) {
      if (known.previous_role == role && (known.gap == gap || ++probes == kMostProbesForRole))
        return known;
    }
    std::optional<Rendering> probe;
    if (!before.empty()) probe = prompter_.Probe(before, ChatEnding::kGenerationPrompt);
    const bool follows_before = probe.has_value();
    if (!probe) probe = prompter_.Probe({"user"}, ChatEnding::kGenerationPrompt);
    std::string_view text;
    if (const std::string_view tail = probe ? TextAfterLast(*probe, IsData) : "";
        tail.starts_with(gap)) {
      text = tail.substr(gap.size());
    } else if (probe) {
      // The template closes the previous message differently when it is the last, so the gap does
      // not match. Take the text after that message instead.
      text = TextAfterLast(*probe, [](jinja::Origin origin) { return origin.owner != 0; });
      if (text.empty() && follows_before) text = AddedByPrompt(before, probe->text);
    }
    prompts_.push_back({role, gap, std::string(text), finder_.Find(text)});
    return prompts_.back();
  }

  // For a template that writes the prompt within its loop.
  std::string_view AddedByPrompt(std::span<const jinja::Value> messages,
                                 std::string_view prompted) const {
    const std::optional<Rendering> bare = prompter_.Probe(messages, ChatEnding::kAsLastMessage);
    return bare && prompted.starts_with(bare->text) ? prompted.substr(bare->text.size()) : "";
  }

  // Returns the position after as much of the prompt as the stretch starts with. Differences in
  // white space are passed over, and the match ends within no marker, tag or word.
  uint32_t SkipPrompt(const Stretch& stretch, uint32_t data_end) {
    const Prompt& prompt = PromptFor(stretch, data_end);
    const std::string_view own = text_.substr(0, stretch.bytes.end);
    const auto is_edge = [](std::string_view text, const Markers& markers, size_t at) {
      if (at == 0 || at == text.size()) return true;
      const Piece* const marker = markers.Holding(at);
      return (marker == nullptr || marker->span.start == at) && !utf8::IsContinuation(text[at]) &&
             !(absl::ascii_isalnum(text[at - 1]) && absl::ascii_isalnum(text[at]));
    };
    size_t edge = stretch.bytes.start;
    for (size_t at = edge, in_prompt = 0; at < own.size() && in_prompt < prompt.text.size();) {
      Checkpoint();
      if (own[at] != prompt.text[in_prompt]) {
        if (absl::ascii_isspace(own[at])) {
          ++at;
        } else if (absl::ascii_isspace(prompt.text[in_prompt])) {
          ++in_prompt;
        } else {
          break;
        }
        continue;
      }
      ++at;
      ++in_prompt;
      const bool meets_data = !stretch.data.empty() && at == stretch.data.start;
      const bool cuts_tag = in_prompt < prompt.text.size() && IsInTag(prompt.text, in_prompt);
      if (!cuts_tag && is_edge(prompt.text, prompt.markers, in_prompt) &&
          (meets_data || is_edge(own, transcript_.markers, at))) {
        edge = at;
      }
    }
    return edge;
  }

  uint32_t FindEnd(size_t index, uint32_t start) {
    const Stretch& stretch = transcript_.stretches[index];
    const Markers& markers = transcript_.markers;
    const uint32_t end = start + StripEnd(Span{start, stretch.bytes.end}.In(text_)).size();
    const Span closer{std::min(std::max(start, stretch.data.end), end), end};
    // Some templates go on to open the next turn.
    if (const Piece* const eos = markers.EndOfSequenceIn(closer)) return eos->span.end;
    if (index + 1 == transcript_.stretches.size()) return end;

    const Stretch& next = transcript_.stretches[index + 1];
    const bool prompt_follows =
        transcript_.ends_in_prompt && next.owner == 0 && next.bytes.end == text_.size();
    const Piece* const stop = markers.Holding(text_.size() - StripStart(text_.substr(end)).size());
    if (stop == nullptr || (!next.data.empty() && stop->span.end > next.data.start)) return end;
    if (prompt_follows && markers.EndOfSequenceIn(stop->span) == nullptr) return end;
    const bool is_stopped = end > start && markers.EndOfSequenceIn({end - 1, end}) != nullptr;
    const bool is_open =
        IsHostedBy(next.owner, stretch.owner) || closer.empty() || TurnsHaveNoCloser();
    return is_open && !is_stopped ? stop->span.end : end;
  }

  // Whether the template writes nothing after the content of a final assistant message. If so, a
  // marker at the end of a turn only closes something like a tool call, and the turn is still open.
  bool TurnsHaveNoCloser() {
    if (!no_closer_) {
      const auto probe = prompter_.Probe({"user", "assistant"}, ChatEnding::kAsLastMessage);
      no_closer_ = probe && StripEnd(TextAfterLast(*probe, IsData)).empty();
    }
    return *no_closer_;
  }

  const Transcript& transcript_;
  std::string_view text_;
  const Prompter& prompter_;
  const MarkerFinder& finder_;
  std::vector<Facts> facts_;  // By owner.
  std::vector<Prompt> prompts_;
  std::optional<bool> no_closer_;
};

}  // namespace

std::vector<Turn> FindTurns(const Transcript& transcript, const Prompter& prompter,
                            const MarkerFinder& finder) {
  return TurnFinder(transcript, prompter, finder).Find();
}

}  // namespace tokenfeed::chat
