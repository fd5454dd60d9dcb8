#include "core/mixture/interleaver.h"

#include <gmock/gmock.h>

#include <cmath>
#include <map>
#include <random>

namespace tokenfeed {
namespace {

// Takes `rows`, and returns how far any source has been off its share of them.
double Deal(Interleaver& interleaver, int rows) {
  std::map<size_t, double> behind;
  double total = 0;
  for (const auto& member : interleaver.members()) total += member.weight;
  double worst = 0;
  for (int row = 0; row < rows; ++row) {
    const size_t chosen = interleaver.Choose();
    interleaver.Take(chosen);
    behind[interleaver.members()[chosen].source] -= 1;
    for (const auto& member : interleaver.members())
      worst = std::max(worst, std::abs(behind[member.source] += member.weight / total));
  }
  return worst;
}

std::vector<Interleaver::Member> RandomMembers(std::mt19937& random, size_t count) {
  std::vector<Interleaver::Member> members;
  while (members.size() < count)
    members.push_back(
        {members.size(), std::ldexp(1 + random() % 9, -static_cast<int>(random() % 10))});
  return members;
}

TEST(Interleaver, KeepsEverySourceWithinARowOfItsShare) {
  std::mt19937 random(1);
  for (size_t count = 1; count < 40; ++count) {
    Interleaver interleaver(RandomMembers(random, count));
    EXPECT_LT(Deal(interleaver, 1000), 1.0001) << count;
  }
}

TEST(Interleaver, StaysWithinTwoRowsAsSourcesEnd) {
  std::mt19937 random(2);
  for (int round = 0; round < 50; ++round) {
    Interleaver interleaver(RandomMembers(random, 12));
    for (; !interleaver.members().empty();
         interleaver.Remove(random() % interleaver.members().size())) {
      EXPECT_LT(Deal(interleaver, static_cast<int>(random() % 100)), 2) << round;
    }
  }
}

TEST(Interleaver, StarvesNoSourceWhenTheWeightsChangeAtEveryRow) {
  std::vector<Interleaver::Member> members = {{0, 99}, {1, 1}};
  int rare = 0;
  for (int row = 0; row < 1000; ++row) {
    members[0].weight = 98.5 + row % 2;
    Interleaver interleaver(members);
    rare += static_cast<int>(interleaver.Choose());
    interleaver.Take(interleaver.Choose());
    members = interleaver.members();
  }
  EXPECT_NEAR(rare, 10, 1);
}

TEST(Interleaver, LeavesNoNewSourceWithTheDebtsOfManyThatWent) {
  std::vector<Interleaver::Member> members = {{0, 10'000}};
  while (members.size() < 200) members.push_back({members.size(), 1, Interleaver::kRow / 2});
  Interleaver interleaver(members);
  EXPECT_LT(Deal(interleaver, 300), 2);
}

TEST(Interleaver, TakesWeightsOfAnySize) {
  Interleaver interleaver({{0, 1e-300}, {1, 1e308}, {2, 1e308}});
  std::vector<int> rows(3);
  for (int row = 0; row < 100; ++row) {
    ++rows[interleaver.Choose()];
    interleaver.Take(interleaver.Choose());
  }
  EXPECT_THAT(rows, testing::ElementsAre(0, 50, 50));
}

}  // namespace
}  // namespace tokenfeed
