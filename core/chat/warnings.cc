#include "core/chat/warnings.h"

#include <algorithm>

#include "core/base/pacing.h"
#include "core/chat/jinja/strings.h"

namespace tokenfeed::chat {
namespace {

using jinja::Kind;
using jinja::Part;
using jinja::Value;

// What the template made of one message.
struct Fate {
  size_t content_bytes = 0;
  bool has_reasoning = false;
  bool has_calls = false;
  bool is_printed_as_python = false;
  bool is_unstopped = false;
  std::string_view spelt_marker;
};

class Inspector {
 public:
  Inspector(const Transcript& transcript, const Prompter& prompter)
      : transcript_(transcript),
        text_(transcript.rendering.text),
        conversation_(prompter.conversation()),
        runtime_(prompter.runtime()),
        fates_(conversation_.messages.size() + 1) {}

  void LookAtData() {
    uint32_t start = 0;
    const std::span<const Piece> markers = transcript_.markers.all();
    auto marker = markers.begin();
    PacedForEach(transcript_.rendering.runs, [&](jinja::Run run) {
      const Span bytes{std::exchange(start, run.end), run.end};
      Fate& fate = fates_[run.origin.owner];
      has_tools_ |= run.origin.part == Part::kTools;
      fate.has_calls |= run.origin.part == Part::kToolCall;
      fate.has_reasoning |= run.origin.part == Part::kReasoning;
      if (run.origin.part == Part::kContent) fate.content_bytes += bytes.size();
      fate.is_printed_as_python |=
          run.origin.part == Part::kContent && bytes.In(text_).starts_with("[{'");
      while (marker != markers.end() && marker->span.end <= bytes.start) ++marker;
      if (IsData(run.origin) && marker != markers.end() && marker->span.start < bytes.end) {
        fate.spelt_marker = marker->span.In(text_);
      }
    });
  }

  void LookAtStops(std::span<const Turn> trained) {
    PacedForEach(trained, [&](const Turn& turn) {
      const size_t size = jinja::StripEnd(turn.bytes.In(text_)).size();
      if (size == 0) return;
      fates_[turn.owner].is_unstopped =
          transcript_.markers.Holding(turn.bytes.start + size - 1) == nullptr;
    });
  }

  // `open` is the message that is left unstopped on purpose, or 0.
  std::vector<std::string> Report(uint32_t open) {
    std::vector<std::string> warnings = conversation_.warnings;
    const uint32_t last_user = conversation_.LastUser();
    for (const Value& shown : transcript_.shown) {
      const uint32_t owner = shown.origin.owner;
      const Message& message = conversation_.Of(owner);
      const Fate& fate = fates_[owner];
      const auto warn = [&](bool applies, std::string_view what) {
        if (applies) warnings.push_back(SafeFormat("message %d: %s", owner - 1, what));
      };
      const Value content = Member(runtime_, shown, "content");
      const Value weight = Member(runtime_, message.given, "weight");
      warn(message.role.empty(), "it has no role");
      warn(HasWords(content) && fate.content_bytes == 0, "the template ignored its content");
      // Many templates drop the reasoning of earlier exchanges on purpose.
      if (message.is_assistant() && owner > last_user) {
        const size_t lost = LostBytes(content, fate);
        warn(lost > 0, SafeFormat("the template left out %d bytes of its content", lost));
        warn(HasWords(Member(runtime_, shown, "reasoning_content")) && !fate.has_reasoning,
             "the template ignored its reasoning");
      }
      warn(IsTrue(Member(runtime_, message.given, "function_call")) && !fate.has_calls,
           "its function_call was ignored: give it in tool_calls");
      warn(IsTrue(Member(runtime_, shown, "tool_calls")) && !fate.has_calls,
           "the template ignored its tool calls");
      warn(content.is(Kind::kList) && fate.is_printed_as_python,
           "the template takes no content parts, and printed them as a Python list");
      warn(fate.is_unstopped && owner != open, "its turn has no stop token");
      warn(IsTrue(weight) && (!weight.is_number() || weight.number() != 1),
           "its weight is neither 0 nor 1, and counts as 1");
      if (!fate.spelt_marker.empty() && !message.is_assistant() && !message.untrusted) {
        warn(true,
             SafeFormat("its text spells the marker %s, and its role is not in untrusted_roles",
                        Quoted(fate.spelt_marker)));
      }
    }
    if (IsTrue(conversation_.tools) && !has_tools_)
      warnings.emplace_back("the template ignored the tools");
    return warnings;
  }

 private:
  // Templates may replace a few tags and spaces, such as those around reasoning, with their own.
  static size_t LostBytes(const Value& content, const Fate& fate) {
    constexpr size_t kReplacedBytes = 32;
    if (!content.is(Kind::kText) || fate.content_bytes == 0) return 0;
    const size_t given = jinja::StripStart(jinja::StripEnd(content.text())).size();
    return given > fate.content_bytes + kReplacedBytes ? given - fate.content_bytes : 0;
  }

  bool HasWords(const Value& content) {
    if (content.is(Kind::kText)) return !jinja::StripStart(content.text()).empty();
    if (!content.is(Kind::kList)) return IsTrue(content);
    return std::ranges::any_of(content.items(), [&](const Value& part) {
      return HasWords(part.is(Kind::kDict) ? Member(runtime_, part, "text") : part);
    });
  }

  const Transcript& transcript_;
  std::string_view text_;
  const Conversation& conversation_;
  jinja::Runtime& runtime_;
  std::vector<Fate> fates_;  // By owner.
  bool has_tools_ = false;
};

}  // namespace

std::vector<std::string> FindWarnings(const Transcript& transcript, const Prompter& prompter,
                                      std::span<const Turn> trained, const ChatOptions& options) {
  Inspector inspector(transcript, prompter);
  inspector.LookAtData();
  if (options.loss != ChatLoss::kAll) inspector.LookAtStops(trained);
  const bool continues = options.ending == ChatEnding::kContinueFinalMessage;
  std::vector<std::string> warnings =
      inspector.Report(continues ? transcript.shown.back().origin.owner : 0);
  if (trained.empty()) warnings.emplace_back("nothing is trained");
  return warnings;
}

}  // namespace tokenfeed::chat
