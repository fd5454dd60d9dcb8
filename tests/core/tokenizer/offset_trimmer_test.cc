#include "core/tokenizer/offset_trimmer.h"

#include "tests/core/solo_encoder.h"
#include "tests/core/tokenizer/specs.h"

namespace tokenfeed {
namespace {

using ::testing::ElementsAre;

std::shared_ptr<const Tokenizer> Trimming(bool add_prefix_space,
                                          std::vector<PostProcessorSpec> before = {}) {
  TokenizerSpec spec = BpeSpec({"Ġ", "Ċ", "a"}, {{"Ġ", "a"}});
  spec.added_tokens = {{.content = "<m>", .lstrip = true}};
  spec.pre_tokenizers = {pre_tokenizer_spec::ByteLevel{}};
  spec.post_processors = std::move(before);
  spec.post_processors.emplace_back(post_processor_spec::ByteLevel{true, add_prefix_space});
  return Compile(std::move(spec));
}

TEST(OffsetTrimmerTest, TrimsSpacesButNotNewlines) {
  EXPECT_THAT(Tokens(*Trimming(false), " a  a\na\u3000<m>"),
              ElementsAre("Ġa@1-2", "Ġ@3-3", "Ġa@4-5", "Ċ@5-6", "a@6-7", "\u3000<m>@8-11"));
}

TEST(OffsetTrimmerTest, WithAPrefixSpaceAWindowsFirstTokenKeepsIt) {
  const auto tokenizer = Trimming(true);
  TokenColumns columns;
  ASSERT_OK(SoloEncoder(*tokenizer, 0).Encode(" a a", {.offsets = true}, columns));
  EXPECT_THAT(columns.offsets, ElementsAre(Span{0, 2}, Span{3, 4}));
  EXPECT_THAT(columns.opening_offsets, ElementsAre(Span{0, 2}, Span{2, 4}));
}

TEST(OffsetTrimmerTest, ATokenAfterBertsClsIsNotTheFirst) {
  const auto tokenizer = Trimming(true, {post_processor_spec::Bert{}});
  TokenColumns columns;
  ASSERT_OK(SoloEncoder(*tokenizer, 0).Encode(TextPair{"a a", "a a"}, {.offsets = true}, columns));
  EXPECT_THAT(columns.opening_offsets, ElementsAre(Span{0, 1}, Span{2, 3}, Span{0, 1}, Span{1, 3}));
}

}  // namespace
}  // namespace tokenfeed
