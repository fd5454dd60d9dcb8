#include "core/formats/vocab_json.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "core/base/status.h"
#include "core/formats/added_tokens.h"
#include "core/formats/correction.h"
#include "core/formats/enclosure.h"
#include "core/formats/file_names.h"
#include "core/formats/lines.h"
#include "core/formats/main_file.h"
#include "core/formats/merges.h"
#include "core/text/byte_alphabet.h"
#include "core/text/utf8.h"

namespace tokenfeed {
namespace {

constexpr const char* kQwenPattern =
    R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*)"
    R"(|\s*[\r\n]+|\s+(?!\S)|\s+)";
constexpr const char* kClipPattern = R"('s|'t|'re|'ve|'m|'ll|'d|[\p{L}]+|[\p{N}]|[^\s\p{L}\p{N}]+)";

// Whether the vocabulary should have each byte as a token, and so need no unknown one.
bool CoversAllBytes(const Family* family) {
  return family == nullptr || family->scheme == Scheme::kByteLevel ||
         family->scheme == Scheme::kQwen;
}

// Other schemes use the same two files, and leave their rules to code.
absl::Status CheckByteLevel(const Vocabulary& vocabulary) {
  if (vocabulary.Find("a</w>") || !vocabulary.Find(byte_alphabet::Spell(" "))) {
    return InvalidArgument(
        "the vocabulary is not byte-level like GPT-2's, and the files name no class that is "
        "known to have another kind: use the model's tokenizer.json");
  }
  return absl::OkStatus();
}

absl::Status ReadMerges(TokenizerFiles& files, TokenizerSpec& spec) {
  const std::string path = MergesOf(files.main());
  model_spec::Bpe bpe;
  MergeList merges(spec.vocabulary, bpe);
  TF_RETURN_IF_ERROR(files.Read(path, file_name::kMerges, [&](const std::string& text) {
    return ForEachLine(text, [&](std::string_view line) {
      line = line.substr(0, line.find_last_not_of(" \t") + 1);
      return line.empty() ? absl::OkStatus() : merges.AddLine(line);
    });
  }));
  spec.model = std::move(bpe);
  return absl::OkStatus();
}

// Nothing marks the end of merges.txt, but a cut leaves tokens that no merge makes. A few such
// tokens are usual: markers, and padding to a round size.
void WarnOfMissingMerges(TokenizerSpec& spec) {
  constexpr size_t kBytes = 256;
  constexpr size_t kUsual = 16;
  const size_t merges = std::get<model_spec::Bpe>(spec.model).merges.size();
  if (spec.vocabulary.size() > kBytes + merges + spec.added_tokens.size() + kUsual) {
    spec.warnings.push_back(
        absl::StrFormat("merges.txt may be cut off: it has %d merges for %d tokens", merges,
                        spec.vocabulary.size()));
  }
}

void AddByteLevelStages(Scheme scheme, bool add_prefix_space, TokenizerSpec& spec) {
  namespace pre = pre_tokenizer_spec;
  spec.decoders = std::vector<DecoderSpec>{decoder_spec::ByteLevel{}};
  if (scheme == Scheme::kByteLevel) {
    spec.pre_tokenizers = {pre::ByteLevel{add_prefix_space}};
  } else if (scheme == Scheme::kQwen) {
    spec.pre_tokenizers = {pre::Split{{kQwenPattern, /*is_regex=*/true}},
                           pre::ByteLevel{add_prefix_space, /*use_regex=*/false}};
  } else {
    spec.normalizers.emplace_back(normalizer_spec::Replace{{R"(\s+)", /*is_regex=*/true}, " "});
    spec.normalizers.emplace_back(normalizer_spec::Lowercase{});
    spec.pre_tokenizers = {
        pre::Split{{kClipPattern, /*is_regex=*/true}, SplitBehavior::kRemoved, /*invert=*/true},
        pre::ByteLevel{}};
  }
}

absl::Status AddPlainPipeline(const Settings& settings, TokenizerSpec& spec) {
  AddTokens(settings.added_tokens, spec);
  MakeSpecial(settings.special_tokens, spec);
  if (settings.special_tokens.empty()) {
    MakeSpecial({"<|endoftext|>", "<s>", "</s>", "<pad>", "<unk>", "<mask>"}, spec);
  }
  const bool add_prefix_space = settings.add_prefix_space.value_or(false);
  AddByteLevelStages(Scheme::kByteLevel, add_prefix_space, spec);

  const auto cls = FindToken(settings.Token("cls_token"), spec);
  const auto sep = FindToken(settings.Token("sep_token"), spec);
  if (cls && sep) {
    spec.post_processors = {post_processor_spec::Roberta{*cls, *sep, true, add_prefix_space}};
  } else {
    TF_RETURN_IF_ERROR(AddEnclosingTokens(settings, spec));
  }
  spec.warnings.push_back(absl::StrFormat(
      "vocab.json does not say how text is split or enclosed: it is split as for GPT-2, and %s",
      spec.post_processors.empty() ? "no tokens are put around it"
                                   : "enclosed as tokenizer_config.json implies"));
  return absl::OkStatus();
}

// Returns the tokens of several characters, which are matched before the text is split.
absl::StatusOr<std::vector<AddedToken>> AddCharacterStages(const Settings& settings,
                                                           const Family& family,
                                                           TokenizerSpec& spec) {
  if (settings.do_lower_case == true) {
    return InvalidArgument("do_lower_case, which makes %s put text in capitals, is not supported",
                           Quoted(settings.class_name));
  }
  const std::string delimiter = settings.word_delimiter_token.value_or("|");
  spec.normalizers = {normalizer_spec::Replace{{" "}, delimiter}};
  spec.decoders = std::vector<DecoderSpec>{
      decoder_spec::Ctc{settings.NamedToken("pad_token", &family).content, delimiter}};
  std::vector<AddedToken> whole;
  spec.vocabulary.ForEach([&](std::string_view text, TokenId) {
    if (utf8::CountChars(text) < 2) return;
    whole.push_back({.content = std::string(text), .lstrip = true, .rstrip = true});
  });
  return whole;
}

absl::Status AddFamilyPipeline(const Settings& settings, const Family& family,
                               TokenizerSpec& spec) {
  auto& bpe = std::get<model_spec::Bpe>(spec.model);
  if (!CoversAllBytes(&family)) bpe.unk_token = settings.NamedToken("unk_token", &family).content;
  if (family.scheme == Scheme::kClip || family.scheme == Scheme::kWordEnds) {
    bpe.end_of_word_suffix = "</w>";
  }
  if (family.scheme == Scheme::kCharacters) {
    TF_ASSIGN_OR_RETURN(spec.added_tokens, AddCharacterStages(settings, family, spec));
    for (AddedToken& token : spec.added_tokens) {
      token.special = std::ranges::any_of(kTokenKeys, [&](const char* key) {
        return settings.NamedToken(key, &family).content == token.content;
      });
    }
  } else if (family.scheme == Scheme::kWordEnds) {
    spec.normalizers = {normalizer_spec::Bert{.strip_accents = family.do_lower_case,
                                              .lowercase = family.do_lower_case}};
    spec.pre_tokenizers = {pre_tokenizer_spec::Bert{}};
    spec.decoders = std::vector<DecoderSpec>{decoder_spec::Bpe{}};
  } else {
    if (family.composes) spec.normalizers = {normalizer_spec::UnicodeForm::kNfc};
    AddByteLevelStages(family.scheme, settings.add_prefix_space.value_or(family.add_prefix_space),
                       spec);
  }
  AddConfiguredTokens(settings, &family, {}, spec);
  return EncloseAsFamily(settings, family, spec);
}

}  // namespace

absl::Status ReadVocabJson(TokenizerFiles& files, const Settings& settings, TokenizerSpec& spec) {
  const Family* family = settings.family;
  TF_RETURN_IF_ERROR(ReadIds(files, files.main(), spec.vocabulary));
  if (CoversAllBytes(family)) TF_RETURN_IF_ERROR(files.Blame(CheckByteLevel(spec.vocabulary)));
  if (family == nullptr || family->scheme != Scheme::kCharacters) {
    TF_RETURN_IF_ERROR(ReadMerges(files, spec));
  }
  TF_RETURN_IF_ERROR(AddPipeline(files, settings, AddPlainPipeline, AddFamilyPipeline, spec));
  if (CoversAllBytes(family)) WarnOfMissingMerges(spec);
  return absl::OkStatus();
}

absl::Status ReadIds(TokenizerFiles& files, const std::filesystem::path& path,
                     Vocabulary& vocabulary) {
  return files.ReadJson(path, file_name::kVocabJson, [&](const JsonObject& ids) {
    ids.value().ForEachId(
        [&](std::string_view text, uint64_t id) { return vocabulary.Add(text, id); });
  });
}

}  // namespace tokenfeed
