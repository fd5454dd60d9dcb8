#include "core/chat/stretches.h"

#include <algorithm>
#include <string_view>

#include "core/base/pacing.h"
#include "core/chat/jinja/strings.h"

namespace tokenfeed::chat {
namespace {

std::vector<Stretch> JoinRuns(const jinja::Rendering& rendering) {
  std::vector<Stretch> stretches;
  uint32_t start = 0;
  PacedForEach(rendering.runs, [&](jinja::Run run) {
    if (stretches.empty() || stretches.back().owner != run.origin.owner) {
      stretches.push_back({run.origin.owner, {start, start}});
    }
    Stretch& stretch = stretches.back();
    stretch.bytes.end = run.end;
    if (IsData(run.origin))
      stretch.data = {stretch.data.empty() ? start : stretch.data.start, run.end};
    stretch.has_own_text |= run.origin.part == jinja::Part::kNone;
    start = run.end;
  });
  return stretches;
}

void ClaimBefore(Stretch& before, Stretch& claimant) {
  if (before.owner != 0 || !before.data.empty()) return;
  claimant.bytes.start = before.bytes.end = before.bytes.start;
}

void ClaimAfter(Stretch& claimant, Stretch& after, std::string_view text, const Markers& markers) {
  const auto skip_space = [&](uint32_t at) -> uint32_t {
    return after.bytes.end - jinja::StripStart(Span{at, after.bytes.end}.In(text)).size();
  };
  const Piece* const marker =
      after.owner == 0 ? markers.Holding(skip_space(after.bytes.start)) : nullptr;
  if (marker == nullptr || marker->span.end > after.bytes.end) return;
  claimant.bytes.end = after.bytes.start = skip_space(marker->span.end);
}

}  // namespace

std::vector<Stretch> FindStretches(const jinja::Rendering& rendering, const Markers& markers) {
  std::vector<Stretch> stretches = JoinRuns(rendering);
  for (size_t i = 0; i < stretches.size(); ++i) {
    Checkpoint();
    if (stretches[i].owner == 0 || stretches[i].has_own_text) continue;
    if (i > 0) ClaimBefore(stretches[i - 1], stretches[i]);
    if (i + 1 < stretches.size())
      ClaimAfter(stretches[i], stretches[i + 1], rendering.text, markers);
  }
  std::vector<Stretch> joined;
  PacedForEach(stretches, [&](const Stretch& next) {
    if (next.bytes.empty()) return;
    if (joined.empty() || joined.back().owner != next.owner) {
      joined.push_back(next);
      return;
    }
    Stretch& last = joined.back();
    last.bytes.end = next.bytes.end;
    if (!next.data.empty())
      last.data = {last.data.empty() ? next.data.start : last.data.start, next.data.end};
  });
  return joined;
}

}  // namespace tokenfeed::chat
