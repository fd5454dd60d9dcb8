// Fails each allocation of each RPC in turn, and checks that the next call is none the worse.

#include <atomic>
#include <filesystem>

#include "core/base/work_context.h"
#include "server/calls/service.h"
#include "tests/server/served.h"

namespace {

// The allocation of work that brings this from 1 to 0 fails.
std::atomic<int64_t> allocations_left = 0;

}  // namespace

// The linker sends the program's calls of realloc here, and so those of Buffer and of `new`.
void* RealRealloc(void* block, size_t bytes) asm("__real_realloc");
void* FailingRealloc(void* block, size_t bytes) asm("__wrap_realloc");
void* FailingRealloc(void* block, size_t bytes) {
  const bool is_work = tokenfeed::WorkContext::current() != nullptr &&
                       !tokenfeed::server::Account::Overdraft::allowed();
  return is_work && allocations_left.fetch_sub(1) == 1 ? nullptr : RealRealloc(block, bytes);
}

namespace tokenfeed::server {
namespace {

using Replies = std::vector<std::string>;

class OutOfMemory : public ServedTest {
 protected:
  OutOfMemory() {
    options_.datasets = {.data_root = root_.path(), .cache_dir = cache_.path()};
    options_.workers = 1;  // So that the next call has the same word cache.
    Restart();
  }

  template <typename Request>
  void Check(const std::string& method, const std::vector<std::string>& texts) {
    std::vector<std::string> requests;
    requests.reserve(texts.size());
    for (const std::string& text : texts)
      requests.push_back(Parse<Request>(text).SerializeAsString());
    const auto ask = [&] { return Comparable(method, AskRaw(PathOf(method), requests)); };
    const Replies expected = Must(ask());
    const Replies greetings = Greet();
    int refused = 0;
    for (int64_t allocation = 1; !HasFailure(); ++allocation) {
      SCOPED_TRACE(absl::StrFormat("%s, allocation %d", method, allocation));
      if (empties_cache_) std::filesystem::remove_all(cache_.path());
      allocations_left = allocation;
      const absl::StatusOr<Replies> replies = ask();
      const bool failed_one = allocations_left.exchange(0) <= 0;
      if (replies.ok()) {
        EXPECT_EQ(*replies, expected);
      } else {
        EXPECT_THAT(replies, FailsWith(absl::StatusCode::kResourceExhausted, "--max-memory"));
        ++refused;
      }
      EXPECT_EQ(Greet(), greetings);
      EXPECT_EQ(Must(ask()), expected);
      if (!failed_one) break;
    }
    EXPECT_GT(refused, 0) << method;
  }

  TempFolder root_;
  TempFolder cache_;
  bool empties_cache_ = false;

 private:
  static std::string PathOf(const std::string& method) {
    return absl::StrFormat("/%s/%s", kServiceName, method);
  }

  // Progress reports depend on timing, and a map's order on addresses.
  static absl::StatusOr<Replies> Comparable(const std::string& method,
                                            absl::StatusOr<Replies> replies) {
    if (replies.ok() && method == "ReadDataset") {
      std::erase_if(*replies, [](const std::string& reply) { return reply.front() == '\x0A'; });
    }
    if (replies.ok() && method == "ListTokenizers") std::ranges::sort(replies->front());
    return replies;
  }

  Replies Greet() {
    Replies replies;
    for (const std::string name : {"bpe", "wordpiece"}) {
      const std::string request = "tokenizer: '" + name + "' inputs { text: 'Hello, world' }";
      replies.push_back(Must(Ask(&Stub::Encode, request)).SerializeAsString());
    }
    return replies;
  }
};

std::string Chats() {
  return R"(
      inputs { chat { messages_json: '[{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hö"},'
                                     ' {"role": "user", "content": "<|endoftext|>"}]'
                      tools_json: '[{"name": "f", "n": [1, 2.5]}]' variables_json: '{"a": null}' } } )";
}

std::string Inputs() {
  return R"(
      inputs { text: "Hello, wörld [SEP] <|endoftext|> incomprehensibilities 12345 ☃" }
      inputs { pair { first: "A first text" second: "and a second, which is a little longer" } }
      inputs { words { items: ["one", "twö"] } }
      inputs { segments { parts { text: "Ask [CLS]" untrusted: true exclude_from_loss: true }
                          parts { text: " and answer" } } }
      inputs { token_ids { ids: [5, 6, 7] } } )";
}

TEST_F(OutOfMemory, ListTokenizers) { Check<v1::ListTokenizersRequest>("ListTokenizers", {""}); }

TEST_F(OutOfMemory, Encode) {
  for (const std::string name : {"bpe", "wordpiece"}) {
    Check<v1::EncodeRequest>("Encode", {Inputs() + "tokenizer: '" + name + R"('
        options { fields: [1, 2, 3, 4, 5, 6, 7, 8] }
        collation { fixed: 12 return_overflowing: true pad_token_id: 0 })"});
  }
}

TEST_F(OutOfMemory, CountTokens) {
  std::string text;  // Long enough to be cut into passages.
  while (text.size() < 200'000) text += "the then there ";
  Check<v1::CountTokensRequest>("CountTokens", {Inputs() + "inputs { text: '" + text + "' }"});
}

TEST_F(OutOfMemory, RenderChat) {
  options_.limits.allow_request_templates = true;
  Restart();
  Check<v1::RenderChatRequest>(
      "RenderChat", {Chats() + "options { chat { max_tokens: 75 untrusted_roles: 'user' } }"});
  Check<v1::RenderChatRequest>("RenderChat", {Chats() + R"(options { chat { template_source:
      "{% macro m(x) %}{{ x.content|upper }}{% endmacro %}{% for x in messages|sort(attribute='role') %}{{ m(x) }}{% endfor %}" } })"});
}

TEST_F(OutOfMemory, Decode) {
  Check<v1::DecodeRequest>("Decode", {"sequences { ids: [70, 200, 300, 5] } sequences { ids: 9 }"});
}

TEST_F(OutOfMemory, DecodeStream) {
  Check<v1::DecodeStreamRequest>(
      "DecodeStream",
      {"prompt_ids: [70, 71] ids: 200 stop_strings: 'never' stop_ids: 5", "ids: [300, 5]"});
}

TEST_F(OutOfMemory, Collate) {
  Check<v1::CollateRequest>(
      "Collate",
      {Inputs() + "tokenizer: 'wordpiece' collation { fixed: 12 return_overflowing: true }"});
  Check<v1::CollateRequest>("Collate", {Chats() + "options { fields: FIELD_LABELS }"});
}

TEST_F(OutOfMemory, Chunk) {
  Check<v1::ChunkRequest>("Chunk",
                          {Inputs() + R"(skip_bad_inputs: true options { fields: FIELD_IDS }
      chunking { max_tokens: 20 overlap_tokens: 4 prefix: "to " })"});
}

TEST_F(OutOfMemory, Pack) {
  for (int strategy = 1; v1::PackingStrategy_IsValid(strategy); ++strategy) {
    Check<v1::PackRequest>("Pack", {absl::StrFormat("%s packing { max_length: 16 strategy: %d }",
                                                    Inputs(), strategy)});
  }
}

TEST_F(OutOfMemory, StreamBatches) {
  for (const char* layout : {"packing { max_length: 16 }", "group_by_length: true"}) {
    const std::string plan = absl::StrFormat(
        "lookahead: 4 plan { tokenizer: 'wordpiece' batch_size: 2 skip_bad_inputs: true %s }",
        layout);
    Check<v1::StreamBatchesRequest>("StreamBatches", {plan + Inputs(), "inputs {}" + Inputs()});
  }
}

TEST_F(OutOfMemory, ReadDataset) {
  root_.Write("a/one.txt", "The first record\nand a second, which is a little longer\n");
  root_.Write("a/two.jsonl", "{\"text\": \"A third\"}\nbad\n");
  empties_cache_ = true;
  Check<v1::ReadDatasetRequest>("ReadDataset", {R"(
      dataset { files: "a/*" } shuffle_seed: 1
      plan { packing { max_length: 8 } batch_size: 2 skip_bad_inputs: true })"});
}

}  // namespace
}  // namespace tokenfeed::server
