#include "core/formats/vocab_txt.h"

#include <algorithm>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"

#include "core/base/status.h"
#include "core/formats/file_names.h"
#include "core/formats/lines.h"
#include "core/formats/settings.h"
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

absl::Status AddPipeline(const Settings& settings, TokenizerSpec& spec) {
  if (settings.do_basic_tokenize == false) {
    return InvalidArgument("do_basic_tokenize: false is not supported");
  }
  if (settings.word_tokenizer_type.value_or("basic") != "basic") {
    return InvalidArgument("word_tokenizer_type %s is not supported",
                           Quoted(*settings.word_tokenizer_type));
  }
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

  const bool lowercase = DecideLowercase(settings, spec);
  spec.normalizers = {
      normalizer_spec::Bert{.handle_chinese_chars = settings.tokenize_chinese_chars.value_or(true),
                            .strip_accents = settings.strip_accents.value_or(lowercase),
                            .lowercase = lowercase}};
  spec.pre_tokenizers = {pre_tokenizer_spec::Bert{}};
  spec.model = model_spec::WordPiece{.unk_token = unk};
  spec.post_processors = {post_processor_spec::Bert{*FindToken(cls, spec), *FindToken(sep, spec)}};
  spec.decoders = std::vector<DecoderSpec>{decoder_spec::WordPiece{}};
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadVocabTxt(TokenizerFiles& files, TokenizerSpec& spec) {
  TF_RETURN_IF_ERROR(files.Read(files.main(), file_name::kVocabTxt,
                                [&](const std::string& text) { return ReadTokens(text, spec); }));
  TF_ASSIGN_OR_RETURN(const Settings settings, Settings::Read(files));
  return files.Blame(AddPipeline(settings, spec));
}

}  // namespace tokenfeed
