#include "core/mixture/interleaver.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace tokenfeed {
namespace {

using Wide = __int128;

}  // namespace

Interleaver::Interleaver(std::vector<Member> members) : members_(std::move(members)) { Share(); }

void Interleaver::Share() {
  shares_.clear();
  if (members_.empty()) return;
  const size_t heaviest =
      std::ranges::max_element(members_, {}, &Member::weight) - members_.begin();
  Wide total = 0;
  int64_t owed = 0;
  for (const Member& member : members_) {
    shares_.push_back(static_cast<int64_t>(member.weight / members_[heaviest].weight * kRow));
    total += shares_.back();
    owed += member.credit;
  }
  // The credits are to sum to 0, and the heaviest makes up for the rounding.
  int64_t shares = 0;
  int64_t credits = 0;
  for (size_t i = 0; i < members_.size(); ++i) {
    shares_[i] = std::max<int64_t>(1, static_cast<int64_t>(Wide{shares_[i]} * kRow / total));
    members_[i].credit -= static_cast<int64_t>(Wide{owed} * shares_[i] / kRow);
    shares += shares_[i];
    credits += members_[i].credit;
  }
  shares_[heaviest] += kRow - shares;
  members_[heaviest].credit -= credits;
  // If spreading the credit has left any member a whole row ahead or behind, all credits start
  // over.
  const auto is_far_off = [](const Member& member) { return std::abs(member.credit) >= kRow; };
  if (owed == 0 || std::ranges::none_of(members_, is_far_off)) return;
  for (Member& member : members_) member.credit = 0;
}

size_t Interleaver::Choose() const {
  size_t best = members_.size();
  int64_t best_slack = 0;
  for (size_t i = 0; i < members_.size(); ++i) {
    const int64_t credit = members_[i].credit + shares_[i];
    if (credit <= 0) continue;
    // It is a whole row behind after slack / share rows.
    const int64_t slack = kRow - credit;
    if (best == members_.size() || Wide{slack} * shares_[best] < Wide{best_slack} * shares_[i]) {
      best = i;
      best_slack = slack;
    }
  }
  return best;
}

void Interleaver::Take(size_t member) {
  for (size_t i = 0; i < members_.size(); ++i) members_[i].credit += shares_[i];
  members_[member].credit -= kRow;
}

void Interleaver::Remove(size_t member) {
  members_.erase(members_.begin() + static_cast<ptrdiff_t>(member));
  Share();
}

}  // namespace tokenfeed
