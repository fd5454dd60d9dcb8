// Times one pass of the core library over a corpus, for tests/bench/contenders.py.
//
//   core_bench TOKENIZER CORPUS ids|offsets|decode|churned THREADS RESULT
//   core_bench instruction-sets
//
// The second form lists those that the kernels can use here. The variable INSTRUCTION_SET names the
// one to use, in the place of the best.
//
// `churned` is `ids` after 1 GB of words that never repeat. The ids, or the decoded texts, go to
// the file RESULT, and the figures to standard output as JSON.

#include <atomic>
#include <barrier>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <random>
#include <ranges>
#include <string>
#include <thread>
#include <vector>

#include "hwy/targets.h"

#include "core/base/memory.h"
#include "core/formats/load.h"
#include "core/tokenizer/batch_encoder.h"
#include "core/tokenizer/decoders/decoder.h"
#include "tests/bench/harness.h"

namespace tokenfeed {
namespace {

using Encoded = std::vector<absl::StatusOr<EncodedInput>>;

// The calling thread and some others, which all take slices until none is left.
class Team final : public Executor {
 public:
  explicit Team(int threads) : barrier_(threads) {
    for (int i = 1; i < threads; ++i) {
      threads_.emplace_back([this] {
        while (barrier_.arrive_and_wait(), slice_ != nullptr) Work();
      });
    }
  }

  ~Team() override {
    slice_ = nullptr;
    barrier_.arrive_and_wait();
  }

  absl::Status ForEach(size_t count, absl::FunctionRef<void(size_t)> slice) override {
    slice_ = &slice;
    count_ = count;
    next_ = 0;
    barrier_.arrive_and_wait();
    Work();
    return absl::OkStatus();
  }

 private:
  void Work() {
    for (size_t i = next_++; i < count_; i = next_++) (*slice_)(i);
    barrier_.arrive_and_wait();
  }

  std::barrier<> barrier_;
  const absl::FunctionRef<void(size_t)>* slice_ = nullptr;
  size_t count_ = 0;
  std::atomic<size_t> next_;
  std::vector<std::jthread> threads_;
};

std::span<const TokenId> IdsOf(const absl::StatusOr<EncodedInput>& input) {
  return std::span(input.value().columns->ids).subspan(input->first.start, input->first.size());
}

void Churn(BatchEncoder& encoder, Executor& executor) {
  std::mt19937_64 random(1);
  std::string text(1'000'000, ' ');
  for (int request = 0; request < 1000; ++request) {
    // Words of both caches' sizes.
    for (size_t at = 0, end = 0; at < text.size(); ++at) {
      text[at] = at == end ? ' ' : static_cast<char>('a' + random() % 26);
      if (at == end) end += 9 + random() % 12;
    }
    const Input input = text;
    encoder.Encode({&input, 1}, {}, executor).value();
  }
}

void Run(const std::vector<std::string>& arguments) {
  constexpr size_t kCacheBytes = size_t{32} << 20;
  const std::string& mode = arguments[2];
  const int threads = std::stoi(arguments[3]);
  KeepFreedMemory();
  if (const char* name = std::getenv("INSTRUCTION_SET")) {
    for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
      if (std::string_view(name) == hwy::TargetName(target))
        hwy::SetSupportedTargetsForTest(target);
    }
  }

  Stopwatch loading;
  const auto tokenizer = loading.Time([&] { return LoadTokenizer(arguments[0]).value(); });
  const auto encoder =
      loading.Time([&] { return std::make_unique<BatchEncoder>(tokenizer, threads, kCacheBytes); });
  const BenchCorpus corpus(arguments[1]);
  std::ofstream result(arguments[4], std::ios::binary);

  const EncodeOptions options{
      .add_special_tokens = false, .offsets = mode == "offsets", .word_ids = mode == "offsets"};
  Team team(threads);
  if (mode == "churned") Churn(*encoder, team);
  Stopwatch encoding;
  Stopwatch decoding;
  for (const std::vector<std::string_view>& texts : corpus.requests()) {
    const std::vector<Input> request(texts.begin(), texts.end());
    const Encoded encoded =
        encoding.Time([&] { return encoder->Encode(request, options, team).value(); });
    for (const std::span<const TokenId> ids : encoded | std::views::transform(IdsOf)) {
      if (mode == "decode") {
        result << decoding.Time([&] { return tokenizer->decoder().Decode(ids, false).value(); });
      } else {
        result << std::string_view(reinterpret_cast<const char*>(ids.data()), ids.size_bytes());
      }
    }
  }
  std::printf(R"({"seconds": %f, "load_seconds": %f})"
              "\n",
              (mode == "decode" ? decoding : encoding).seconds(), loading.seconds());
}

}  // namespace
}  // namespace tokenfeed

// NOLINTNEXTLINE(bugprone-exception-escape): a failure ends the run, with its message.
int main(int argc, char** argv) {
  if (argc == 2 && std::string_view(argv[1]) == "instruction-sets") {
    for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
      std::puts(hwy::TargetName(target));
    }
    return 0;
  }
  if (argc != 6) {
    std::fputs("usage: core_bench TOKENIZER CORPUS ids|offsets|decode|churned THREADS RESULT\n",
               stderr);
    return 2;
  }
  tokenfeed::Run({argv + 1, argv + argc});
}
