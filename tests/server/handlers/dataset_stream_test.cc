#include <filesystem>
#include <vector>

#include "absl/strings/str_join.h"

#include "tests/server/served.h"

namespace tokenfeed::server {
namespace {

using enum absl::StatusCode;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

struct Events {
  std::vector<v1::DatasetProgress> progress;
  std::vector<v1::EpochInfo> epochs;
  std::vector<v1::Batch> batches;
  std::vector<uint64_t> skipped;

  std::vector<std::string> Serialized() const {
    std::vector<std::string> all;
    all.reserve(batches.size());
    for (const v1::Batch& batch : batches) all.push_back(batch.SerializeAsString());
    return all;
  }
};

class DatasetStream : public ServedTest {
 protected:
  DatasetStream() {
    options_.datasets = {.data_root = root_.path(), .cache_dir = cache_.path()};
    Restart();
  }

  absl::StatusOr<Events> Read(const std::string& request) {
    Context context;
    const auto stream = stub_->ReadDataset(&context, Parse<v1::ReadDatasetRequest>(request));
    Events events;
    for (v1::ReadDatasetResponse response; stream->Read(&response);) {
      if (response.has_progress()) events.progress.push_back(response.progress());
      if (response.has_epoch()) events.epochs.push_back(response.epoch());
      if (response.has_batch()) events.batches.push_back(response.batch());
      if (response.has_skipped()) events.skipped.push_back(response.skipped().index());
    }
    TF_RETURN_IF_ERROR(FromGrpc(stream->Finish()));
    return events;
  }

  TempFolder root_;
  TempFolder cache_;
};

TEST_F(DatasetStream, IsOffWithoutADataRoot) {
  options_.datasets = {};
  Restart();
  EXPECT_THAT(Read("").status(), FailsWith(kFailedPrecondition, "--data-root"));
}

TEST_F(DatasetStream, NamesABadRequest) {
  EXPECT_THAT(Read("").status(), IsInvalid("no files"));
  EXPECT_THAT(Read("rank: 1").status(), IsInvalid("world_size"));
  EXPECT_THAT(Read("remainder: 9").status(), IsInvalid("remainder"));
  EXPECT_THAT(AskRaw("/tokenfeed.v1.TokenizerService/ReadDataset", {"\x0A"}), IsInvalid(""));
  root_.Write("a.txt", "one\n");
  EXPECT_THAT(Read("dataset {files: '*'} plan {packing {max_length: 2000000000}}").status(),
              FailsWith(kResourceExhausted, "--max-reply-bytes"));
}

TEST_F(DatasetStream, GivesWhatCollateDoesWithEveryField) {
  const std::string first = "A naïve question about feeding tokens?";
  const std::string second = " Its answer,  which is long enough to be cut into several windows.";
  root_.Write("a.jsonl", absl::StrFormat(R"({"q": "%s", "a": "%s"})", first, second));
  const std::vector<std::pair<std::string, std::string>> kinds = {
      {"text_key: 'a'", absl::StrFormat("text: '%s'", second)},
      {"pair_keys {first: 'q' second: 'a'}",
       absl::StrFormat("pair {first: '%s' second: '%s'}", first, second)},
      {"prompt_completion_keys {first: 'q' second: 'a'}",
       absl::StrFormat("segments {parts {text: '%s' exclude_from_loss: true} parts {text: '%s'}}",
                       first, second)}};
  for (const char* tokenizer : {"bpe", "wordpiece"}) {
    const std::string plan = absl::StrFormat(
        "tokenizer: '%s' options {fields: [1, 2, 3, 4, 5, 6, 7, 9, 10] offset_unit: 2} "
        "collation {fixed: 16 return_overflowing: true stride: 2}",
        tokenizer);
    for (const auto& [columns, input] : kinds) {
      const Events events = Must(Read(
          absl::StrFormat("dataset {files: '*' %s} plan {%s batch_size: 999}", columns, plan)));
      ASSERT_THAT(events.batches, SizeIs(1));
      EXPECT_EQ(events.batches[0].encoded().DebugString(),
                Must(Ask(&Stub::Collate, absl::StrFormat("%s inputs {%s}", plan, input)))
                    .batch()
                    .DebugString());
    }
  }
}

TEST_F(DatasetStream, GivesWhatPackDoes) {
  std::string inputs;
  std::string lines;
  for (size_t i = 1; i < 40; ++i) {
    const std::string text = std::string(i * 7 % 23, 'z') + (i % 5 == 0 ? "<|endoftext|>" : "!");
    inputs += " inputs {text: '" + text + "'}";
    lines += text + "\n";
  }
  root_.Write("a.txt", lines);
  for (const char* strategy : {"FIRST_FIT", "CONCATENATE"}) {
    const std::string plan = absl::StrFormat(
        "options {fields: [1, 2, 3, 9, 10, 11]} "
        "packing {max_length: 9 append_eos: true strategy: PACKING_STRATEGY_%s}",
        strategy);
    const Events events = Must(Read("dataset {files: '*'} plan {batch_size: 999 " + plan + "}"));
    const v1::PackResponse packed = Must(Ask(&Stub::Pack, plan + inputs));
    EXPECT_EQ(events.batches.at(0).packed().DebugString(), packed.batch().DebugString());
    EXPECT_EQ(events.epochs.at(0).stats().DebugString(), packed.stats().DebugString());
  }
}

TEST_F(DatasetStream, TellsOfProgressOnlyOnTheFirstRead) {
  root_.Write("a.txt", "one\ntwo\n");
  const Events first = Must(Read("dataset {files: '*'}"));
  ASSERT_THAT(first.progress, testing::Not(IsEmpty()));
  EXPECT_THAT(first.progress.back(), IsMessage("bytes_read: 8 bytes_total: 8"));
  Restart();
  const Events later = Must(Read("dataset {files: '*'} start_batch: 18446744073709551615"));
  EXPECT_THAT(later.progress, IsEmpty());
  EXPECT_THAT(later.batches, IsEmpty());
  EXPECT_EQ(later.epochs.at(0).fingerprint(), first.epochs.at(0).fingerprint());
}

TEST_F(DatasetStream, FillsTheLastStepAndTellsRankZeroOfEverySkip) {
  root_.Write("a.jsonl",
              R"({"text": "one"})" + absl::StrJoin(std::vector<std::string>(2500, "\n?"), ""));
  const std::string request =
      "dataset {files: '*'} world_size: 2 plan {tokenizer: 'wordpiece' skip_bad_inputs: true "
      "options {fields: [1, 2, 5, 6, 10]} collation {fixed: 4}}";
  EXPECT_THAT(Must(Read(request)).skipped, SizeIs(2500));
  const Events events = Must(Read(request + " rank: 1"));
  EXPECT_THAT(events.skipped, IsEmpty());
  ASSERT_THAT(events.batches, SizeIs(1));
  EXPECT_TRUE(events.batches[0].filler());
  EXPECT_THAT(Int32s(events.batches[0].encoded().labels()), ElementsAre(-100, -100, -100, -100));
}

TEST_F(DatasetStream, RepairsTheCacheInTheMiddleOfAStream) {
  root_.Write("a.txt", absl::StrJoin(
                           std::vector<std::string>(400, "some words to fill a few blocks"), "\n"));
  const std::string request = "dataset {files: '*'} plan {batch_size: 3}";
  const Events whole = Must(Read(request));
  for (const auto& file : std::filesystem::directory_iterator(cache_.path())) {
    if (file.file_size() < 4096) continue;
    std::FILE* stream = std::fopen(file.path().c_str(), "r+");
    std::fseek(stream, 3000, SEEK_SET);
    std::fputs("damage", stream);
    std::fclose(stream);
  }
  const Events repaired = Must(Read(request));
  EXPECT_EQ(repaired.Serialized(), whole.Serialized());
  EXPECT_THAT(repaired.epochs, SizeIs(1));
  EXPECT_THAT(repaired.progress, testing::Not(IsEmpty()));
}

}  // namespace
}  // namespace tokenfeed::server
