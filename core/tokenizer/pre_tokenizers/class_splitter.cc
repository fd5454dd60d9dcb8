#include "core/tokenizer/pre_tokenizers/class_splitter.h"

#include <algorithm>
#include <iterator>

#include "core/base/pacing.h"
#include "core/text/kernels.h"
#include "core/text/utf8.h"

namespace tokenfeed {
namespace {

enum Class { kKept, kCutBefore, kCutAfter, kInRun, kClassCount };

constexpr uint32_t Bit(Class c) { return 1U << c; }

uint32_t DelimiterClasses(SplitBehavior behavior) {
  switch (behavior) {
    case SplitBehavior::kRemoved:
      return 0;
    case SplitBehavior::kIsolated:
      return Bit(kKept) | Bit(kCutBefore) | Bit(kCutAfter);
    case SplitBehavior::kMergedWithPrevious:
      return Bit(kKept) | Bit(kCutAfter);
    case SplitBehavior::kMergedWithNext:
      return Bit(kKept) | Bit(kCutBefore);
    case SplitBehavior::kContiguous:
      break;
  }
  return Bit(kKept) | Bit(kInRun);
}

bool CutsBetween(uint32_t left, uint32_t right) {
  return ((left & Bit(kCutAfter)) | (right & Bit(kCutBefore)) |
          ((left ^ right) & (Bit(kKept) | Bit(kInRun)))) != 0;
}

}  // namespace

CutRule::CutRule(std::vector<unicode::CodeRange> delimiters, SplitBehavior behavior)
    : classes_{{0, Bit(kKept)}}, has_runs_(behavior == SplitBehavior::kContiguous) {
  std::ranges::sort(delimiters, {}, &unicode::CodeRange::first);
  for (auto range = delimiters.begin(); range != delimiters.end();) {
    classes_[range->first] = DelimiterClasses(behavior);
    char32_t last = range->last;
    for (++range; range != delimiters.end() && range->first <= last; ++range) {
      last = std::max(last, range->last);
    }
    if (last < unicode::kLastCode) classes_[last + 1] = Bit(kKept);
  }
}

std::optional<CutRule> CutRule::Then(const CutRule& next) const {
  if (has_runs_ && next.has_runs_) return std::nullopt;
  CutRule both = *this;
  both.has_runs_ = has_runs_ || next.has_runs_;
  both.classes_.insert(next.classes_.begin(), next.classes_.end());
  for (auto& [code, classes] : both.classes_) {
    const uint32_t a = std::prev(classes_.upper_bound(code))->second;
    const uint32_t b = std::prev(next.classes_.upper_bound(code))->second;
    classes = (a & b & Bit(kKept)) ? a | b : 0;
  }
  return both;
}

ClassSplitter::ClassSplitter(const CutRule& rule) : classes_(kClassCount, rule.classes_) {}

absl::Status ClassSplitter::Split(std::string_view text, uint32_t base, SplitScratch& scratch,
                                  WordList& words) const {
  if (text.size() < kMinVectorBytes) {
    SplitScalar(text, base, words);
    return absl::OkStatus();
  }
  classes_.Match(text, scratch.classes);
  const size_t blocks = BlockCount(text.size() + 1);
  scratch.marks.resize(2 * blocks);
  const std::span starts(scratch.marks.data(), blocks);
  const std::span ends(scratch.marks.data() + blocks, blocks);
  ForEachPart<kBlocksInPart>(blocks, [&](size_t first, size_t end) {
    for (size_t i = first; i < end; ++i) {
      const ClassBlock block = scratch.classes.block(i);
      const uint64_t cuts =
          ((block.Is(kCutBefore) | block.Follows(kCutAfter)) & ~block.continuations()) |
          (block.Is(kInRun) ^ block.Follows(kInRun)) | (block.Is(kKept) ^ block.Follows(kKept));
      starts[i] = cuts & block.Is(kKept);
      ends[i] = cuts & block.Follows(kKept);
    }
  });
  AppendSetBits(starts, base, words.starts);
  AppendSetBits(ends, base, words.ends);
  return absl::OkStatus();
}

void ClassSplitter::SplitScalar(std::string_view text, uint32_t base, WordList& words) const {
  uint32_t left = 0;
  for (uint32_t at = 0; at < text.size();) {
    const utf8::Char next = utf8::CharAt(text, at);
    const uint32_t right = classes_.Of(next.code);
    if (CutsBetween(left, right)) {
      if (left & Bit(kKept)) words.ends.push_back(base + at);
      if (right & Bit(kKept)) words.starts.push_back(base + at);
    }
    left = right;
    at += next.size;
  }
  if (left & Bit(kKept)) words.ends.push_back(base + text.size());
}

AtSeam ClassSplitter::at_seam() const {
  for (char32_t letter = 'a'; letter <= 'z'; ++letter) {
    if (classes_.Of(letter) != Bit(kKept)) return AtSeam::kUnknown;
  }
  if (CutsBetween(Bit(kKept), classes_.Of(' '))) return AtSeam::kSplits;
  return classes_.Of(' ') == Bit(kKept) ? AtSeam::kJoins : AtSeam::kUnknown;
}

}  // namespace tokenfeed
