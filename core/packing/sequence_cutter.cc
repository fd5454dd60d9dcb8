#include "core/packing/sequence_cutter.h"

#include <algorithm>

#include "core/base/status.h"

namespace tokenfeed {
namespace {

Verdict JudgeOverlong(uint32_t length, bool cutting_spoils, const PackingOptions& options) {
  const OverlongPolicy policy = options.overlong;
  const bool spoilt = policy == OverlongPolicy::kSplitUnlessSpoilt && cutting_spoils;
  if (spoilt || policy == OverlongPolicy::kSkip || policy == OverlongPolicy::kReject) {
    return {.length = length,
            .rejected = policy == OverlongPolicy::kReject,
            .reason = SafeFormat("its %d tokens exceed the max_length of %d%s", length,
                                 options.max_length, spoilt ? ", and cutting would spoil it" : "")};
  }
  return {length, policy == OverlongPolicy::kTruncate ? options.max_length : length};
}

}  // namespace

Verdict Judge(uint32_t length, bool cutting_spoils, const PackingOptions& options) {
  if (length == 0) return {.reason = "it has no tokens"};
  if (length < options.min_sequence_length) {
    return {.length = length,
            .reason = SafeFormat("its length of %d is below the min_sequence_length of %d", length,
                                 options.min_sequence_length)};
  }
  if (length <= options.max_length || options.strategy == PackingStrategy::kConcatenate) {
    return {length, length};
  }
  return JudgeOverlong(length, cutting_spoils, options);
}

TokenId LastId(const EncodedInput& input) {
  if (input.length() == 0) return 0;
  TokenId id = 0;
  TensorCursor out(DataType::kInt32, &id);
  WriteField(Field::kIds, input, {input.length() - 1, input.length()}, out);
  return id;
}

Verdict Judge(const EncodedInput& input, const PackingOptions& options) {
  return Judge(input, options.appended_eos_id ? LastId(input) : 0, options);
}

Verdict Judge(const EncodedInput& input, TokenId last_id, const PackingOptions& options) {
  const bool append = options.appended_eos_id && !input.sealed && input.length() > 0 &&
                      last_id != options.appended_eos_id;
  return Judge(input.length() + (append ? 1 : 0),
               input.form->is_pair() || input.any_part_excluded || input.sealed, options);
}

SequenceCutter::SequenceCutter(const PackingOptions& options)
    : concatenate_(options.strategy == PackingStrategy::kConcatenate), row_(options.limits()) {}

uint32_t SequenceCutter::Next(uint32_t remaining) {
  if (row_.room() == 0) row_.Clear();
  const uint32_t length = std::min(remaining, row_.room());
  if (concatenate_) row_.Add(length);
  return length;
}

Excerpt SequenceCutter::Next(const EncodedInput& input, uint64_t input_index,
                             const Verdict& verdict, uint32_t done) {
  return {.source = input,
          .range = {done, done + Next(verdict.kept - done)},
          .input_index = input_index,
          .input_length = verdict.length,
          .place = done};
}

}  // namespace tokenfeed
