#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace tokenfeed {

// Decides which source gives each row. A source's credit is how far it is behind its share. Of
// those that are behind, the one that would first be a whole row behind goes next, so while the
// weights stay, none is ever a whole row off. It counts in integers, and must never change.
class Interleaver {
 public:
  static constexpr int64_t kRow = int64_t{1} << 44;  // The credit for one row.

  struct Member {
    size_t source = 0;
    double weight = 0;  // Positive and finite.
    int64_t credit = 0;
  };

  static bool IsCredit(int64_t credit) { return credit > -kMostCredit && credit < kMostCredit; }

  // The members' credits may come from a run that had other members, and are adjusted to sum to 0.
  // Ties go to the earlier member.
  explicit Interleaver(std::vector<Member> members = {});

  const std::vector<Member>& members() const { return members_; }

  // The position of the member that gives the next row. There must be one.
  size_t Choose() const;
  void Take(size_t member);

  // Removes a member. Its credit, positive or negative, is spread over the others by their weights.
  void Remove(size_t member);

 private:
  static constexpr int64_t kMostCredit = 64 * kRow;

  void Share();

  std::vector<Member> members_;
  std::vector<int64_t> shares_;  // They sum to kRow.
};

}  // namespace tokenfeed
