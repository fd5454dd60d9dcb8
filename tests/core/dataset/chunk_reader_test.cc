#include "core/dataset/chunk_reader.h"

#include <fcntl.h>

#include "absl/strings/escaping.h"

#include "tests/core/dataset/fixture.h"
#include "tests/core/scripted_work.h"

namespace tokenfeed {
namespace {

using enum Compression;
using testing::ElementsAre;

// Each line as "number:text", or "number:size" if it is long.
absl::StatusOr<std::vector<std::string>> Lines(std::string_view bytes, Compression kind = kNone) {
  const TempFolder folder;
  ChunkReader reader(Descriptor(open(folder.Write("file", bytes).c_str(), O_RDONLY)), kind);
  std::vector<std::string> lines;
  Chunk chunk;
  uint32_t before = 0;
  do {
    TF_RETURN_IF_ERROR(reader.Read(chunk));
    const auto add = [&](uint32_t number, std::string_view line) {
      const std::string size = line.size() > kMaxLineBytes ? "over" : std::to_string(line.size());
      lines.push_back(absl::StrFormat("%d:%s", before + number, line.size() > 999 ? size : line));
    };
    before += ForEachRecordLine({chunk.lines.data(), chunk.lines.size()}, add);
  } while (!chunk.is_last());
  return lines;
}

TEST(ChunkReader, ReadsLinesAsPeopleSaveThem) {
  EXPECT_THAT(Must(Lines("\xEF\xBB\xBFone\r\n\r\n \t\n two \rthree\n\xEF\xBB\xBFsix")),
              ElementsAre("1:one", "4: two ", "5:three", "6:six"));
  EXPECT_THAT(Must(Lines("")), ElementsAre());
}

TEST(ChunkReader, KeepsLinesWholeWhereverABlockEnds) {
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    for (size_t size = Chunk::kBlockBytes - 5; size <= Chunk::kBlockBytes + 1; ++size) {
      EXPECT_THAT(Must(Lines(absl::StrFormat("%s%sb%sc", std::string(size, 'x'), end, end))),
                  ElementsAre("1:" + std::to_string(size), "2:b", "3:c"));
    }
  }
}

TEST(ChunkReader, GoesOnAfterALineThatIsTooLong) {
  EXPECT_THAT(Must(Lines("a\n" + std::string(kMaxLineBytes + (1 << 20), 'x') + "\r\nb")),
              ElementsAre("1:a", "2:over", "3:b"));
}

TEST(ChunkReader, ReadsArchivesThatWereJoined) {
  const std::string content = AsJsonLines(MakeTexts(4000, 40));
  for (const Compression kind : {kGzip, kZstd, kXz}) {
    const std::string joined = Compress(kind, content.substr(0, 1001)) + Compress(kind, "") +
                               Compress(kind, content.substr(1001));
    EXPECT_EQ(Must(Lines(joined, kind)), Must(Lines(content)));
  }
  EXPECT_THAT(Must(Lines(Compress(kGzip, "a") + std::string(9, '\0'), kGzip)), ElementsAre("1:a"));
}

TEST(ChunkReader, RefusesAnArchiveThatIsCutOffOrDamaged) {
  for (const Compression kind : {kGzip, kZstd, kXz}) {
    std::string packed = Compress(kind, AsJsonLines(MakeTexts(5, 9)));
    for (size_t size = 0; size < packed.size(); ++size) {
      EXPECT_THAT(Lines(packed.substr(0, size), kind), IsInvalid("archive")) << size;
    }
    EXPECT_THAT(Lines(packed + "a line added later\n", kind), IsInvalid("archive"));
    packed[packed.size() / 2] ^= 1;
    EXPECT_THAT(Lines(packed, kind), IsInvalid("archive"));
  }
}

TEST(ChunkReader, ChargesForTheWindowThatAnArchiveAsksFor) {
  // Each holds "a", and asks for 64 MiB: a zstd frame with one raw block, and `xz -9`.
  const std::string zstd = absl::HexStringToBytes("28b52ffd008009000061");
  const std::string xz = absl::HexStringToBytes(
      "fd377a585a000004e6d6b446020021011c00000010cf58cc0100006100000000052b652e7784023300011901a52c"
      "81cc1fb6f37d010000000004595a");
  for (const auto& [packed, kind] : {std::pair(zstd, kZstd), std::pair(xz, kXz)}) {
    TestAccount account;
    const ScriptedWork work(ScriptedWork::GoOn, &account);
    EXPECT_THAT(Must(Lines(packed, kind)), ElementsAre("1:a"));
    EXPECT_GE(account.peak, 64 << 20);
    account.limit = 32 << 20;
    EXPECT_THROW(Lines(packed, kind).IgnoreError(), std::bad_alloc);
    EXPECT_EQ(account.held, 0);
  }
}

TEST(ChunkReader, SaysWhatAFileReallyIs) {
  EXPECT_THAT(Lines("\xFF\xFE{"), IsInvalid("UTF-16"));
  EXPECT_THAT(Lines(Compress(kGzip, "a")), IsInvalid("must end in .gz"));
  EXPECT_THAT(Lines(Compress(kZstd, "a")), IsInvalid("must end in .zst"));
  EXPECT_THAT(Lines(Compress(kXz, "a")), IsInvalid("must end in .xz"));
}

TEST(FileFormat, GoesByEndingsInAnyCase) {
  EXPECT_EQ(Must(FileFormat::Of("a.TXT.Zst")).syntax, Syntax::kText);
  EXPECT_EQ(Must(FileFormat::Of("a.TXT.Zst")).compression, kZstd);
  EXPECT_EQ(Must(FileFormat::Of("a.gz/b.json")).compression, kNone);
  EXPECT_THAT(FileFormat::Of("a.csv.gz").status(), IsInvalid("a.csv.gz: a data file's name"));
}

}  // namespace
}  // namespace tokenfeed
