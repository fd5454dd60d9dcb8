#include <thread>

#include "tests/server/served.h"

namespace tokenfeed::server {
namespace {

using testing::ElementsAre;
using testing::ElementsAreArray;
using UnaryCall = ServedTest;

auto IsOver(const char* flag) { return FailsWith(absl::StatusCode::kResourceExhausted, flag); }

TEST_F(UnaryCall, ListsTheTokenizers) {
  const auto list = Must(Ask(&Stub::ListTokenizers, v1::ListTokenizersRequest())).tokenizers();
  ASSERT_EQ(list.size(), 2);
  EXPECT_EQ(list[0].name(), "bpe");
  EXPECT_EQ(list[1].vocab_size(), Tokenizers()[1].tokenizer->info().vocab_size);
  EXPECT_TRUE(list[1].has_pad_token_id());
  EXPECT_EQ(list[1].special_tokens().at("[SEP]"), 3);
}

TEST_F(UnaryCall, EncodesEveryFieldOfEveryWindow) {
  const Tokenizer& tokenizer = *Tokenizers()[1].tokenizer;
  const auto id = [&](const char* token) { return *tokenizer.IdOf(token); };
  const auto response = Must(Ask(&Stub::Encode, std::string(R"(
      tokenizer: "wordpiece" inputs { text: "a b c" }
      options { fields: [1, 2, 3, 4, 5, 6, 7, 8] }
      collation { fixed: 4 return_overflowing: true padding_side: SIDE_LEFT })")));
  EXPECT_THAT(response, IsMessage(absl::StrFormat(R"(encodings {
      length: 4 ids: [2, %d, %d, 3] attention_mask: [1, 1, 1, 1] type_ids: [0, 0, 0, 0]
      special_tokens_mask: [1, 0, 0, 1] offset_starts: [0, 0, 2, 0] offset_ends: [0, 1, 3, 0]
      word_ids: [-1, 0, 1, -1] sequence_ids: [-1, 0, 0, -1] tokens: ["[CLS]", "a", "b", "[SEP]"]
      exceeds_max_length: true original_length: 5
      overflowing {
        length: 4 ids: [0, 2, %d, 3] attention_mask: [0, 1, 1, 1] type_ids: [0, 0, 0, 0]
        special_tokens_mask: [1, 1, 0, 1] offset_starts: [0, 0, 4, 0] offset_ends: [0, 0, 5, 0]
        word_ids: [-1, -1, 2, -1] sequence_ids: [-1, -1, 0, -1]
        tokens: ["[PAD]", "[CLS]", "c", "[SEP]"]
      }})",
                                                  id("a"), id("b"), id("c"))));
}

TEST_F(UnaryCall, GivesALargeRequestTheSameIdsThroughEachCallAndDecodesThem) {
  v1::EncodeRequest request;
  for (int i = 0; i < 300; ++i) {
    std::string& text = *request.add_inputs()->mutable_text();
    for (int j = 0; j < i; ++j) text += absl::StrFormat("wörd %d ", i * j);
  }
  auto collate = Parse<v1::CollateRequest>("collation { unpadded {} }");
  v1::CountTokensRequest count;
  *collate.mutable_inputs() = *count.mutable_inputs() = request.inputs();
  v1::DecodeRequest decode;
  std::vector<int32_t> ids;
  const v1::EncodeResponse encoded = Must(Ask(&Stub::Encode, request));
  for (const v1::Encoding& encoding : encoded.encodings()) {
    *decode.add_sequences()->mutable_ids() = encoding.ids();
    ids.insert(ids.end(), encoding.ids().begin(), encoding.ids().end());
  }
  const v1::EncodedBatch batch = Must(Ask(&Stub::Collate, collate)).batch();
  EXPECT_EQ(Int32s(batch.input_ids()), ids);
  EXPECT_THAT(Must(Ask(&Stub::CountTokens, count)).counts(), ElementsAreArray(batch.lengths()));
  const auto texts = Must(Ask(&Stub::Decode, decode)).texts();
  ASSERT_EQ(texts.size(), 300);
  for (int i = 0; i < 300; ++i) EXPECT_EQ(texts[i], request.inputs(i).text());
}

TEST_F(UnaryCall, CollatesWithTheDefaultFields) {
  const auto response = Must(Ask(&Stub::Collate, std::string(R"(
      inputs { token_ids { ids: [5, 6] } } inputs { token_ids { ids: 7 } }
      collation { pad_token_id: 1 } tensors { id_dtype: DATA_TYPE_UINT16 })")));
  EXPECT_THAT(response, IsMessage(R"(batch {
      input_ids { dtype: DATA_TYPE_UINT16 shape: [2, 2] data: "\5\0\6\0\7\0\1\0" }
      attention_mask { dtype: DATA_TYPE_BOOL shape: [2, 2] data: "\1\1\1\0" }
      token_type_ids { dtype: DATA_TYPE_UINT16 shape: [2, 2] data: "\0\0\0\0\0\0\0\0" }
      seq_len: 2 lengths: [2, 1] input_indices: [0, 1] window_indices: [0, 0] })"));
}

TEST_F(UnaryCall, Packs) {
  auto response = Must(Ask(&Stub::Pack, std::string(R"(
      inputs { token_ids { ids: [5, 6, 7, 8, 9] } } inputs { text: "" }
      inputs { token_ids { ids: [3, 4] } } packing { max_length: 4 })")));
  EXPECT_THAT(Int32s(response.batch().input_ids()), ElementsAre(5, 6, 7, 8, 3, 4, 9, 0));
  EXPECT_THAT(Int32s(response.batch().position_ids()), ElementsAre(0, 1, 2, 3, 0, 1, 0, 0));
  response.mutable_batch()->clear_input_ids();
  response.mutable_batch()->clear_position_ids();
  EXPECT_THAT(response, IsMessage(R"(
      batch {
        seq_len: 4 cu_seqlens: [0, 4, 6, 7, 8] max_seqlen: 4
        packing_info { original_indices: 0 sequence_boundaries { end: 4 } num_sequences: 1
                       packed_length: 4 efficiency: 1 source_offsets: 0 }
        packing_info { original_indices: [2, 0] sequence_boundaries: [{ end: 2 }, { start: 2 end: 3 }]
                       num_sequences: 2 packed_length: 3 efficiency: 0.75 source_offsets: [0, 4] }
      }
      stats { inputs: 3 rows: 2 packed_tokens: 7 skipped_inputs: 1 efficiency: 0.875
              rows_lower_bound: 2 }
      skipped { index: 1 reason: "it has no tokens" })"));
}

TEST_F(UnaryCall, AnswersARequestWithNoInputs) {
  EXPECT_THAT(Must(Ask(&Stub::Encode, v1::EncodeRequest())), IsMessage(""));
  EXPECT_THAT(Must(Ask(&Stub::Decode, v1::DecodeRequest())), IsMessage(""));
  EXPECT_THAT(Must(Ask(&Stub::Collate, v1::CollateRequest())).batch().input_ids().shape(),
              ElementsAre(0, 0));
  EXPECT_THAT(Must(Ask(&Stub::Pack, std::string("packing { max_length: 4 }"))).batch().cu_seqlens(),
              ElementsAre(0));
}

TEST_F(UnaryCall, NamesABadOptionOrInput) {
  const auto collate = [&](const std::string& text) { return Ask(&Stub::Collate, text); };
  EXPECT_THAT(collate("options { fields: FIELD_TOKENS }"), IsInvalid("FIELD_TOKENS"));
  EXPECT_THAT(collate("options { fields: 0 }"), IsInvalid("FIELD_UNSPECIFIED"));
  EXPECT_THAT(collate("options { offset_unit: 9 }"), IsInvalid("offset_unit"));
  EXPECT_THAT(collate("collation { padding_side: -1 }"), IsInvalid("padding_side"));
  EXPECT_THAT(collate("tensors { id_dtype: DATA_TYPE_BOOL }"), IsInvalid("id_dtype"));
  EXPECT_THAT(collate("inputs { text: 'a' } inputs {}"), IsInvalid("input 1: "));
  EXPECT_THAT(collate("inputs { token_ids { ids: 4000000 } }"), IsInvalid("input 0: "));
  EXPECT_THAT(collate("tokenizer: 'other'"),
              FailsWith(absl::StatusCode::kNotFound, "bpe, wordpiece"));
  EXPECT_THAT(Ask(&Stub::CountTokens, std::string("options { fields: FIELD_IDS }")),
              IsInvalid("FIELD_IDS"));
}

TEST_F(UnaryCall, RefusesBytesThatAreNoRequest) {
  const std::string method = "/tokenfeed.v1.TokenizerService/Encode";
  EXPECT_THAT(AskRaw(method, {"\x12\x03\x0A\x01o\x12\x03\x0A\x01\xE9"}),
              testing::AllOf(IsInvalid("input 1: "), IsInvalid("UTF-8")));
  EXPECT_THAT(AskRaw(method, {"\x0A\x01\xE9"}), IsInvalid("UTF-8"));
  EXPECT_THAT(AskRaw(method, {"\x12\x7F"}), IsInvalid("damaged"));
  EXPECT_FALSE(AskRaw(method, {}).ok());
}

TEST_F(UnaryCall, RefusesAHugeAnswerToASmallRequest) {
  const std::string padded = "inputs { text: 'a' } collation { fixed: 4000000000 }";
  EXPECT_THAT(Ask(&Stub::Encode, padded), IsOver("--max-reply-bytes"));
  EXPECT_THAT(Ask(&Stub::Collate, padded), IsOver("--max-reply-bytes"));
  EXPECT_THAT(
      Ask(&Stub::Pack, std::string("inputs { text: 'a' } packing { max_length: 4000000000 }")),
      IsOver("--max-reply-bytes"));
  const auto large =
      Must(Ask(&Stub::Collate, std::string("inputs { text: 'a' } collation { fixed: 1000000 }")));
  EXPECT_EQ(large.batch().input_ids().data().size(), 4'000'000);
}

TEST_F(UnaryCall, NamesTheFlagOfEachLimit) {
  options_.limits = {.max_request_bytes = 300, .max_inputs = 2, .max_reply_bytes = 100};
  Restart();
  const auto encode = [&](const std::string& text) { return Ask(&Stub::Encode, text); };
  EXPECT_THAT(encode("tokenizer: '" + std::string(300, 'a') + "'"), IsOver("--max-request-bytes"));
  EXPECT_OK(encode("inputs { text: 'a' } inputs { text: 'a' }"));
  EXPECT_THAT(encode("inputs {} inputs {} inputs {}"), IsOver("--max-inputs"));
  EXPECT_OK(encode("inputs { text: '' } collation { fixed: 90 pad_token_id: 1 }"));
  EXPECT_THAT(encode("inputs { text: '' } collation { fixed: 90 pad_token_id: 999 }"),
              IsOver("--max-reply-bytes"));
  v1::DecodeRequest decode;
  decode.add_sequences()->mutable_ids()->Resize(50, 0);
  EXPECT_THAT(Ask(&Stub::Decode, decode), IsOver("--max-reply-bytes"));
}

TEST_F(UnaryCall, KeepsConcurrentCallsApart) {
  std::vector<std::jthread> clients;
  for (uint32_t id = 1; id <= 6; ++id) {
    clients.emplace_back([this, id] {
      for (int round = 0; round < 30; ++round) {
        v1::EncodeRequest request;
        auto& ids = *request.add_inputs()->mutable_token_ids()->mutable_ids();
        ids.Resize(round % 10 == 0 ? 100'000 : 10, id);
        const auto response = Must(Ask(&Stub::Encode, request));
        EXPECT_TRUE(std::ranges::equal(response.encodings(0).ids(), ids));
      }
    });
  }
}

}  // namespace
}  // namespace tokenfeed::server
