#include "core/records/piece_reader.h"

#include <fcntl.h>

#include <random>

#include "absl/strings/escaping.h"

#include "core/records/json_record.h"
#include "core/storage/folder.h"
#include "tests/core/scripted_work.h"
#include "tests/support/dataset_fixture.h"

namespace tokenfeed {
namespace {

using enum Compression;
using testing::ElementsAre;

// Each record as "place:text", or "place:size" if it is long. The place is its line, or its number.
absl::StatusOr<std::vector<std::string>> Read(std::string_view bytes, FileFormat format,
                                              uint64_t piece_bytes = 1 << 30) {
  const TempFolder folder;
  DescriptorFile file(Descriptor(open(folder.Write("file", bytes).c_str(), O_RDONLY)));
  const std::vector<Key> keys = {{"text"}};
  JsonRecordParser parser(keys);
  std::vector<std::string> found;
  uint64_t before = 0;
  for (uint64_t piece = 0, pieces = CountPieces(format, bytes.size(), piece_bytes); piece < pieces;
       ++piece) {
    TF_ASSIGN_OR_RETURN(const auto reader,
                        PieceReader::Open(file, bytes.size(), format,
                                          RangeOfPiece(piece, pieces, piece_bytes), keys));
    for (RecordBlock block; !block.is_last; before += block.line_count) {
      TF_RETURN_IF_ERROR(reader->Read(block));
      ParseBlock(format.syntax, parser, block);
      for (size_t i = 0; i < block.records.size(); ++i) {
        const RecordPlace place = block.records.place(i);
        const std::string_view text =
            block.records.fault(i).ok() ? block.records.value(i, 0).bytes : "bad";
        found.push_back(absl::StrFormat("%d:%s",
                                        place.line > 0 ? before + place.line : place.position,
                                        text.size() > 999 ? std::to_string(text.size()) : text));
      }
    }
  }
  return found;
}

absl::StatusOr<std::vector<std::string>> Lines(std::string_view bytes, Compression kind = kNone) {
  return Read(bytes, {Syntax::kText, kind});
}

TEST(PieceReader, ReadsLinesAsPeopleSaveThem) {
  EXPECT_THAT(Must(Lines("\xEF\xBB\xBFone\r\n\r\n \t\n two \rthree\n\xEF\xBB\xBFsix")),
              ElementsAre("1:one", "4: two ", "5:three", "6:six"));
  EXPECT_THAT(Must(Lines("")), ElementsAre());
}

TEST(PieceReader, KeepsLinesWholeWhereverABlockEnds) {
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    for (size_t size = RecordBlock::kBlockBytes - 5; size <= RecordBlock::kBlockBytes + 1; ++size) {
      EXPECT_THAT(Must(Lines(absl::StrFormat("%s%sb%sc", std::string(size, 'x'), end, end))),
                  ElementsAre("1:" + std::to_string(size), "2:b", "3:c"));
    }
  }
}

TEST(PieceReader, GivesEachLineToOnePieceWhereverTheyEnd) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::string content;
    while (content.size() < 24) content += "ab \r\n\n"[random() % 6];
    EXPECT_EQ(Must(Read(content, {Syntax::kText}, 1 + round % 7)), Must(Lines(content)))
        << absl::CEscape(content);
  }
}

TEST(PieceReader, ReadsAJsonArrayWhereverABlockEnds) {
  for (size_t size = RecordBlock::kBlockBytes - 30; size < RecordBlock::kBlockBytes; ++size) {
    const std::string array =
        R"([{"text": ")" + std::string(size, 'x') + R"(\\"}, 7, {"text": "],\"{"}])";
    EXPECT_THAT(Must(Read(array, {Syntax::kJson})),
                ElementsAre("0:" + std::to_string(size + 1), "1:bad", "2:],\"{"));
  }
  EXPECT_THAT(Must(Read(" [ ] ", {Syntax::kJson})), ElementsAre());
  EXPECT_THAT(Read(R"([{"text": "a"},)", {Syntax::kJson}), IsInvalid("cut off"));
  EXPECT_THAT(Read("[]\n[]", {Syntax::kJson}), IsInvalid("more follows"));
}

TEST(PieceReader, ReadsACsvAsSpreadsheetsSaveIt) {
  EXPECT_THAT(Must(Read("\xEF\xBB\xBFID;TEXT \r\n1;\"a;\r\nb\"\r\n;\r\n \r\n2;\r\n3\r\n4;c",
                        {Syntax::kCsv})),
              ElementsAre("0:a;\r\nb", "1:", "2:bad", "3:c"));
  EXPECT_THAT(Must(Read("text\n\"\"\n\"\"\"a\"\"\"\n5\" b\n", {Syntax::kTsv})),
              ElementsAre("0:", "1:\"a\"", "2:5\" b"));
  EXPECT_THAT(Read("text\n\"a\nb \"c\n", {Syntax::kTsv}), IsInvalid("after the closing one"));
  EXPECT_THAT(Read("Text,TEXT\n", {Syntax::kCsv}), IsInvalid("2 columns named"));
  EXPECT_THAT(Read("text\n\"a\nb\n", {Syntax::kCsv}), IsInvalid("quote that is not closed"));
}

TEST(PieceReader, GoesOnAfterALineThatIsTooLong) {
  EXPECT_THAT(Must(Lines("a\n" + std::string(kMaxRecordBytes + (1 << 20), 'x') + "\r\nb")),
              ElementsAre("1:a", "2:bad", "3:b"));
}

TEST(PieceReader, ReadsArchivesThatWereJoined) {
  const std::string content = AsJsonLines(MakeTexts(4000, 40));
  for (const Compression kind : {kGzip, kZstd, kXz, kBzip2}) {
    const std::string joined = Compress(kind, content.substr(0, 1001)) + Compress(kind, "") +
                               Compress(kind, content.substr(1001));
    EXPECT_EQ(Must(Lines(joined, kind)), Must(Lines(content)));
  }
  EXPECT_THAT(Must(Lines(Compress(kGzip, "a") + std::string(9, '\0'), kGzip)), ElementsAre("1:a"));
}

TEST(PieceReader, RefusesAnArchiveThatIsCutOffOrDamaged) {
  for (const Compression kind : {kGzip, kZstd, kXz, kBzip2}) {
    std::string packed = Compress(kind, AsJsonLines(MakeTexts(5, 9)));
    for (size_t size = 0; size < packed.size(); ++size) {
      EXPECT_THAT(Lines(packed.substr(0, size), kind), IsInvalid("archive")) << size;
    }
    EXPECT_THAT(Lines(packed + "a line added later\n", kind), IsInvalid("archive"));
    packed[packed.size() / 2] ^= 1;
    EXPECT_THAT(Lines(packed, kind), IsInvalid("archive"));
  }
}

TEST(PieceReader, ChargesForTheWindowThatAnArchiveAsksFor) {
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

TEST(PieceReader, SaysWhatAFileReallyIs) {
  EXPECT_THAT(Lines("\xFF\xFE{"), IsInvalid("UTF-16"));
  EXPECT_THAT(Lines(Compress(kGzip, "a")), IsInvalid("must end in .gz"));
  EXPECT_THAT(Lines(Compress(kZstd, "a")), IsInvalid("must end in .zst"));
  EXPECT_THAT(Lines(Compress(kXz, "a")), IsInvalid("must end in .xz"));
}

TEST(FileFormat, GoesByEndingsInAnyCase) {
  EXPECT_EQ(Must(FileFormat::Of("a.TXT.Zst")).syntax, Syntax::kText);
  EXPECT_EQ(Must(FileFormat::Of("a.TXT.Zst")).compression, kZstd);
  EXPECT_EQ(Must(FileFormat::Of("a.gz/b.json")).compression, kNone);
  EXPECT_THAT(FileFormat::Of("a.parquet.gz").status(),
              IsInvalid("a.parquet.gz: a data file's name"));
}

}  // namespace
}  // namespace tokenfeed
