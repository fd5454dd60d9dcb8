#include "core/packing/densest/exchange.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/base/pacing.h"
#include "core/packing/densest/pool.h"

namespace tokenfeed {
namespace {

// In units of a WorkBudget.
constexpr uint64_t kVisitWork = 40;
constexpr uint64_t kTradeWork = 80;

// The search ends after this many rounds that save no row.
constexpr int kPatience = 25;
// A round empties about one row in n, where n cycles through these. A large pool offers more
// trades, and a small one loses less when it is packed.
constexpr std::array<uint32_t, 5> kEmptyOneIn = {4, 8, 16, 32, 64};
// Trading splits patterns, and this bounds their memory.
constexpr size_t kMaxPatterns = size_t{1} << 18;
// A row offers only this many of its lengths, so that a long row costs no more than a short one.
constexpr size_t kMaxOffers = 6;

// Up to two lengths. An unused one is 0.
using Lengths = std::array<uint32_t, 2>;

struct Trade {
  Lengths given = {};
  Lengths taken = {};
  uint32_t rows = 0;  // For how many rows the pool has the `taken` lengths.
  // Twice the positions that a row gains, plus one if it gets nearer the wanted number of
  // sequences.
  int64_t merit = 0;
};

Patterns CopyOf(const Patterns& patterns) {
  Patterns copy;
  copy.reserve(patterns.size());
  PacedForEach<1024>(patterns, [&](const RowPattern& pattern) { copy.push_back(pattern); });
  return copy;
}

class ExchangeSearch {
 public:
  ExchangeSearch(const RowLimits& limits, WorkBudget& budget) : limits_(limits), budget_(budget) {}

  // Empties about one row in `one_in`.
  void Round(Patterns& patterns, uint32_t one_in) {
    FillPool(patterns, one_in);
    for (size_t i = 0; i < patterns.size() && !pool_.empty(); ++i) {
      while (!budget_.exhausted() && patterns.size() < kMaxPatterns) {
        const Trade trade = BestTrade(patterns[i]);
        if (trade.rows == 0) break;
        Apply(trade, i, patterns);
      }
    }
    pool_.PackInto(patterns, limits_);
  }

 private:
  // A row's chance to be emptied is in proportion to its slack.
  void FillPool(Patterns& patterns, uint32_t one_in) {
    uint64_t slack = 0;
    uint64_t crowded_slack = 0;
    for (const RowPattern& pattern : patterns) {
      const uint64_t own = uint64_t{pattern.Slack(limits_)} * pattern.rows;
      slack += own;
      if (pattern.Sequences() == limits_.max_sequences) crowded_slack += own;
      budget_.Spend(kVisitWork + 4 * pattern.contents.size());
    }
    short_of_places_ = NextRandom(random_) % (slack + 1) < crowded_slack;
    const uint64_t step = slack / (2 + CountRows(patterns) / one_in) + 1;
    for (RowPattern& pattern : patterns) {
      Checkpoint();
      const uint64_t own = uint64_t{pattern.Slack(limits_)} * pattern.rows;
      if (own == 0) continue;
      const auto rows = static_cast<uint32_t>(
          std::min<uint64_t>(pattern.rows, (own + NextRandom(random_) % step) / step));
      if (rows == 0) continue;
      for (const auto [length, count] : pattern.contents) pool_.Add(length, count * rows);
      pattern.rows -= rows;
    }
    std::erase_if(patterns, [](const RowPattern& pattern) { return pattern.rows == 0; });
  }

  Trade BestTrade(const RowPattern& pattern) {
    Trade best;
    if (pool_.empty()) return best;
    const uint32_t slack = pattern.Slack(limits_);
    const bool has_place = pattern.Sequences() < limits_.max_sequences;
    const auto offers =
        std::span(pattern.contents).last(std::min(pattern.contents.size(), kMaxOffers));
    budget_.Spend(pattern.contents.size());
    if (has_place) Consider({}, {}, slack, best);
    for (size_t i = 0; i < offers.size(); ++i) {
      const uint32_t length = offers[i].length;
      if (slack > 0) Consider({length}, {}, slack, best);
      if (short_of_places_) {
        if (has_place) Consider({length}, pool_.Shortest(), slack, best);
        continue;
      }
      for (size_t j = offers[i].count > 1 ? i : i + 1; j < offers.size(); ++j) {
        Consider({length, offers[j].length}, {}, slack, best);
      }
    }
    return best;
  }

  // Keeps in `best` the trade of `given` for `extra`, if any, and the longest that then fits.
  void Consider(Lengths given, LengthCount extra, uint32_t slack, Trade& best) {
    const int64_t freed = Positions(given);
    const int64_t room = slack + freed - Positions({extra.length}) - limits_.gap;
    if (room <= 0) return;
    auto [length, rows] = pool_.LongestUpTo(static_cast<uint32_t>(room));
    if (extra.count > 0) rows = length == extra.length ? rows / 2 : std::min(rows, extra.count);
    const Lengths taken = {length, extra.length};
    const bool changes_number = given[1] > 0 || extra.count > 0;
    const int64_t merit = 2 * (Positions(taken) - freed) + (changes_number ? 1 : 0);
    if (rows > 0 && merit > best.merit) best = {given, taken, rows, merit};
  }

  int64_t Positions(Lengths lengths) const {
    uint64_t positions = 0;
    for (const uint32_t length : lengths) positions += length > 0 ? limits_.Pitch(length) : 0;
    return static_cast<int64_t>(positions);
  }

  // The rows that the pool cannot serve become a pattern of their own.
  void Apply(const Trade& trade, size_t index, Patterns& patterns) {
    budget_.Spend(kTradeWork + 2 * patterns[index].contents.size());
    if (trade.rows < patterns[index].rows) {
      PacedMakeRoom(patterns);
      RowPattern rest = patterns[index];
      rest.rows -= trade.rows;
      patterns[index].rows = trade.rows;
      patterns.push_back(std::move(rest));
    }
    RowPattern& pattern = patterns[index];
    for (const uint32_t length : trade.given) {
      if (length == 0) continue;
      pattern.Remove(length);
      pool_.Add(length, pattern.rows);
    }
    for (const uint32_t length : trade.taken) {
      if (length == 0) continue;
      pattern.Add(length);
      pool_.Remove(length, pattern.rows);
    }
  }

  RowLimits limits_;
  WorkBudget& budget_;
  LengthPool pool_{budget_};
  // A second search of the same patterns has another budget left, and so takes another path.
  uint64_t random_ = budget_.left();
  // If set, this round's trades favour taking more sequences from the pool than they give, since
  // rows at max_sequences are wasting room. Otherwise they favour giving two sequences for one.
  bool short_of_places_ = false;
};

}  // namespace

void ImproveByExchange(Patterns& patterns, const RowLimits& limits, uint32_t least_rows,
                       WorkBudget& budget) {
  uint32_t best_rows = CountRows(patterns);
  Patterns current = CopyOf(patterns);
  ExchangeSearch search(limits, budget);
  int idle = 0;
  for (size_t round = 0; idle < kPatience && best_rows > least_rows; ++round) {
    if (budget.exhausted() || current.size() >= kMaxPatterns) return;
    // The search goes on from `current` even if that got worse: returning to the best finds no
    // more.
    search.Round(current, kEmptyOneIn[round % kEmptyOneIn.size()]);
    ++idle;
    if (const uint32_t rows = CountRows(current); rows < best_rows) {
      best_rows = rows;
      patterns = CopyOf(current);
      idle = 0;
    }
  }
}

}  // namespace tokenfeed
