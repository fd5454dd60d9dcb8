// The handwritten reader and writer against the generated code.

#include <random>

#include "core/base/overloaded.h"
#include "server/messages/message_writer.h"
#include "server/messages/request_reader.h"
#include "server/transport/library_logs.h"
#include "tests/support/status.h"
#include "tokenfeed/v1/service.pb.h"

namespace tokenfeed::server {
namespace {

std::string Joined(const Payload& payload) {
  std::string bytes;
  for (const Buffer<char>& piece : payload) bytes.append(piece.begin(), piece.end());
  return bytes;
}

TEST(MessageWriter, WritesWhatProtobufDoesAndGivesTheDataAway) {
  std::vector<uint32_t> shape = {UINT32_MAX};
  for (int bits = 0; bits < 32; ++bits) shape.insert(shape.end(), {(1U << bits) - 1, 1U << bits});
  v1::EncodedBatch expected;
  expected.mutable_input_ids()->mutable_shape()->Add(shape.begin(), shape.end());
  expected.mutable_input_ids()->set_data(std::string(300, 'x'));
  expected.add_input_indices(UINT64_MAX);

  Buffer<char> data;
  data.Append(300, 'x');
  const char* address = data.data();
  const auto describe = [&](MessageWriter& out) {
    out.Nested(v1::EncodedBatch::kInputIdsFieldNumber, [&] {
      out.Packed(v1::Tensor::kShapeFieldNumber, shape);
      out.Donate(v1::Tensor::kDataFieldNumber, data);
    });
    out.Nested(v1::EncodedBatch::kInputIndicesFieldNumber, [&] { out.Varint(UINT64_MAX); });
  };
  const uint64_t size = expected.ByteSizeLong();
  EXPECT_FALSE(MessageWriter::Serialize({.max_reply_bytes = size - 1}, describe).ok());
  const Payload payload = Must(MessageWriter::Serialize({.max_reply_bytes = size}, describe));
  EXPECT_EQ(Joined(payload), expected.SerializeAsString());
  ASSERT_EQ(payload.size(), 3);
  EXPECT_EQ(payload[1].data(), address);
  // The pieces on either side were measured exactly, and so have the same slack.
  EXPECT_EQ(payload[0].capacity() - payload[0].size(), payload[2].capacity() - payload[2].size());
}

v1::Input ToMessage(const Input& input) {
  v1::Input message;
  std::visit(Overloaded{[&](std::string_view text) { message.set_text(std::string(text)); },
                        [&](const TextPair& pair) {
                          message.mutable_pair()->set_first(std::string(pair.first));
                          message.mutable_pair()->set_second(std::string(pair.second));
                        },
                        [&](const Words& words) {
                          v1::Words& list = *message.mutable_words();
                          for (const auto item : words.items) list.add_items(std::string(item));
                        },
                        [&](const Segments& segments) {
                          v1::Segments& list = *message.mutable_segments();
                          for (const Segment& part : segments.parts) {
                            v1::Segment& added = *list.add_parts();
                            added.set_text(std::string(part.text));
                            added.set_exclude_from_loss(part.exclude_from_loss);
                            added.set_untrusted(part.untrusted);
                          }
                        },
                        [&](const TokenIds& list) {
                          message.mutable_token_ids()->mutable_ids()->Add(list.ids.begin(),
                                                                          list.ids.end());
                          for (const bool flag : list.exclude_from_loss)
                            message.mutable_token_ids()->add_exclude_from_loss(flag);
                        }},
             input);
  return message;
}

TEST(ReadInputs, AgreesWithTheGeneratedParserOnAlteredRequests) {
  v1::EncodeRequest original;
  original.set_tokenizer("name");
  for (const Input& input : std::vector<Input>{"text", TextPair{"a", "b"}, Words{{"c", "", "d"}},
                                               Segments{{{"e", true}, {"f", false, true}}},
                                               TokenIds{{1, 300, 70000}, {true, false, true}}}) {
    *original.add_inputs() = ToMessage(input);
  }
  CaptureLibraryLogs();
  std::mt19937 random(1);
  int compared = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string bytes = original.SerializeAsString();
    for (int i = 0; i < round % 3; ++i)
      bytes[random() % bytes.size()] = static_cast<char>(random() % 48);
    v1::EncodeRequest ours;
    v1::EncodeRequest theirs;
    const auto list = ReadInputs(bytes, v1::EncodeRequest::kInputsFieldNumber, {}, ours);
    ASSERT_TRUE(list.ok() || round % 3 != 0);
    if (!list.ok() || !theirs.ParseFromString(bytes)) continue;
    for (const Input& input : list->inputs) *ours.add_inputs() = ToMessage(input);
    for (const size_t index : list->unset) ours.mutable_inputs(static_cast<int>(index))->Clear();
    ours.DiscardUnknownFields();
    theirs.DiscardUnknownFields();
    ASSERT_EQ(ours.SerializeAsString(), theirs.SerializeAsString()) << "round " << round;
    ++compared;
  }
  EXPECT_GT(compared, 2000);
}

}  // namespace
}  // namespace tokenfeed::server
