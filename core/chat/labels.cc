#include "core/chat/labels.h"

#include <utility>

#include "core/base/pacing.h"

namespace tokenfeed::chat {
namespace {

// The spans inside {% generation %} blocks. A template may write a turn's stop token while it
// handles the next message, or after the last one. So its own marked text is given to the latest
// assistant message.
std::vector<Turn> MarkedTurns(const jinja::Rendering& rendering, const Conversation& conversation) {
  std::vector<Turn> turns;
  uint32_t start = 0;
  uint32_t assistant = 0;
  PacedForEach(rendering.runs, [&](jinja::Run run) {
    const jinja::Origin origin = run.origin;
    if (origin.owner != 0 && conversation.Of(origin.owner).is_assistant()) assistant = origin.owner;
    const Span bytes{std::exchange(start, run.end), run.end};
    if (!origin.marked) return;
    const uint32_t owner = IsData(origin) || assistant == 0 ? origin.owner : assistant;
    if (!turns.empty() && turns.back().owner == owner && turns.back().bytes.end == bytes.start) {
      turns.back().bytes.end = bytes.end;
    } else {
      turns.push_back({owner, bytes});
    }
  });
  return turns;
}

}  // namespace

std::vector<Turn> FindTrained(const Transcript& transcript, const Prompter& prompter,
                              const MarkerFinder& finder, ChatLoss loss, bool by_marks) {
  const Conversation& conversation = prompter.conversation();
  std::vector<Turn> turns;
  if (loss == ChatLoss::kAll) {
    PacedForEach(transcript.stretches,
                 [&](const Stretch& stretch) { turns.push_back({stretch.owner, stretch.bytes}); });
  } else {
    turns = by_marks ? MarkedTurns(transcript.rendering, conversation)
                     : FindTurns(transcript, prompter, finder);
  }
  const uint32_t first_owner = loss == ChatLoss::kLastExchange ? conversation.LastUser() : 0;
  std::erase_if(turns, [&](const Turn& turn) {
    return turn.owner < first_owner || (turn.owner != 0 && conversation.Of(turn.owner).excluded);
  });
  return turns;
}

}  // namespace tokenfeed::chat
