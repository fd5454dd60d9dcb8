// Times best fit and the densest strategy, for tests/bench/packing.py.
//
//   packing_bench LENGTHS CAPACITY WINDOW RUNS
//
// LENGTHS is a file of 32-bit numbers, which are planned WINDOW at a time. Each window gives a line
// of JSON, with the median time of RUNS.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <numeric>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"

#include "core/base/file.h"
#include "core/packing/strategy.h"

namespace tokenfeed {
namespace {

std::string Measure(std::span<const uint32_t> lengths, const RowLimits& limits,
                    PackingStrategy strategy, size_t runs) {
  std::vector<std::chrono::duration<double>> times(runs);
  size_t rows = 0;
  for (auto& time : times) {
    const auto start = std::chrono::steady_clock::now();
    rows = PlanRows(lengths, limits, strategy).rows();
    time = std::chrono::steady_clock::now() - start;
  }
  std::ranges::sort(times);
  return absl::StrFormat(R"({"rows": %d, "seconds": %.9f})", rows, times[runs / 2].count());
}

void Run(const std::vector<std::string>& arguments) {
  const std::string bytes = ReadFile(arguments[0], SIZE_MAX).value();
  std::vector<uint32_t> all(bytes.size() / sizeof(uint32_t));
  std::memcpy(all.data(), bytes.data(), all.size() * sizeof(uint32_t));
  const RowLimits limits = {.capacity = static_cast<uint32_t>(std::stoul(arguments[1]))};
  const size_t window = std::stoul(arguments[2]);
  const size_t runs = std::stoul(arguments[3]);
  for (size_t start = 0; start < all.size(); start += window) {
    const auto lengths = std::span(all).subspan(start, std::min(window, all.size() - start));
    absl::PrintF("{\"tokens\": %d, \"best_fit\": %s, \"densest\": %s}\n",
                 std::accumulate(lengths.begin(), lengths.end(), uint64_t{0}),
                 Measure(lengths, limits, PackingStrategy::kBestFit, runs),
                 Measure(lengths, limits, PackingStrategy::kDensest, runs));
  }
}

}  // namespace
}  // namespace tokenfeed

// NOLINTNEXTLINE(bugprone-exception-escape): a failure ends the run, with its message.
int main(int argc, char** argv) {
  if (argc != 5) {
    std::fputs("usage: packing_bench LENGTHS CAPACITY WINDOW RUNS\n", stderr);
    return 2;
  }
  tokenfeed::Run({argv + 1, argv + argc});
}
