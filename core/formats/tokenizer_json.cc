#include "core/formats/tokenizer_json.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/base/status.h"
#include "core/formats/file_names.h"
#include "core/formats/json.h"
#include "core/formats/json_stages.h"
#include "core/formats/merges.h"
#include "core/formats/tekken.h"
#include "core/formats/tokenizer_json_settings.h"

namespace tokenfeed {
namespace {

std::string StringOrEmpty(const Json& json) { return json.is_set() ? json.String() : ""; }

void ReadVocabulary(const Json& json, Vocabulary& vocabulary) {
  json.ForEachId([&](std::string_view text, uint64_t id) { return vocabulary.Add(text, id); });
}

void ReadDropout(const Json& json, TokenizerSpec& spec) {
  if (!json.is_set()) return;
  const double dropout = json.AsNumber().value_or(-1);
  if (dropout < 0 || dropout > 1) json.Fail("expected a number from 0 to 1");
  if (dropout > 0) {
    spec.warnings.push_back(absl::StrFormat(
        "BPE dropout of %g is ignored: a text always gets the same tokens", dropout));
  }
}

void ReadBpe(const JsonObject& model, TokenizerSpec& spec) {
  model_spec::Bpe bpe{
      .continuing_subword_prefix = StringOrEmpty(model["continuing_subword_prefix"]),
      .end_of_word_suffix = StringOrEmpty(model["end_of_word_suffix"]),
      .fuse_unk = model["fuse_unk"].BoolOr(false),
      .byte_fallback = model["byte_fallback"].BoolOr(false),
      .ignore_merges = model["ignore_merges"].BoolOr(false)};
  if (model.Has({"unk_token"})) bpe.unk_token = model["unk_token"].String();
  ReadDropout(model["dropout"], spec);
  ReadVocabulary(model["vocab"], spec.vocabulary);
  MergeList merges(spec.vocabulary, bpe);
  model["merges"].ForEachStringOrPair(
      [&](std::string_view line) { return merges.AddLine(line); },
      [&](std::string_view left, std::string_view right) { return merges.Add(left, right); });
  spec.model = std::move(bpe);
}

void ReadUnigram(const JsonObject& model, TokenizerSpec& spec) {
  model_spec::Unigram unigram{.byte_fallback = model["byte_fallback"].BoolOr(false)};
  model["vocab"].ForEachScore([&](std::string_view text, double score) {
    unigram.scores.push_back(score);
    return spec.vocabulary.Add(text, unigram.scores.size() - 1);
  });
  if (const Json unk_id = model["unk_id"]; unk_id.is_set()) {
    unigram.unk_id = unk_id.Uint(kIdLimit - 1);
    if (unigram.unk_id >= unigram.scores.size()) {
      unk_id.Fail("id %d is not in the vocabulary", *unigram.unk_id);
    }
  }
  spec.model = std::move(unigram);
}

void ReadWordLevel(const JsonObject& model, TokenizerSpec& spec) {
  ReadVocabulary(model["vocab"], spec.vocabulary);
  spec.model = model_spec::WordLevel{model["unk_token"].String()};
}

void ReadWordPiece(const JsonObject& model, TokenizerSpec& spec) {
  ReadVocabulary(model["vocab"], spec.vocabulary);
  spec.model = model_spec::WordPiece{model["unk_token"].String(),
                                     model["continuing_subword_prefix"].String(),
                                     model["max_input_chars_per_word"].Uint()};
}

using ModelReader = void (*)(const JsonObject&, TokenizerSpec&);

ModelReader ReaderOf(const JsonObject& model) {
  if (model.Has({"type"})) {
    return model["type"].OneOf<ModelReader>({{"BPE", ReadBpe},
                                             {"Unigram", ReadUnigram},
                                             {"WordLevel", ReadWordLevel},
                                             {"WordPiece", ReadWordPiece}});
  }
  if (model.Has({"merges"})) return ReadBpe;
  if (model["vocab"].kind() == Json::Kind::kArray) return ReadUnigram;
  if (model.Has({"continuing_subword_prefix", "max_input_chars_per_word"})) return ReadWordPiece;
  return ReadWordLevel;
}

// The id that it declares is not read, because the reference assigns its own.
AddedToken ReadAddedToken(const JsonObject& token) {
  return {.content = token["content"].String(),
          .single_word = token["single_word"].Bool(),
          .lstrip = token["lstrip"].Bool(),
          .rstrip = token["rstrip"].Bool(),
          .normalized = token["normalized"].Bool(),
          .special = token["special"].Bool()};
}

// A stage under a misspelt key would otherwise be left out unnoticed.
void CheckKeys(const JsonObject& root) {
  constexpr auto kKeys =
      std::to_array<std::string_view>({"added_tokens", "decoder", "model", "normalizer", "padding",
                                       "post_processor", "pre_tokenizer", "truncation", "version"});
  for (const auto& [key, value] : root.members()) {
    if (std::ranges::find(kKeys, key) == kKeys.end()) value.Fail("tokenizer.json has no such part");
  }
}

void ReadTokenizer(const JsonObject& root, TokenizerSpec& spec) {
  if (root["model"].kind() != Json::Kind::kObject) {
    root.value().Fail(R"(this is no tokenizer.json: it has no "model" object)");
  }
  CheckKeys(root);
  if (const Json version = root["version"]; version.is_set() && version.String() != "1.0") {
    version.Fail("%s is not supported", Quoted(version.String()));
  }
  if (root.Has({"added_tokens"})) {
    root["added_tokens"].ForEachItem(
        [&](const Json& token) { spec.added_tokens.push_back(ReadAddedToken(token.Object())); });
  }
  spec.normalizers = ReadNormalizers(root["normalizer"]);
  spec.pre_tokenizers = ReadPreTokenizers(root["pre_tokenizer"]);
  spec.post_processors = ReadPostProcessors(root["post_processor"]);
  if (root.Has({"decoder"})) spec.decoders = ReadDecoders(root["decoder"]);
  const JsonObject model = root["model"].Object();
  ReaderOf(model)(model, spec);
}

// `options` is the file's "padding" or "truncation", whose side counts unless `side` is set.
void ReadSavedSide(const Json& options, std::optional<std::string>& side) {
  if (side || options.kind() != Json::Kind::kObject) return;
  const Json direction = options.Object()["direction"];
  if (direction.kind() != Json::Kind::kString) return;
  side = direction.String() == "Left" ? "left" : "right";
}

}  // namespace

absl::Status ReadTokenizerJson(TokenizerFiles& files, Settings& settings, TokenizerSpec& spec) {
  bool is_tekken = false;
  std::optional<std::string> pad_token;
  TF_RETURN_IF_ERROR(
      files.ReadJson(files.main(), file_name::kTokenizerJson, [&](const JsonObject& root) {
        is_tekken = IsTekken(root);
        (is_tekken ? ReadTekken : ReadTokenizer)(root, spec);
        pad_token = PadTokenOf(root);
        ReadSavedSide(root["padding"], settings.padding_side);
        ReadSavedSide(root["truncation"], settings.truncation_side);
      }));
  if (is_tekken) return files.Blame(ApplySettingsToTekken(settings, spec));
  return files.Blame(ApplySettingsToJson(files, pad_token, settings, spec));
}

std::optional<std::string> PadTokenOf(const JsonObject& root) {
  if (root["padding"].kind() != Json::Kind::kObject) return std::nullopt;
  const Json token = root["padding"].Object()["pad_token"];
  return token.is_set() ? std::optional(token.String()) : std::nullopt;
}

}  // namespace tokenfeed
