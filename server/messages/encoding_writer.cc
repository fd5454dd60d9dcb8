#include "server/messages/encoding_writer.h"

#include <algorithm>
#include <string_view>

#include "core/base/work_context.h"
#include "core/collation/slicing.h"
#include "server/messages/batch_writer.h"
#include "server/messages/field_table.h"
#include "tokenfeed/v1/service.pb.h"

namespace tokenfeed::server {
namespace {

using Message = v1::Encoding;

// How a sint32 is sent.
uint32_t ZigZag(uint32_t value) { return value << 1 ^ (0 - (value >> 31)); }

// Calls `visit` with each index below `count`, in loops that are plain enough to be vectorized.
template <typename Visit>
void InSteps(size_t count, Visit visit) {
  constexpr size_t kStep = 1 << 17;
  for (size_t first = 0; first < count; first += kStep) {
    Checkpoint();
    for (size_t i = first, end = std::min(count, first + kStep); i < end; ++i) visit(i);
  }
}

class EncodingWriter {
 public:
  EncodingWriter(const Collator& collator, uint32_t width, const Tokenizer& tokenizer,
                 MessageWriter& out)
      : collator_(collator),
        width_(width),
        tokenizer_(tokenizer),
        pad_token_(Spell(collator.options().pad_id)),
        out_(out) {}

  void WriteInput(const EncodedInput& input, const Windows& windows) {
    const Excerpt main = windows.Cut(input, 0, 0);
    WriteWindow(main);
    out_.Integer(Message::kExceedsMaxLengthFieldNumber, main.length() < input.length() ? 1 : 0);
    out_.Integer(Message::kOriginalLengthFieldNumber, input.length());
    for (uint32_t i = 1; i < windows.size(); ++i) {
      out_.Nested(Message::kOverflowingFieldNumber, [&] { WriteWindow(windows.Cut(input, 0, i)); });
    }
  }

 private:
  std::string_view Spell(TokenId id) const { return tokenizer_.TokenOf(id).value_or(""); }

  void WriteWindow(const Excerpt& window) {
    margins_ = collator_.MarginsOf(window.length(), width_);
    const uint32_t length = margins_.left + window.length() + margins_.right;
    if (length == 0) return;
    out_.Integer(Message::kLengthFieldNumber, length);
    for (const Field field : collator_.fields()) {
      if (field == Field::kTokens) {
        WriteTokens(window);
        continue;
      }
      values_.resize(size_t{window.length()} * ValuesPerToken(field));
      TensorCursor cursor(DataType::kInt32, values_.data());
      WriteField(field, window.source, window.range, cursor);
      WriteValues(field, PaddingOf(field, collator_.options().pad_id));
    }
  }

  void WriteValues(Field field, uint32_t padding) {
    const int number = RowOf(field).in_encoding;
    if (field == Field::kOffsets) {
      WriteList(number, EveryOtherValue(0), padding);
      WriteList(Message::kOffsetEndsFieldNumber, EveryOtherValue(1), padding);
    } else if (TraitsOf(field).padding < 0) {
      WriteSignedList(number, padding);
    } else {
      WriteList(number, values_, padding);
    }
  }

  std::span<const uint32_t> EveryOtherValue(size_t first) {
    halves_.resize(values_.size() / 2);
    InSteps(halves_.size(), [&](size_t i) { halves_[i] = values_[2 * i + first]; });
    return halves_;
  }

  void WriteSignedList(int number, uint32_t padding) {
    InSteps(values_.size(), [&](size_t i) { values_[i] = ZigZag(values_[i]); });
    WriteList(number, values_, ZigZag(padding));
  }

  void WriteList(int number, std::span<const uint32_t> values, uint32_t padding) {
    out_.Nested(number, [&] {
      for (uint32_t i = 0; i < margins_.left; ++i) out_.Varint(padding);
      out_.Varints(values);
      for (uint32_t i = 0; i < margins_.right; ++i) out_.Varint(padding);
    });
  }

  void WriteTokens(const Excerpt& window) {
    const auto write = [&](std::string_view token) {
      out_.String(Message::kTokensFieldNumber, token);
    };
    for (uint32_t i = 0; i < margins_.left; ++i) write(pad_token_);
    ForEachRun(window.source, window.range, [&](const TokenRun& run) {
      if (run.is_special()) {
        write(run.item.token.empty() ? Spell(run.item.id) : run.item.token);
        return;
      }
      const StringList& tokens = window.source.columns->tokens;
      for (uint32_t i = run.tokens.start; i < run.tokens.end; ++i) write(tokens[i]);
    });
    for (uint32_t i = 0; i < margins_.right; ++i) write(pad_token_);
  }

  const Collator& collator_;
  uint32_t width_;
  const Tokenizer& tokenizer_;
  std::string_view pad_token_;
  MessageWriter& out_;

  // Of the window being written.
  Collator::Margins margins_;
  Buffer<uint32_t> values_;
  Buffer<uint32_t> halves_;
};

}  // namespace

uint64_t LeastEncodeResponseBytes(const Collator& collator, const Extent& extent) {
  constexpr uint64_t kHeaderBytes = 2;  // A tag and a length.
  uint64_t token_bytes = 0;
  for (const Field field : collator.fields()) {
    token_bytes += field == Field::kTokens ? kHeaderBytes : ValuesPerToken(field);
  }
  return SaturatingAdd(SaturatingMultiply(collator.Positions(extent), token_bytes),
                       SaturatingMultiply(extent.rows, kHeaderBytes));
}

absl::StatusOr<Payload> WriteEncodeResponse(const Encodings& encodings, const Limits& limits,
                                            Executor& executor) {
  constexpr int kField = v1::EncodeResponse::kEncodingsFieldNumber;
  const WindowPlan& plan = encodings.plan;
  const Collator& collator = encodings.collator;
  const std::vector<SkippedInput>& skipped = encodings.skipped;
  const uint32_t width = collator.Width(plan.extent);
  const std::vector<size_t> edges = SliceByPositions(plan.inputs.size(), [&](size_t i) {
    Extent extent = plan.windows[i].extent();
    extent.longest = plan.extent.longest;
    return collator.Positions(extent);
  });
  // A skipped input gets an empty encoding in its place. This returns how many good inputs precede
  // that place.
  const auto others_before = [&](const SkippedInput& each) {
    return each.index - (&each - skipped.data());
  };
  const auto write_skipped = [&](size_t others, MessageWriter& out) {
    const size_t count = std::ranges::equal_range(skipped, others, {}, others_before).size();
    for (size_t i = 0; i < count; ++i) out.Nested(kField, [] {});
  };
  const size_t slices = edges.size() - 1;
  const auto describe = [&](size_t slice, MessageWriter& out) {
    if (slice == slices) {
      write_skipped(plan.inputs.size(), out);
      Write(v1::EncodeResponse::kSkippedFieldNumber, skipped, out);
      return;
    }
    EncodingWriter writer(collator, width, *encodings.tokenizer, out);
    for (size_t i = edges[slice]; i < edges[slice + 1]; ++i) {
      write_skipped(i, out);
      out.Nested(kField, [&] { writer.WriteInput(plan.inputs[i], plan.windows[i]); });
    }
  };
  return MessageWriter::Serialize(limits, executor, slices + (skipped.empty() ? 0 : 1), describe);
}

}  // namespace tokenfeed::server
