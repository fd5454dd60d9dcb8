#include "core/mixture/run.h"

#include <algorithm>
#include <utility>

#include "core/base/status.h"

namespace tokenfeed {
namespace {

bool HasEnded(const SourceState& state, uint32_t passes) {
  return passes > 0 && state.pass >= passes;
}

}  // namespace

MixtureRun::MixtureRun(const MixtureSpec& spec, const Sources& listed, MixtureState state,
                       uint64_t step_rows, StartWindow start)
    : step_rows_(step_rows), start_(std::move(start)), state_(std::move(state)) {
  std::vector<Interleaver::Member> members;
  for (size_t i = 0; i < listed.size(); ++i) {
    if (!listed[i]) continue;
    const SourceSpec& source = spec.sources[i];
    SourceState& saved = state_.sources.at(source.name);
    if (HasEnded(saved, source.passes)) continue;
    members.push_back({cursors_.size(), source.weight, saved.credit});
    cursors_.push_back({listed[i], &saved, source.passes,
                        WindowQueue(listed[i], saved.id(), source.passes, start_)});
  }
  // The order of the request's sources must not matter.
  std::ranges::sort(members, {}, [&](const Interleaver::Member& member) {
    return std::string_view(cursors_[member.source].source->name());
  });
  interleaver_ = Interleaver(std::move(members));
  for (auto& [name, source] : state_.sources) source.credit = 0;
  for (const Interleaver::Member& member : interleaver_.members())
    cursors_[member.source].state->credit = member.credit;
}

absl::StatusOr<std::optional<Step>> MixtureRun::Next() {
  while (step_.rows.size() < step_rows_ && !interleaver_.members().empty()) {
    Checkpoint();
    const size_t member = interleaver_.Choose();
    Cursor& cursor = cursors_[interleaver_.members()[member].source];
    if (!cursor.leg) {
      const absl::StatusOr<bool> is_open = OpenLeg(cursor);
      TF_RETURN_IF_ERROR(WithContext("source " + Quoted(cursor.source->name()), is_open.status()));
      if (!*is_open) return std::nullopt;
    }
    if (cursor.leg) TakeRow(member);
    if (cursor.state->row == cursor.state->window_rows) LeaveWindow(member);
  }
  for (Cursor& cursor : cursors_) cursor.leg.reset();
  for (const Interleaver::Member& member : interleaver_.members())
    cursors_[member.source].state->credit = member.credit;
  step_.index = state_.steps++;
  return std::exchange(step_, {});
}

// Starts a leg in the source's present window. Returns false if the window is still loading. If it
// has no rows, returns true but leaves `cursor.leg` unset.
absl::StatusOr<bool> MixtureRun::OpenLeg(Cursor& cursor) {
  TF_ASSIGN_OR_RETURN(std::shared_ptr<const SourceWindow> window, cursor.queue->Present());
  if (!window) return false;
  SourceState& state = *cursor.state;
  if (state.row > 0 &&
      (state.window_digest != window->digest() || state.window_rows != window->rows())) {
    return absl::FailedPreconditionError(
        "the checkpoint is from a run whose files held other records, although their sizes were "
        "the same");
  }
  state.window_digest = window->digest();
  state.window_rows = window->rows();
  const auto row = static_cast<uint32_t>(state.row);
  Leg leg{cursor.source, state.id().pass, std::move(window), {row, row}};
  if (state.window_rows > 0) {
    cursor.empty_windows = cursor.bad_windows = 0;
    cursor.leg = step_.legs.size();
  } else {
    TF_RETURN_IF_ERROR(CheckEmpty(cursor, leg));
  }
  if (cursor.leg || !leg.skipped().empty()) step_.legs.push_back(std::move(leg));
  return true;
}

// Called for a window with no rows. Fails after a whole pass of those, or after kMostBadWindows
// that skipped records. Otherwise an empty source would be read for ever, and a large one whose
// records are all skipped would be read for hours.
absl::Status MixtureRun::CheckEmpty(Cursor& cursor, const Leg& leg) {
  constexpr uint64_t kMostBadWindows = 64;
  const uint64_t windows = cursor.source->windows();
  const bool has_skipped = !leg.skipped().empty();
  cursor.bad_windows += has_skipped ? 1 : 0;
  const bool pass_was_empty =
      ++cursor.empty_windows >= windows && cursor.state->window + 1 == windows;
  if (!pass_was_empty && cursor.bad_windows < kMostBadWindows) return absl::OkStatus();
  const std::string fault =
      pass_was_empty ? "it gives no rows"
                     : SafeFormat("%d windows of it in a row give no rows", kMostBadWindows);
  const auto skipping =
      std::ranges::find(step_.legs.rbegin(), step_.legs.rend(), cursor.source, &Leg::source);
  if (cursor.bad_windows == 0) return InvalidArgument("%s", fault);
  TF_ASSIGN_OR_RETURN(const SkippedRecord skipped, (has_skipped ? leg : *skipping).Skipped(0));
  return InvalidArgument("%s, as its records are skipped: %s", fault, skipped.reason);
}

void MixtureRun::TakeRow(size_t member) {
  Cursor& cursor = cursors_[interleaver_.members()[member].source];
  interleaver_.Take(member);
  step_.rows.push_back({*cursor.leg, step_.legs[*cursor.leg].rows.end++});
  ++cursor.state->row;
  ++cursor.state->rows;
}

void MixtureRun::LeaveWindow(size_t member) {
  Cursor& cursor = cursors_[interleaver_.members()[member].source];
  SourceState& state = *cursor.state;
  const WindowId next = cursor.source->After(state.id());
  state.pass = next.pass;
  state.window = next.window;
  state.row = state.window_rows = state.window_digest = 0;
  cursor.leg.reset();
  cursor.queue->Pop();
  if (!HasEnded(state, cursor.passes)) return;
  state.credit = 0;
  cursor.queue.reset();
  interleaver_.Remove(member);
}

absl::Status MixtureRun::LoadAhead() {
  double total_weight = 0;
  for (const Interleaver::Member& member : interleaver_.members()) total_weight += member.weight;
  WindowQueue* soonest = nullptr;
  double least_time = 0;
  for (const Interleaver::Member& member : interleaver_.members()) {
    Cursor& cursor = cursors_[member.source];
    const double share = member.weight / total_weight;
    const WindowQueue::Outlook outlook =
        cursor.queue->Look(static_cast<uint64_t>(2 * share * static_cast<double>(step_rows_)) + 1);
    if (cursor.state->rows == 0 && absl::IsInvalidArgument(outlook.error))
      return WithContext("source " + Quoted(cursor.source->name()), outlook.error);
    if (outlook.is_loading) return absl::OkStatus();
    const double time =
        static_cast<double>(outlook.rows - std::min(outlook.rows, cursor.state->row)) /
        member.weight;
    if (!outlook.wants_more || (soonest != nullptr && time >= least_time)) continue;
    soonest = &*cursor.queue;
    least_time = time;
  }
  if (soonest != nullptr) soonest->LoadAnother();
  return absl::OkStatus();
}

}  // namespace tokenfeed
