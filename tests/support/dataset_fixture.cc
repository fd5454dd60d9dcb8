#include "tests/support/dataset_fixture.h"

#include <bzlib.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include <array>
#include <random>
#include <thread>

#include "absl/strings/str_join.h"

#include "core/formats/load.h"
#include "core/tokenizer/batch_encoder.h"

namespace tokenfeed {

absl::Status TestSupervisor::ForEach(size_t count, absl::FunctionRef<void(size_t)> slice) {
  if (threads == 0) return InlineExecutor().ForEach(count, slice);
  std::atomic<size_t> next = 0;
  std::vector<std::jthread> team;
  while (team.size() < threads) {
    team.emplace_back([&] {
      for (size_t i = next++; i < count && wanted; i = next++) slice(i);
    });
  }
  team.clear();
  return wanted ? absl::OkStatus() : absl::CancelledError("called off");
}

std::string Compress(Compression compression, std::string_view content) {
  std::string packed(2 * content.size() + 1024, '\0');
  auto* in = reinterpret_cast<uint8_t*>(const_cast<char*>(content.data()));
  auto* out = reinterpret_cast<uint8_t*>(packed.data());
  size_t size = 0;
  if (compression == Compression::kGzip) {
    z_stream stream{.next_in = in,
                    .avail_in = static_cast<uInt>(content.size()),
                    .next_out = out,
                    .avail_out = static_cast<uInt>(packed.size())};
    deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
    EXPECT_EQ(deflate(&stream, Z_FINISH), Z_STREAM_END);
    size = stream.total_out;
    deflateEnd(&stream);
  } else if (compression == Compression::kZstd) {
    ZSTD_CCtx* context = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    size = ZSTD_compress2(context, out, packed.size(), in, content.size());
    ZSTD_freeCCtx(context);
  } else if (compression == Compression::kBzip2) {
    unsigned room = packed.size();
    std::string copy(content);
    EXPECT_EQ(BZ2_bzBuffToBuffCompress(packed.data(), &room, copy.data(), copy.size(), 9, 0, 0),
              BZ_OK);
    size = room;
  } else {
    EXPECT_EQ(lzma_easy_buffer_encode(0, LZMA_CHECK_CRC32, nullptr, in, content.size(), out, &size,
                                      packed.size()),
              LZMA_OK);
  }
  return packed.substr(0, size);
}

std::vector<std::string> MakeTexts(size_t count, uint32_t max_words) {
  constexpr std::array kWords = {"the", "of", "token", "feed", "naïve", "packs", "rows,", "42"};
  std::mt19937 random(7);
  std::vector<std::string> texts(count);
  for (std::string& text : texts) {
    for (uint32_t words = 1 + random() % max_words; words > 0; --words) {
      text.append(kWords[random() % kWords.size()]).append(words > 1 ? " " : "");
    }
  }
  return texts;
}

std::string AsJsonLines(const std::vector<std::string>& texts) {
  std::string lines;
  for (const std::string& text : texts) lines += R"({"text": ")" + text + "\"}\n";
  return lines;
}

BatchOptions Packed(PackingOptions options, uint32_t batch_size) {
  return {Layout::Of(Must(Packer::Create(options, {}))), batch_size};
}

BatchOptions Collated(CollationOptions options, uint32_t batch_size) {
  return {Layout::Of(Must(Collator::Create(options, {}))), batch_size};
}

DatasetTest::DatasetTest()
    : spec_{.files = {"*"},
            .batching = Packed({.max_length = 64, .strategy = PackingStrategy::kBestFit}, 4)} {
  static BatchEncoder encoder(Must(LoadTokenizer(Fixture("wordpiece"))), 3, 1 << 20);
  encoders_.encode = std::bind_front(&BatchEncoder::Encode, &encoder);
  spec_.recipe.tokenizer = &encoder.tokenizer();
}

absl::StatusOr<std::shared_ptr<const Epoch>> DatasetTest::Load() {
  return Freshly([&](const LoadContext& context) { return LoadEpoch(spec_, context); });
}

absl::StatusOr<std::vector<std::string>> DatasetTest::List() {
  TF_ASSIGN_OR_RETURN(const auto epoch, Load());
  std::vector<std::string> lines(epoch->batches());
  for (size_t index = 0; index < lines.size(); ++index) {
    TF_ASSIGN_OR_RETURN(const StoredBatch batch, epoch->Find(index));
    TF_ASSIGN_OR_RETURN(const RecordRows rows, epoch->Read(batch));
    lines[index] = Spell(rows.parts[0]);
  }
  return lines;
}

std::vector<std::filesystem::path> DatasetTest::Cached(std::string_view ending) const {
  std::vector<std::filesystem::path> paths;
  for (const auto& file : std::filesystem::directory_iterator(cache_.path())) {
    if (file.path().extension() == ending) paths.push_back(file.path());
  }
  return paths;
}

std::string Spell(const Rows& rows) {
  std::string line;
  for (const Excerpt& excerpt : rows.excerpts) {
    absl::StrAppendFormat(&line, "%d@%d[%s] ", excerpt.input_index, excerpt.place,
                          absl::StrJoin(ValuesOf(Field::kIds, excerpt), " "));
  }
  return line + absl::StrJoin(rows.ends, ",");
}

std::vector<Rows> AllBatches(const Epoch& epoch) {
  std::vector<Rows> batches;
  batches.reserve(epoch.batches());
  for (uint64_t i = 0; i < epoch.batches(); ++i) {
    batches.push_back(Must(epoch.Read(Must(epoch.Find(i)))).parts[0]);
  }
  return batches;
}

std::vector<int32_t> ValuesOf(Field field, const Excerpt& excerpt) {
  const uint32_t own = excerpt.source.length() - (excerpt.source.appended_id ? 1 : 0);
  const Span range = {excerpt.range.start, std::min(excerpt.range.end, own)};
  std::vector<int32_t> values(size_t{range.size()} * ValuesPerToken(field));
  TensorCursor out(DataType::kInt32, values.data());
  WriteField(field, excerpt.source, range, out);
  return values;
}

}  // namespace tokenfeed
