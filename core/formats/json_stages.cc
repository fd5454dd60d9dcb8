#include "core/formats/json_stages.h"

#include <initializer_list>
#include <string>
#include <string_view>

#include "absl/strings/escaping.h"

namespace tokenfeed {
namespace {

// The keys by which a stage is known in old files, which give no type.
struct Shape {
  std::string_view type;
  std::initializer_list<std::string_view> keys;
};

std::string TypeOf(const JsonObject& stage, std::initializer_list<Shape> shapes) {
  if (!stage["type"].is_set()) {
    for (const Shape& shape : shapes) {
      if (stage.Has(shape.keys)) return std::string(shape.type);
    }
  }
  return stage["type"].String();
}

template <typename Spec>
Spec Unsupported(const JsonObject& stage, std::string_view type) {
  stage.value().Fail("type %s is not supported", Quoted(type));
  return {};
}

// Appends the stage in `json`, or those that it lists under `list_key`.
template <typename Spec>
void Flatten(const Json& json, std::string_view list_key, Spec (&read)(const JsonObject&),
             std::vector<Spec>& stages) {
  const JsonObject stage = json.Object();
  const Json type = stage["type"];
  if (type.is_set() ? type.String() == "Sequence" : stage.Has({list_key})) {
    stage[list_key].ForEachItem([&](const Json& item) { Flatten(item, list_key, read, stages); });
  } else {
    stages.push_back(read(stage));
  }
}

template <typename Spec>
std::vector<Spec> ReadStages(const Json& json, std::string_view list_key,
                             Spec (&read)(const JsonObject&)) {
  std::vector<Spec> stages;
  if (json.is_set()) Flatten(json, list_key, read, stages);
  return stages;
}

PatternSpec ReadPattern(const Json& json) {
  const JsonObject pattern = json.Object();
  const bool is_regex = pattern.Has({"Regex"});
  if (is_regex == pattern.Has({"String"})) json.Fail(R"(expected either "String" or "Regex")");
  return {pattern[is_regex ? "Regex" : "String"].String(), is_regex};
}

SplitBehavior ReadBehavior(const Json& json) {
  return json.OneOf<SplitBehavior>({{"Removed", SplitBehavior::kRemoved},
                                    {"Isolated", SplitBehavior::kIsolated},
                                    {"MergedWithPrevious", SplitBehavior::kMergedWithPrevious},
                                    {"MergedWithNext", SplitBehavior::kMergedWithNext},
                                    {"Contiguous", SplitBehavior::kContiguous}});
}

PrependScheme ReadPrependScheme(const JsonObject& stage) {
  const bool add_prefix_space = stage["add_prefix_space"].BoolOr(true);
  const Json name = stage["prepend_scheme"];
  if (!name.is_set()) return add_prefix_space ? PrependScheme::kAlways : PrependScheme::kNever;
  const auto scheme = name.OneOf<PrependScheme>({{"always", PrependScheme::kAlways},
                                                 {"first", PrependScheme::kFirst},
                                                 {"never", PrependScheme::kNever}});
  if (!add_prefix_space && scheme != PrependScheme::kNever) {
    name.Fail("contradicts add_prefix_space");
  }
  return scheme;
}

std::string ReadBase64(const Json& json) {
  std::string bytes;
  if (!absl::Base64Unescape(json.String(), &bytes)) json.Fail("not valid Base64");
  return bytes;
}

NormalizerSpec ReadNormalizer(const JsonObject& stage) {
  namespace spec = normalizer_spec;
  const std::string type =
      TypeOf(stage, {{"BertNormalizer", {"clean_text", "handle_chinese_chars", "lowercase"}},
                     {"Strip", {"strip_left", "strip_right"}},
                     {"Precompiled", {"precompiled_charsmap"}},
                     {"Replace", {"pattern", "content"}},
                     {"Prepend", {"prepend"}}});
  if (type == "BertNormalizer" || type == "Bert") {
    const bool lowercase = stage["lowercase"].Bool();
    return spec::Bert{.clean_text = stage["clean_text"].Bool(),
                      .handle_chinese_chars = stage["handle_chinese_chars"].Bool(),
                      .strip_accents = stage["strip_accents"].BoolOr(lowercase),
                      .lowercase = lowercase};
  }
  if (type == "ByteLevel") return spec::ByteLevel{};
  if (type == "Lowercase") return spec::Lowercase{};
  if (type == "NFC") return spec::UnicodeForm::kNfc;
  if (type == "NFD") return spec::UnicodeForm::kNfd;
  if (type == "NFKC") return spec::UnicodeForm::kNfkc;
  if (type == "NFKD") return spec::UnicodeForm::kNfkd;
  if (type == "Nmt") return spec::Nmt{};
  if (type == "Precompiled") return spec::Precompiled{ReadBase64(stage["precompiled_charsmap"])};
  if (type == "Prepend") return spec::Prepend{stage["prepend"].String()};
  if (type == "Replace") {
    return spec::Replace{ReadPattern(stage["pattern"]), stage["content"].String()};
  }
  if (type == "Strip") return spec::Strip{stage["strip_left"].Bool(), stage["strip_right"].Bool()};
  if (type == "StripAccents") return spec::StripAccents{};
  return Unsupported<NormalizerSpec>(stage, type);
}

PreTokenizerSpec ReadPreTokenizer(const JsonObject& stage) {
  namespace spec = pre_tokenizer_spec;
  const std::string type = stage["type"].String();
  if (type == "BertPreTokenizer") return spec::Bert{};
  if (type == "ByteLevel") {
    return spec::ByteLevel{stage["add_prefix_space"].Bool(), stage["use_regex"].BoolOr(true)};
  }
  if (type == "CharDelimiterSplit") return spec::CharDelimiterSplit{stage["delimiter"].Char()};
  if (type == "Digits") return spec::Digits{stage["individual_digits"].Bool()};
  if (type == "FixedLength") {
    return stage.Has({"length"}) ? spec::FixedLength{stage["length"].Uint()} : spec::FixedLength{};
  }
  if (type == "Metaspace") {
    return spec::Metaspace{stage["replacement"].Char(), ReadPrependScheme(stage),
                           stage["split"].BoolOr(true)};
  }
  if (type == "Punctuation") {
    return stage.Has({"behavior"}) ? spec::Punctuation{ReadBehavior(stage["behavior"])}
                                   : spec::Punctuation{};
  }
  if (type == "Split") {
    return spec::Split{ReadPattern(stage["pattern"]), ReadBehavior(stage["behavior"]),
                       stage["invert"].Bool()};
  }
  if (type == "UnicodeScripts") return spec::UnicodeScripts{};
  if (type == "Whitespace") return spec::Whitespace{};
  if (type == "WhitespaceSplit") return spec::WhitespaceSplit{};
  return Unsupported<PreTokenizerSpec>(stage, type);
}

// ["[CLS]", 101]
post_processor_spec::SpecialToken ReadTokenAndId(const Json& json) {
  post_processor_spec::SpecialToken special;
  size_t count = 0;
  json.ForEachItem([&](const Json& item) {
    if (count == 0) special.token = item.String();
    if (count == 1) special.id = item.Uint(kIdLimit - 1);
    ++count;
  });
  if (count != 2) json.Fail("expected a token and its id");
  return special;
}

// One name in a TemplateProcessing stage can stand for several tokens.
void AppendSpecials(const JsonObject& definition, uint32_t type_id, std::vector<FrameItem>& items) {
  size_t next = items.size();
  definition["ids"].ForEachItem([&](const Json& id) {
    items.push_back(
        {FrameItem::Kind::kSpecial, type_id, static_cast<TokenId>(id.Uint(kIdLimit - 1))});
  });
  definition["tokens"].ForEachItem([&](const Json& token) {
    if (next < items.size()) items[next].token = token.String();
    ++next;
  });
  if (next != items.size()) definition.value().Fail("its ids and tokens differ in number");
}

std::vector<FrameItem> ReadFrameItems(const Json& json, const JsonObject& definitions) {
  constexpr size_t kMaxItems = 1024;
  std::vector<FrameItem> items;
  json.ForEachItem([&](const Json& item) {
    const JsonObject piece = item.Object();
    const bool is_text = piece.Has({"Sequence"});
    const JsonObject fields = piece[is_text ? "Sequence" : "SpecialToken"].Object();
    const uint32_t type_id = fields["type_id"].Uint(UINT32_MAX);
    if (is_text) {
      using Kind = FrameItem::Kind;
      items.push_back(
          {fields["id"].OneOf<Kind>({{"A", Kind::kFirst}, {"B", Kind::kSecond}}), type_id});
    } else if (const std::string name = fields["id"].String(); definitions.Has({name})) {
      AppendSpecials(definitions[name].Object(), type_id, items);
    } else {
      item.Fail("token %s is not among the template's special_tokens", Quoted(name));
    }
    if (items.size() > kMaxItems) json.Fail("a template holds at most %d tokens", kMaxItems);
  });
  return items;
}

PostProcessorSpec ReadPostProcessor(const JsonObject& stage) {
  namespace spec = post_processor_spec;
  const std::string type = TypeOf(
      stage, {{"BertProcessing", {"cls", "sep"}}, {"TemplateProcessing", {"single", "pair"}}});
  if (type == "BertProcessing" || type == "RobertaProcessing") {
    // The reference tells these two apart by their keys, whatever the type says.
    spec::Bert bert{ReadTokenAndId(stage["cls"]), ReadTokenAndId(stage["sep"])};
    if (!stage.Has({"trim_offsets", "add_prefix_space"})) return bert;
    return spec::Roberta{bert.cls, bert.sep, stage["trim_offsets"].Bool(),
                         stage["add_prefix_space"].Bool()};
  }
  if (type == "ByteLevel") {
    return spec::ByteLevel{stage["trim_offsets"].Bool(), stage["add_prefix_space"].Bool()};
  }
  if (type == "TemplateProcessing") {
    const JsonObject definitions = stage["special_tokens"].Object();
    return spec::Template{ReadFrameItems(stage["single"], definitions),
                          ReadFrameItems(stage["pair"], definitions)};
  }
  return Unsupported<PostProcessorSpec>(stage, type);
}

DecoderSpec ReadDecoder(const JsonObject& stage) {
  namespace spec = decoder_spec;
  const std::string type = TypeOf(stage, {{"BPEDecoder", {"suffix"}},
                                          {"WordPiece", {"prefix", "cleanup"}},
                                          {"CTC", {"pad_token", "word_delimiter_token", "cleanup"}},
                                          {"Replace", {"pattern", "content"}},
                                          {"Strip", {"content", "start", "stop"}}});
  if (type == "BPEDecoder") return spec::Bpe{stage["suffix"].String()};
  if (type == "ByteFallback") return spec::ByteFallback{};
  if (type == "ByteLevel") return spec::ByteLevel{};
  if (type == "CTC") {
    return spec::Ctc{stage["pad_token"].String(), stage["word_delimiter_token"].String(),
                     stage["cleanup"].Bool()};
  }
  if (type == "Fuse") return spec::Fuse{};
  if (type == "Metaspace") {
    return spec::Metaspace{stage["replacement"].Char(), ReadPrependScheme(stage)};
  }
  if (type == "Replace") {
    return spec::Replace{ReadPattern(stage["pattern"]), stage["content"].String()};
  }
  if (type == "Strip") {
    return spec::Strip{stage["content"].Char(), stage["start"].Uint(), stage["stop"].Uint()};
  }
  if (type == "WordPiece") {
    return spec::WordPiece{stage["prefix"].String(), stage["cleanup"].Bool()};
  }
  return Unsupported<DecoderSpec>(stage, type);
}

}  // namespace

std::vector<NormalizerSpec> ReadNormalizers(const Json& json) {
  return ReadStages(json, "normalizers", ReadNormalizer);
}

std::vector<PreTokenizerSpec> ReadPreTokenizers(const Json& json) {
  return ReadStages(json, "pretokenizers", ReadPreTokenizer);
}

std::vector<PostProcessorSpec> ReadPostProcessors(const Json& json) {
  return ReadStages(json, "processors", ReadPostProcessor);
}

std::vector<DecoderSpec> ReadDecoders(const Json& json) {
  return ReadStages(json, "decoders", ReadDecoder);
}

}  // namespace tokenfeed
