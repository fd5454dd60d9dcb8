// Scanners stand in for the split patterns in wide use. Each family of patterns supplies rules in
// two forms: a scalar one that finds the end of any word, and bit algebra that finds all the starts
// in a block at once, but may leave hard cases to the scalar one.

#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

#include "absl/functional/function_ref.h"

#include "core/base/pacing.h"
#include "core/text/char_classes.h"
#include "core/text/kernels.h"
#include "core/tokenizer/pre_tokenizers/splitter.h"

namespace tokenfeed {

// What the bit algebra finds in a block of 64 bytes. Each mask has one bit for each byte.
struct Marks {
  // Where words start.
  uint64_t starts = 0;
  // Those of the starts that are certain, whatever surrounds them.
  uint64_t anchors = 0;
  // The bytes that the algebra cannot decide. `starts` may be wrong from the anchor at or before
  // such a byte up to the next anchor, so the scalar rule redoes that range.
  uint64_t hard = 0;
};

template <typename Rules>
concept ScannerRules = requires(const Rules rules, ClassBlock block, std::string_view text) {
  { Rules::Classes() } -> std::same_as<const CharClasses&>;
  { Rules::kAtSeam } -> std::convertible_to<AtSeam>;
  { rules.Mark(block) } -> std::same_as<Marks>;
  // The end of the word that starts at a position. It must not look back.
  { rules.WordEnd(text, size_t{0}) } -> std::same_as<size_t>;
};

// Corrects `starts` around each hard byte of a text of `size` bytes, by `word_end`.
void SettleHardCases(size_t size, std::span<const uint64_t> anchors, std::span<const uint64_t> hard,
                     absl::FunctionRef<size_t(size_t)> word_end, std::span<uint64_t> starts);

// A splitter whose words cover the whole text.
class Scanner : public Splitter {
 public:
  // The scalar twin of Split.
  virtual void SplitScalar(std::string_view text, uint32_t base, WordList& words) const = 0;
};

template <ScannerRules Rules>
class ScannerOf final : public Scanner {
 public:
  explicit ScannerOf(Rules rules) : rules_(std::move(rules)) {}

  absl::Status Split(std::string_view text, uint32_t base, SplitScratch& scratch,
                     WordList& words) const override {
    if (text.size() < kMinVectorBytes) {
      SplitScalar(text, base, words);
      return absl::OkStatus();
    }
    classes_.Match(text, scratch.classes);
    const size_t blocks = BlockCount(text.size());
    scratch.marks.resize(3 * blocks);
    const std::span starts(scratch.marks.data(), blocks);
    const std::span anchors(scratch.marks.data() + blocks, blocks);
    const std::span hard(scratch.marks.data() + 2 * blocks, blocks);
    ForEachPart<kBlocksInPart>(blocks, [&](size_t first, size_t end) {
      for (size_t i = first; i < end; ++i) {
        const Marks marks = rules_.Mark(scratch.classes.block(i));
        starts[i] = marks.starts | marks.anchors;
        anchors[i] = marks.anchors;
        hard[i] = marks.hard;
      }
    });
    starts[0] |= 1;
    SettleHardCases(
        text.size(), anchors, hard, [&](size_t at) { return rules_.WordEnd(text, at); }, starts);
    AppendSetBits(starts, base, words.starts);
    words.EndAt(base + text.size());
    return absl::OkStatus();
  }

  void SplitScalar(std::string_view text, uint32_t base, WordList& words) const override {
    for (size_t at = 0; at < text.size();) {
      words.starts.push_back(base + at);
      at = rules_.WordEnd(text, at);
      words.ends.push_back(base + at);
    }
  }

  AtSeam at_seam() const override { return Rules::kAtSeam; }

 private:
  Rules rules_;
  const CharClasses& classes_ = Rules::Classes();
};

}  // namespace tokenfeed
