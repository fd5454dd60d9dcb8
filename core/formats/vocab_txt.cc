#include "core/formats/vocab_txt.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"

#include "core/base/status.h"
#include "core/formats/added_tokens.h"
#include "core/formats/correction.h"
#include "core/formats/enclosure.h"
#include "core/formats/file_names.h"
#include "core/formats/lines.h"
#include "core/text/unicode.h"
#include "core/text/utf8.h"

namespace tokenfeed {
namespace {

std::string_view TrimEnd(std::string_view line) {
  while (!line.empty()) {
    const utf8::Char last = utf8::CharBefore(line, line.size());
    if (!unicode::Is(unicode::kWhitespace, last.code)) break;
    line.remove_suffix(last.size);
  }
  return line;
}

absl::Status ReadTokens(std::string_view text, TokenizerSpec& spec) {
  size_t id = 0;
  size_t blank_lines = 0;
  TF_RETURN_IF_ERROR(ForEachLine(text, [&](std::string_view line) {
    if (line.find_first_not_of(" \t") == std::string_view::npos) ++blank_lines;
    if (TrimEnd(line).find('\t') != std::string_view::npos) {
      return InvalidArgument("expected one token, found %s", Quoted(line));
    }
    return spec.vocabulary.Add(TrimEnd(line), id++);
  }));
  if (blank_lines > 0) {
    spec.warnings.push_back(absl::StrFormat(
        "%d lines of vocab.txt are blank, and each takes an id, as in the reference", blank_lines));
  }
  return absl::OkStatus();
}

// Markers such as [CLS] and <S> have capitals in every vocabulary.
bool HasCapitals(const Vocabulary& vocabulary) {
  bool found = false;
  vocabulary.ForEach([&](std::string_view text, TokenId) {
    const bool is_marker = text.starts_with('[') || text.starts_with('<');
    found = found || (!is_marker && std::ranges::any_of(text, absl::ascii_isupper));
  });
  return found;
}

bool DecideLowercase(const Settings& settings, TokenizerSpec& spec) {
  if (settings.do_lower_case) return *settings.do_lower_case;
  const bool cased = HasCapitals(spec.vocabulary);
  spec.warnings.push_back(absl::StrFormat(
      "text %s, because the vocabulary has %s: set do_lower_case in a tokenizer_config.json beside "
      "it to be sure",
      cased ? "keeps its case" : "is lower-cased", cased ? "capitals" : "no capitals"));
  return !cased;
}

void AddWordPieceStages(const Settings& settings, bool lowercase, const std::string& unk,
                        TokenizerSpec& spec) {
  spec.normalizers = {BertNormalizerFor(settings, lowercase)};
  spec.pre_tokenizers = {pre_tokenizer_spec::Bert{}};
  spec.model = model_spec::WordPiece{.unk_token = unk};
  spec.decoders = std::vector<DecoderSpec>{decoder_spec::WordPiece{}};
}

absl::Status AddPlainWordPiecePipeline(const Settings& settings, TokenizerSpec& spec) {
  const std::string unk = settings.Token("unk_token", "[UNK]");
  const std::string cls = settings.Token("cls_token", "[CLS]");
  const std::string sep = settings.Token("sep_token", "[SEP]");
  for (const std::string& token : {unk, cls, sep}) {
    if (!FindToken(token, spec)) {
      return InvalidArgument("no line holds %s, which a BERT vocabulary needs", Quoted(token));
    }
  }
  AddTokens(settings.added_tokens, spec);
  MakeSpecial(
      {unk, sep, cls, settings.Token("pad_token", "[PAD]"), settings.Token("mask_token", "[MASK]")},
      spec);
  MakeSpecial(settings.special_tokens, spec);

  AddWordPieceStages(settings, DecideLowercase(settings, spec), unk, spec);
  spec.post_processors = {post_processor_spec::Bert{*FindToken(cls, spec), *FindToken(sep, spec)}};
  return absl::OkStatus();
}

absl::Status AddFamilyWordPiecePipeline(const Settings& settings, const Family& family,
                                        TokenizerSpec& spec) {
  const std::string unk = settings.NamedToken("unk_token", &family).content;
  if (!spec.vocabulary.Find(unk)) {
    return InvalidArgument("no line holds the unknown token, %s", Quoted(unk));
  }
  std::vector<AddedToken> whole;
  if (family.scheme == Scheme::kResidues) {
    spec.pre_tokenizers = {pre_tokenizer_spec::WhitespaceSplit{}};
    spec.model = model_spec::WordLevel{unk};
    spec.vocabulary.ForEach(
        [&](std::string_view text, TokenId) { whole.push_back({.content = std::string(text)}); });
  } else {
    AddWordPieceStages(settings, settings.do_lower_case.value_or(family.do_lower_case), unk, spec);
    if (!settings.do_lower_case && HasCapitals(spec.vocabulary)) WarnOfLowerCasing(spec);
  }
  AddConfiguredTokens(settings, &family, whole, spec);
  return EncloseAsFamily(settings, family, spec);
}

absl::Status CheckSupported(const Settings& settings) {
  if (settings.do_basic_tokenize == false) {
    return InvalidArgument("do_basic_tokenize: false is not supported");
  }
  if (settings.word_tokenizer_type.value_or("basic") != "basic") {
    return InvalidArgument("word_tokenizer_type %s is not supported",
                           Quoted(*settings.word_tokenizer_type));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadVocabTxt(TokenizerFiles& files, const Settings& settings, TokenizerSpec& spec) {
  TF_RETURN_IF_ERROR(files.Read(files.main(), file_name::kVocabTxt,
                                [&](const std::string& text) { return ReadTokens(text, spec); }));
  TF_RETURN_IF_ERROR(files.Blame(CheckSupported(settings)));
  return AddPipeline(files, settings, AddPlainWordPiecePipeline, AddFamilyWordPiecePipeline, spec);
}

normalizer_spec::Bert BertNormalizerFor(const Settings& settings, bool lowercase) {
  return {.handle_chinese_chars = settings.tokenize_chinese_chars.value_or(true),
          .strip_accents = settings.strip_accents.value_or(lowercase),
          .lowercase = lowercase};
}

void WarnOfLowerCasing(TokenizerSpec& spec) {
  spec.warnings.emplace_back(
      "the vocabulary seems to be cased, but text is lower-cased, as in transformers: set "
      "do_lower_case in tokenizer_config.json to choose");
}

}  // namespace tokenfeed
