#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace tokenfeed {

// A set of pairs of numbers below 2^21. As with a Bloom filter, Has may report a pair that was not
// added, but never misses one that was.
class PairFilter {
 public:
  void Add(uint32_t left, uint32_t right) {
    const size_t bit = BitOf(left, right);
    words_[bit / 64] |= uint64_t{1} << bit % 64;
  }

  // 1 or 0, to be combined without a branch.
  uint32_t Has(uint32_t left, uint32_t right) const {
    const size_t bit = BitOf(left, right);
    return words_[bit / 64] >> bit % 64 & 1;
  }

 private:
  static constexpr int kHashBits = 20;

  static size_t BitOf(uint64_t left, uint32_t right) {
    return (left << 21 | right) * 0x9E3779B97F4A7C15 >> (64 - kHashBits);
  }

  std::vector<uint64_t> words_ = std::vector<uint64_t>((1 << kHashBits) / 64);
};

}  // namespace tokenfeed
