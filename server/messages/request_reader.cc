#include "server/messages/request_reader.h"

#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <algorithm>
#include <exception>
#include <optional>

#include "core/base/allocation.h"
#include "core/base/status.h"
#include "core/base/wire_reader.h"
#include "core/base/work_context.h"
#include "server/messages/copy.h"
#include "server/runtime/account.h"
#include "tokenfeed/v1/encoding.pb.h"

namespace tokenfeed::server {
namespace {

// The functions that return a bool return false if the bytes are malformed. Like a generated
// parser, they skip unknown fields and merge a message that comes twice.

template <typename Visitor>
bool ForEachField(std::string_view message, Visitor visit) {
  WireReader reader(message);
  while (const std::optional<WireField> field = reader.Next()) {
    Checkpoint();
    if (!visit(*field)) return false;
  }
  return !reader.damaged();
}

bool Read(const WireField& field, std::string_view& text) {
  text = field.bytes;
  return field.type == WireField::Type::kBytes;
}

bool Read(const WireField& field, bool& flag) {
  flag = field.integer != 0;
  return field.type == WireField::Type::kVarint;
}

template <typename Visitor>
bool ReadMessage(const WireField& message, Visitor visit) {
  return message.type == WireField::Type::kBytes && ForEachField(message.bytes, visit);
}

bool Read(const WireField& message, TextPair& pair) {
  return ReadMessage(message, [&](const WireField& field) {
    if (field.number == v1::TextPair::kFirstFieldNumber) return Read(field, pair.first);
    return field.number != v1::TextPair::kSecondFieldNumber || Read(field, pair.second);
  });
}

bool Read(const WireField& message, Words& words) {
  return ReadMessage(message, [&](const WireField& field) {
    return field.number != v1::Words::kItemsFieldNumber || Read(field, words.items.emplace_back());
  });
}

bool Read(const WireField& message, Segment& segment) {
  return ReadMessage(message, [&](const WireField& field) {
    switch (field.number) {
      case v1::Segment::kTextFieldNumber:
        return Read(field, segment.text);
      case v1::Segment::kExcludeFromLossFieldNumber:
        return Read(field, segment.exclude_from_loss);
      case v1::Segment::kUntrustedFieldNumber:
        return Read(field, segment.untrusted);
      default:
        return true;
    }
  });
}

bool Read(const WireField& message, Segments& segments) {
  return ReadMessage(message, [&](const WireField& field) {
    return field.number != v1::Segments::kPartsFieldNumber ||
           Read(field, segments.parts.emplace_back());
  });
}

// Calls `add` with each number of a repeated field, packed or not.
template <typename Add>
bool ReadNumbers(const WireField& field, Add add) {
  if (field.type == WireField::Type::kVarint) {
    add(field.integer);
    return true;
  }
  WireReader packed(field.bytes);
  for (size_t count = 0; const std::optional<uint64_t> number = packed.NextVarint(); ++count) {
    CheckpointAt(count);
    add(*number);
  }
  return field.type == WireField::Type::kBytes && !packed.damaged();
}

bool Read(const WireField& message, TokenIds& list) {
  return ReadMessage(message, [&](const WireField& field) {
    if (field.number == v1::TokenIds::kExcludeFromLossFieldNumber) {
      return ReadNumbers(field,
                         [&](uint64_t flag) { list.exclude_from_loss.push_back(flag != 0); });
    }
    if (field.number != v1::TokenIds::kIdsFieldNumber) return true;
    if (list.ids.empty()) list.ids.reserve(field.bytes.size() / 2);
    // A number past 32 bits must not wrap round to some token's id.
    return ReadNumbers(
        field, [&](uint64_t id) { list.ids.push_back(std::min<uint64_t>(id, UINT32_MAX)); });
  });
}

bool Read(const WireField& message, Chat& chat) {
  return ReadMessage(message, [&](const WireField& field) {
    switch (field.number) {
      case v1::Chat::kMessagesJsonFieldNumber:
        return Read(field, chat.messages);
      case v1::Chat::kToolsJsonFieldNumber:
        return Read(field, chat.tools);
      case v1::Chat::kVariablesJsonFieldNumber:
        return Read(field, chat.variables);
      default:
        return true;
    }
  });
}

// At most one of these is set.
struct AnyInput {
  std::optional<Input> input;
  std::optional<Chat> chat;
};

template <typename Kind>
bool ReadKind(const WireField& field, AnyInput& any) {
  any.chat.reset();
  if (!any.input || !std::holds_alternative<Kind>(*any.input)) any.input = Kind{};
  return Read(field, std::get<Kind>(*any.input));
}

bool Read(const WireField& message, AnyInput& input) {
  return ReadMessage(message, [&](const WireField& field) {
    switch (field.number) {
      case v1::Input::kText:
        return ReadKind<std::string_view>(field, input);
      case v1::Input::kPair:
        return ReadKind<TextPair>(field, input);
      case v1::Input::kWords:
        return ReadKind<Words>(field, input);
      case v1::Input::kSegments:
        return ReadKind<Segments>(field, input);
      case v1::Input::kTokenIds:
        return ReadKind<TokenIds>(field, input);
      case v1::Input::kChat:
        input.input.reset();
        return Read(field, input.chat ? *input.chat : input.chat.emplace());
      default:
        return true;
    }
  });
}

absl::Status Damaged(const google::protobuf::MessageLite& request) {
  return InvalidArgument("the request is not a %s: it is damaged, or a string in it is not UTF-8",
                         request.GetTypeName());
}

// Feeds the generated parser a block at a time, with a checkpoint and a check of memory between
// blocks. No exception may pass through the parser, so one from those ends the input instead, and
// is rethrown once the parser has returned.
class GuardedInput final : public google::protobuf::io::ZeroCopyInputStream {
 public:
  explicit GuardedInput(std::string_view bytes)
      : blocks_(bytes.data(), static_cast<int>(bytes.size()), kBlockBytes) {}

  bool Parse(google::protobuf::MessageLite& message) {
    const Account::Overdraft for_protobuf;
    const bool whole = message.ParseFromZeroCopyStream(this);
    if (stop_) std::rethrow_exception(stop_);
    return whole;
  }

  bool Next(const void** data, int* size) override {
    try {
      const Account::Overdraft none(false);
      Checkpoint();
      // The parser's own allocations are never refused. This trial charge throws if they have taken
      // more memory than the call may have.
      if (ByteCount() >= kBlockBytes) Reservation().Resize(kBlockBytes);
    } catch (...) {
      stop_ = std::current_exception();
    }
    return !stop_ && blocks_.Next(data, size);
  }
  void BackUp(int count) override { blocks_.BackUp(count); }
  bool Skip(int count) override { return blocks_.Skip(count); }
  int64_t ByteCount() const override { return blocks_.ByteCount(); }

 private:
  static constexpr int kBlockBytes = 32 << 10;

  google::protobuf::io::ArrayInputStream blocks_;
  std::exception_ptr stop_;
};

// Gives each element of the repeated field `number` to `read`, and the other fields to `request`.
template <typename Reader>
absl::Status ReadRepeated(std::string_view bytes, uint32_t number, const Limits& limits,
                          google::protobuf::MessageLite& request, Reader read) {
  Buffer<char> rest;
  uint64_t count = 0;
  const bool whole = ForEachField(bytes, [&](const WireField& field) {
    if (field.number == number) return ++count <= limits.max_inputs && read(field);
    CopyInSteps(field.whole, rest.Extend(field.whole.size()));
    return true;
  });
  TF_RETURN_IF_ERROR(limits.CheckInputs(count));
  return whole ? Parse({rest.data(), rest.size()}, limits, request) : Damaged(request);
}

}  // namespace

absl::Status Parse(std::string_view bytes, const Limits& /*limits*/,
                   google::protobuf::MessageLite& request) {
  return GuardedInput(bytes).Parse(request) ? absl::OkStatus() : Damaged(request);
}

absl::StatusOr<InputList> ReadInputs(std::string_view bytes, int field, const Limits& limits,
                                     google::protobuf::MessageLite& request) {
  InputList list;
  TF_RETURN_IF_ERROR(ReadRepeated(bytes, field, limits, request, [&](const WireField& message) {
    AnyInput any;
    if (!Read(message, any)) return false;
    if (any.chat) list.chats.push_back({list.inputs.size(), *any.chat});
    if (!any.chat && !any.input) list.unset.push_back(list.inputs.size());
    list.inputs.push_back(std::move(any.input).value_or(TokenIds{}));
    return true;
  }));
  return list;
}

absl::Status Parse(std::string_view bytes, const Limits& limits, WithSequences& request) {
  return ReadRepeated(
      bytes, v1::DecodeRequest::kSequencesFieldNumber, limits, request.message,
      [&](const WireField& message) { return Read(message, request.sequences.emplace_back()); });
}

}  // namespace tokenfeed::server
