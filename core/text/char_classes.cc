#include "core/text/char_classes.h"

#include <algorithm>
#include <cstring>

#include "core/base/pacing.h"
#include "core/text/kernels.h"

// The vector kernel classifies bytes, not characters. So it is given a stand-in: a copy of the text
// in which every byte of a non-ASCII character holds that character's palette index in its low six
// bits. The palette lists the distinct combinations of classes.

namespace tokenfeed {
namespace {

constexpr char32_t kCodePoints = 0x110000;
constexpr uint8_t kLead = 0xC0;
constexpr uint8_t kContinuation = 0x80;

CharClasses::Runs RunsOf(absl::FunctionRef<uint32_t(char32_t)> classes_of) {
  uint32_t last = classes_of(0);
  CharClasses::Runs runs = {{0, last}};
  for (char32_t code = 1; code < kCodePoints; ++code) {
    const uint32_t classes = classes_of(code);
    if (classes != last) runs[code] = last = classes;
  }
  return runs;
}

}  // namespace

CharClasses::CharClasses(int count, absl::FunctionRef<uint32_t(char32_t)> classes_of)
    : CharClasses(count, RunsOf(classes_of)) {}

CharClasses::CharClasses(int count, const Runs& runs) : sets_(count + 1) {
  palette_index_.reserve(kCodePoints);
  for (auto run = runs.begin(); run != runs.end();) {
    const size_t index = std::ranges::find(palette_, run->second) - palette_.begin();
    if (index == palette_.size()) palette_.push_back(run->second);
    palette_index_.resize(++run == runs.end() ? kCodePoints : run->first, index);
  }

  sets_[0] = ByteSet::Range(kContinuation, kLead - 1);
  for (size_t byte = 0; byte < 256; ++byte) {
    if (byte >= kContinuation && byte % 64 >= palette_.size()) continue;
    const uint32_t classes = byte < kContinuation ? Of(byte) : palette_[byte % 64];
    for (int c = 0; c < count; ++c) {
      if (classes >> c & 1) sets_[c + 1].Add(byte);
    }
  }
}

void CharClasses::Match(std::string_view text, ClassMasks& masks) const {
  const size_t stride = sets_.size();
  const size_t size = BlockCount(text.size()) * stride;
  masks.stride_ = static_cast<ptrdiff_t>(stride);
  masks.masks_.resize(size + 2 * stride);
  text = StandInFor(text, masks);
  uint64_t* first = masks.masks_.data() + stride;
  MatchBytes(text, sets_, first);
  std::fill_n(first - stride, stride, 0);
  std::fill_n(first + size, stride, 0);
}

std::string_view CharClasses::StandInFor(std::string_view text, ClassMasks& masks) const {
  static constexpr ByteSet kLeads = ByteSet::Range(kLead, 0xFF);
  const std::span<uint64_t> lead_mask(masks.masks_.data(), BlockCount(text.size()));
  MatchBytes(text, {&kLeads, 1}, lead_mask.data());
  masks.leads_.clear();
  AppendSetBits(lead_mask, 0, masks.leads_);
  if (masks.leads_.empty()) return text;

  masks.stand_in_.clear();
  PacedAppend(masks.stand_in_, text);
  const auto* in = reinterpret_cast<const uint8_t*>(text.data());
  auto* out = reinterpret_cast<uint8_t*>(masks.stand_in_.data());
  const uint8_t* palette_index = palette_index_.data();
  PacedForEach(masks.leads_, [=](uint32_t at) {
    const uint32_t lead = in[at];
    const uint32_t second = in[at + 1] & 0x3F;
    // Two-byte and three-byte characters alternate unpredictably, so they share a branch.
    const uint32_t is_long = lead >= 0xE0 ? 1 : 0;
    uint32_t last = at + 1 + is_long;
    uint32_t code = ((lead & 0x1F) << 6 | second) << (6 * is_long) | (in[last] & 0x3F);
    if (lead >= 0xF0) [[unlikely]] {
      code = (code & 0x7FFF) << 6 | (in[++last] & 0x3F);
      out[at + 2] = kContinuation | palette_index[code];
    }
    const uint8_t index = palette_index[code];
    out[at] = kLead | index;
    out[at + 1] = out[last] = kContinuation | index;
  });
  return {masks.stand_in_.data(), text.size()};
}

}  // namespace tokenfeed
