// The description of a tokenizer that every file format is read into. Names and meanings are those
// of tokenizer.json, with its sequences flattened into lists.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/text/pattern.h"
#include "core/tokenizer/vocabulary.h"

namespace tokenfeed {

// What SentencePiece writes for a space.
inline constexpr std::string_view kSentencePieceSpace = "▁";

namespace normalizer_spec {

struct Bert {
  bool clean_text = true;
  bool handle_chinese_chars = true;
  bool strip_accents = true;
  bool lowercase = true;
};
struct ByteLevel {};
struct Lowercase {};
struct Nmt {};
struct Precompiled {
  std::string charsmap;  // Binary, not Base64.
};
struct Prepend {
  std::string text;
};
struct Replace {
  PatternSpec pattern;
  std::string content;
};
// A SentencePiece model's normalizer, without its last step of replacing spaces with "▁".
struct SentencePiece {
  enum class DummySpace { kNone, kBefore, kAfter };

  std::string charsmap;
  std::vector<std::string> kept;  // Texts that the charsmap is not to change.
  DummySpace dummy_space = DummySpace::kNone;
  bool remove_extra_whitespaces = false;
};
struct Strip {
  bool left = true;
  bool right = true;
};
struct StripAccents {};
enum class UnicodeForm { kNfc, kNfd, kNfkc, kNfkd };

}  // namespace normalizer_spec

using NormalizerSpec =
    std::variant<normalizer_spec::Bert, normalizer_spec::ByteLevel, normalizer_spec::Lowercase,
                 normalizer_spec::Nmt, normalizer_spec::Precompiled, normalizer_spec::Prepend,
                 normalizer_spec::Replace, normalizer_spec::SentencePiece, normalizer_spec::Strip,
                 normalizer_spec::StripAccents, normalizer_spec::UnicodeForm>;

// What becomes of the delimiters that a text is split at.
enum class SplitBehavior { kRemoved, kIsolated, kMergedWithPrevious, kMergedWithNext, kContiguous };

enum class PrependScheme { kAlways, kFirst, kNever };

namespace pre_tokenizer_spec {

struct Bert {};
struct ByteLevel {
  bool add_prefix_space = false;
  bool use_regex = true;
};
struct CharDelimiterSplit {
  char32_t delimiter = U' ';
};
struct Digits {
  bool individual_digits = false;
};
struct FixedLength {
  uint64_t length = 5;
};
struct Metaspace {
  char32_t replacement = U'▁';
  PrependScheme prepend_scheme = PrependScheme::kAlways;
  bool split = true;
};
struct Punctuation {
  SplitBehavior behavior = SplitBehavior::kIsolated;
};
struct Split {
  PatternSpec pattern;
  SplitBehavior behavior = SplitBehavior::kIsolated;
  bool invert = false;
};
struct UnicodeScripts {};
struct Whitespace {};
struct WhitespaceSplit {};

}  // namespace pre_tokenizer_spec

using PreTokenizerSpec = std::variant<
    pre_tokenizer_spec::Bert, pre_tokenizer_spec::ByteLevel, pre_tokenizer_spec::CharDelimiterSplit,
    pre_tokenizer_spec::Digits, pre_tokenizer_spec::FixedLength, pre_tokenizer_spec::Metaspace,
    pre_tokenizer_spec::Punctuation, pre_tokenizer_spec::Split, pre_tokenizer_spec::UnicodeScripts,
    pre_tokenizer_spec::Whitespace, pre_tokenizer_spec::WhitespaceSplit>;

namespace model_spec {

// Neighbours `left` and `right` become `result`. The lowest rank goes first, and of equal ranks the
// leftmost. Of two merges for one pair, the later one counts.
struct Merge {
  TokenId left = 0;
  TokenId right = 0;
  TokenId result = 0;
  uint32_t rank = 0;
};

struct Bpe {
  std::vector<Merge> merges;
  std::optional<std::string> unk_token;
  std::string continuing_subword_prefix;
  std::string end_of_word_suffix;
  bool fuse_unk = false;
  bool byte_fallback = false;
  bool ignore_merges = false;
  // Tokens that are found whole, the leftmost and longest first, before merging begins.
  std::vector<TokenId> symbols;
};
struct Unigram {
  // SentencePiece sums scores as floats, and keeps some tokens from being matched to text.
  struct SentencePiece {
    std::vector<bool> matched;  // By id.
    float unknown_score = 0;
    // Whether a run of unknown characters that spells an unmatched token becomes that token.
    bool looks_up_unknown = false;
  };

  std::vector<double> scores;  // By id.
  std::optional<TokenId> unk_id;
  bool byte_fallback = false;
  std::optional<SentencePiece> sentencepiece;
};
struct WordLevel {
  std::string unk_token;
};
struct WordPiece {
  std::string unk_token = "[UNK]";
  std::string continuing_subword_prefix = "##";
  uint64_t max_input_chars_per_word = 100;
};

}  // namespace model_spec

using ModelSpec = std::variant<model_spec::Bpe, model_spec::Unigram, model_spec::WordLevel,
                               model_spec::WordPiece>;

// One step of a frame: a text's tokens, or one special token.
struct FrameItem {
  enum class Kind { kFirst, kSecond, kSpecial };

  Kind kind = Kind::kFirst;
  uint32_t type_id = 0;
  TokenId id = 0;     // For kSpecial.
  std::string token;  // For kSpecial.
};

namespace post_processor_spec {

struct SpecialToken {
  std::string token;
  TokenId id = 0;
};

struct Bert {
  SpecialToken cls;
  SpecialToken sep;
};
struct ByteLevel {
  bool trim_offsets = true;
  bool add_prefix_space = true;
};
struct Roberta {
  SpecialToken cls;
  SpecialToken sep;
  bool trim_offsets = true;
  bool add_prefix_space = true;
};
// tokenizer.json's TemplateProcessing.
struct Template {
  std::vector<FrameItem> single;
  std::vector<FrameItem> pair;
};

}  // namespace post_processor_spec

using PostProcessorSpec = std::variant<post_processor_spec::Bert, post_processor_spec::ByteLevel,
                                       post_processor_spec::Roberta, post_processor_spec::Template>;

namespace decoder_spec {

struct Bpe {
  std::string suffix = "</w>";
};
struct ByteFallback {};
struct ByteLevel {};
struct Ctc {
  std::string pad_token = "<pad>";
  std::string word_delimiter_token = "|";
  bool cleanup = true;
};
struct Fuse {};
struct Metaspace {
  char32_t replacement = U'▁';
  PrependScheme prepend_scheme = PrependScheme::kAlways;
};
struct Replace {
  PatternSpec pattern;
  std::string content;
};
// All of a SentencePiece model's decoding.
struct SentencePiece {
  // What becomes of the space that starts each piece, until one leaves some text.
  enum class LeadingSpace { kKeep, kDropOne, kDropAll };

  std::optional<std::string> unk_token;
  std::string unk_surface;  // What it decodes to.
  bool byte_fallback = false;
  LeadingSpace leading_space = LeadingSpace::kKeep;
};
struct Strip {
  char32_t content = U' ';
  uint64_t start = 0;
  uint64_t stop = 0;
};
struct WordPiece {
  std::string prefix = "##";
  bool cleanup = true;
};

}  // namespace decoder_spec

using DecoderSpec =
    std::variant<decoder_spec::Bpe, decoder_spec::ByteFallback, decoder_spec::ByteLevel,
                 decoder_spec::Ctc, decoder_spec::Fuse, decoder_spec::Metaspace,
                 decoder_spec::Replace, decoder_spec::SentencePiece, decoder_spec::Strip,
                 decoder_spec::WordPiece>;

struct AddedToken {
  std::string content;
  bool single_word = false;
  bool lstrip = false;
  bool rstrip = false;
  bool normalized = false;
  bool special = false;
  // If this is unset, as it is for tokenizer.json, the token takes the id that its text has in the
  // vocabulary. Failing that, it takes the next id in a count that starts at the vocabulary's size.
  std::optional<TokenId> id;
  // Whether the input text is searched for this token before the model runs.
  bool matched = true;
};

// The spellings of the tokens that have a role. One that is unset, or not a token, is taken from
// the customary spellings among the special tokens.
struct TokenRoles {
  std::optional<std::string> pad;
  std::optional<std::string> bos;
  std::optional<std::string> eos;
  std::optional<std::string> unk;
  std::optional<std::string> mask;
};

struct TokenizerSpec {
  std::vector<AddedToken> added_tokens;
  std::vector<NormalizerSpec> normalizers;
  std::vector<PreTokenizerSpec> pre_tokenizers;
  Vocabulary vocabulary;  // The model's.
  ModelSpec model;
  std::vector<PostProcessorSpec> post_processors;
  // Unset: tokens are joined with spaces.
  std::optional<std::vector<DecoderSpec>> decoders;

  TokenRoles roles;
  std::optional<uint32_t> model_max_length;
  // A digest of the files that this was read from.
  std::string fingerprint;
  // What the user should hear at load, such as that dropout is ignored.
  std::vector<std::string> warnings;
  // The sides on which the transformers library pads and truncates by default. They are reported to
  // clients, and have no effect on encoding.
  bool pads_left = false;
  bool truncates_left = false;
};

}  // namespace tokenfeed
