#include "core/formats/family.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_split.h"

namespace tokenfeed {
namespace {

constexpr std::string_view kBertTokens =
    "unk_token=[UNK] sep_token=[SEP] pad_token=[PAD] cls_token=[CLS] mask_token=[MASK]";
constexpr std::string_view kDebertaTokens =
    "bos_token=[CLS] eos_token=[SEP] unk_token=[UNK] sep_token=[SEP] pad_token=[PAD] "
    "cls_token=[CLS] mask_token=[MASK]";
constexpr std::string_view kFairseqTokens =
    "bos_token=<s> eos_token=</s> unk_token=<unk> sep_token=</s> pad_token=<pad> cls_token=<s> "
    "mask_token=<mask>";
constexpr std::string_view kGpt2Tokens =
    "bos_token=<|endoftext|> eos_token=<|endoftext|> unk_token=<|endoftext|>";
constexpr std::string_view kLlamaTokens = "bos_token=<s> eos_token=</s> unk_token=<unk>";
constexpr std::string_view kT5Tokens = "eos_token=</s> unk_token=<unk> pad_token=<pad>";

constexpr std::string_view kBertSingle = "cls_token A sep_token";
constexpr std::string_view kBertPair = "cls_token A sep_token B:1 sep_token:1";
constexpr std::string_view kRobertaPair = "cls_token A sep_token sep_token B sep_token";
constexpr std::string_view kFairseqSingle = "bos_token A eos_token";
constexpr std::string_view kFairseqPair = "bos_token A eos_token eos_token B eos_token";

constexpr std::string_view kFairseqPieces = "<s> <pad> </s> <unk>";
constexpr std::string_view kMBart50Languages =
    "ar_AR cs_CZ de_DE en_XX es_XX et_EE fi_FI fr_XX gu_IN hi_IN it_IT ja_XX kk_KZ ko_KR lt_LT "
    "lv_LV my_MM ne_NP nl_XX ro_RO ru_RU si_LK tr_TR vi_VN zh_CN af_ZA az_AZ bn_IN fa_IR he_IL "
    "hr_HR id_ID ka_GE km_KH mk_MK ml_IN mn_MN mr_IN pl_PL ps_AF pt_XX sv_SE sw_KE ta_IN te_IN "
    "th_TH tl_XX uk_UA ur_PK xh_ZA gl_ES sl_SI";
constexpr std::string_view kMBartLanguages =
    kMBart50Languages.substr(0, kMBart50Languages.find(" af_ZA"));

constexpr auto kFamilies = std::to_array<Family>({
    {.classes = "Bert ConvBert DistilBert DPRContextEncoder DPRQuestionEncoder DPRReader Electra "
                "LayoutLM Lxmert MobileBert Realm RetriBert SqueezeBert",
     .model_types = "bert align blip bros chinese_clip convbert distilbert dpr electra ernie git "
                    "grounding-dino layoutlm lxmert megatron-bert mobilebert nezha nomic_bert "
                    "squeezebert vilt visual_bert",
     .scheme = Scheme::kWordPiece,
     .named_tokens = kBertTokens,
     .single = kBertSingle,
     .pair = kBertPair,
     .do_lower_case = true},
    {.classes = "MPNet",
     .model_types = "mpnet",
     .scheme = Scheme::kWordPiece,
     .named_tokens = "bos_token=<s> eos_token=</s> unk_token=[UNK] sep_token=</s> pad_token=<pad> "
                     "cls_token=<s> mask_token=<mask>",
     .mask_strips_left = true,
     .single = kBertSingle,
     .pair = kRobertaPair,
     .do_lower_case = true},
    {.classes = "Funnel",
     .model_types = "funnel",
     .scheme = Scheme::kWordPiece,
     .named_tokens = "bos_token=<s> eos_token=</s> unk_token=<unk> sep_token=<sep> pad_token=<pad> "
                     "cls_token=<cls> mask_token=<mask>",
     .single = "cls_token:2 A sep_token",
     .pair = "cls_token:2 A sep_token B:1 sep_token:1",
     .do_lower_case = true},
    {.classes = "Esm",
     .model_types = "esm",
     .scheme = Scheme::kResidues,
     .named_tokens = "eos_token=<eos> unk_token=<unk> pad_token=<pad> cls_token=<cls> "
                     "mask_token=<mask>",
     .single = "cls_token A eos_token",
     .pair = "cls_token A eos_token B eos_token"},

    {.classes = "GPT2 CodeGen",
     .model_types = "gpt2 blip-2 codegen dbrx gpt_bigcode gpt_neo gptj granite granitemoe opt phi "
                    "starcoder2",
     .scheme = Scheme::kByteLevel,
     .named_tokens = kGpt2Tokens},
    {.classes = "GPTNeoX",
     .model_types = "gpt_neox falcon_mamba mamba mamba2 mpt olmo olmoe rwkv stablelm",
     .scheme = Scheme::kByteLevel,
     .composes = true,
     .named_tokens = kGpt2Tokens},
    {.classes = "Roberta Bart LED Longformer Mvp",
     .model_types = "roberta bart bridgetower clap data2vec-text ibert led longformer mvp "
                    "roberta-prelayernorm",
     .scheme = Scheme::kByteLevel,
     .named_tokens = kFairseqTokens,
     .mask_strips_left = true,
     .single = kBertSingle,
     .pair = kRobertaPair,
     .trims_offsets = true},
    {.classes = "Blenderbot",
     .model_types = "blenderbot",
     .scheme = Scheme::kByteLevel,
     .named_tokens = kFairseqTokens,
     .mask_strips_left = true,
     .single = "A eos_token",
     .pair = "A B:1",
     .add_prefix_space = true},
    {.classes = "Deberta",
     .model_types = "deberta",
     .scheme = Scheme::kByteLevel,
     .named_tokens = kDebertaTokens,
     .mask_strips_left = true,
     .single = kBertSingle,
     .pair = kBertPair},
    {.classes = "Whisper",
     .model_types = "whisper",
     .scheme = Scheme::kByteLevel,
     .named_tokens = kGpt2Tokens,
     .single = "<|startoftranscript|> A eos_token",
     .pair = "<|startoftranscript|> A B:1 eos_token:1",
     .has_task_tokens = true},
    {.classes = "Qwen2",
     .model_types = "qwen2 qwen2_5_omni qwen2_5_vl qwen2_audio qwen2_moe qwen2_vl qwen3 qwen3_moe "
                    "qwen3_next qwen3_omni_moe qwen3_vl qwen3_vl_moe internvl",
     .scheme = Scheme::kQwen,
     .composes = true,
     .named_tokens = "eos_token=<|endoftext|> unk_token=<|endoftext|> pad_token=<|endoftext|>"},
    {.classes = "CLIP",
     .model_types = "clip clipseg groupvit oneformer owlv2 owlvit xclip",
     .scheme = Scheme::kClip,
     .composes = true,
     .named_tokens = "bos_token=<|startoftext|> eos_token=<|endoftext|> unk_token=<|endoftext|> "
                     "pad_token=<|endoftext|>",
     .single = kFairseqSingle,
     .pair = kFairseqPair},
    {.classes = "OpenAIGPT",
     .model_types = "openai-gpt",
     .scheme = Scheme::kWordEnds,
     .named_tokens = "unk_token=<unk>",
     .do_lower_case = true},
    {.classes = "Herbert",
     .model_types = "herbert",
     .scheme = Scheme::kWordEnds,
     .named_tokens = "unk_token=<unk> sep_token=</s> pad_token=<pad> cls_token=<s> "
                     "mask_token=<mask>",
     .single = kBertSingle,
     .pair = kBertPair},
    {.classes = "Wav2Vec2CTC",
     .model_types = "wav2vec2 data2vec-audio hubert wav2vec2-bert wav2vec2-conformer",
     .scheme = Scheme::kCharacters,
     .named_tokens = "bos_token=<s> eos_token=</s> unk_token=<unk> pad_token=<pad>"},

    {.classes = "Llama",
     .model_types = "llama idefics idefics2 jamba llava llava_next ministral mistral mistral3 "
                    "mixtral phi3 phimoe",
     .scheme = Scheme::kLlama,
     .named_tokens = kLlamaTokens,
     .add_bos_token = true,
     .add_prefix_space = true},
    {.classes = "CodeLlama",
     .model_types = "code_llama",
     .scheme = Scheme::kLlama,
     .named_tokens = kLlamaTokens,
     .extra_tokens = "▁<PRE> ▁<MID> ▁<SUF> ▁<EOT>",
     .add_bos_token = true,
     .add_prefix_space = true},
    {.classes = "Gemma",
     .model_types = "gemma gemma2 gemma3 gemma3_text gemma3n gemma3n_text recurrent_gemma t5gemma",
     .scheme = Scheme::kGemma,
     .named_tokens = "bos_token=<bos> eos_token=<eos> unk_token=<unk> pad_token=<pad>",
     .add_bos_token = true},
    {.classes = "T5 MT5",
     .model_types = "t5 longt5 mt5 musicgen switch_transformers umt5",
     .scheme = Scheme::kWords,
     .named_tokens = kT5Tokens,
     .single = "A eos_token",
     .pair = "A eos_token B eos_token",
     .extra_ids = 100},
    {.classes = "XLMRoberta",
     .model_types = "xlm-roberta xlm-roberta-xl xmod",
     .scheme = Scheme::kWords,
     .named_tokens = kFairseqTokens,
     .mask_strips_left = true,
     .single = kFairseqSingle,
     .pair = kFairseqPair,
     .dropped_pieces = 3,
     .first_pieces = kFairseqPieces,
     .last_pieces = "<mask>"},
    {.classes = "Camembert",
     .model_types = "camembert",
     .scheme = Scheme::kWords,
     .named_tokens = kFairseqTokens,
     .extra_tokens = "<s>NOTUSED </s>NOTUSED <unk>NOTUSED",
     .mask_strips_left = true,
     .single = kFairseqSingle,
     .pair = kFairseqPair,
     .dropped_pieces = 1,
     .first_pieces = "<s>NOTUSED <pad> </s>NOTUSED <unk> <unk>NOTUSED",
     .last_pieces = "<mask>"},
    {.classes = "Pegasus",
     .model_types = "pegasus",
     .scheme = Scheme::kWords,
     .named_tokens = "eos_token=</s> unk_token=<unk> pad_token=<pad> mask_token=<mask_2>",
     .extra_tokens = "<mask_1>",
     .single = "A eos_token",
     .pair = "A B eos_token",
     .dropped_pieces = 2,
     .first_pieces = "<pad> </s> <mask_1> <mask_2>",
     .fillers = 101},
    {.classes = "Albert",
     .model_types = "albert nystromformer yoso",
     .scheme = Scheme::kAlbert,
     .named_tokens = "bos_token=[CLS] eos_token=[SEP] unk_token=<unk> sep_token=[SEP] "
                     "pad_token=<pad> cls_token=[CLS] mask_token=[MASK]",
     .mask_strips_left = true,
     .single = kBertSingle,
     .pair = kBertPair,
     .do_lower_case = true},
    {.classes = "XLNet",
     .model_types = "xlnet",
     .scheme = Scheme::kAlbert,
     .named_tokens = "bos_token=<s> eos_token=</s> unk_token=<unk> sep_token=<sep> pad_token=<pad> "
                     "cls_token=<cls> mask_token=<mask>",
     .extra_tokens = "<eop> <eod>",
     .mask_strips_left = true,
     .single = "A sep_token cls_token:2",
     .pair = "A sep_token B:1 sep_token:1 cls_token:2"},
    {.classes = "DebertaV2",
     .model_types = "deberta-v2",
     .scheme = Scheme::kDeberta,
     .named_tokens = kDebertaTokens,
     .single = kBertSingle,
     .pair = kBertPair},
    {.classes = "BigBird",
     .model_types = "big_bird",
     .scheme = Scheme::kCollapsed,
     .named_tokens = "bos_token=<s> eos_token=</s> unk_token=<unk> sep_token=[SEP] pad_token=<pad> "
                     "cls_token=[CLS] mask_token=[MASK]",
     .mask_strips_left = true,
     .single = kBertSingle,
     .pair = kBertPair},
    {.classes = "Barthez",
     .model_types = "barthez",
     .scheme = Scheme::kCollapsed,
     .named_tokens = kFairseqTokens,
     .mask_strips_left = true,
     .single = kFairseqSingle,
     .pair = kFairseqPair},
    {.classes = "MBart",
     .model_types = "mbart",
     .scheme = Scheme::kCollapsed,
     .named_tokens = kFairseqTokens,
     .mask_strips_left = true,
     .single = "A eos_token src_lang",
     .pair = "A B eos_token src_lang",
     .src_lang = "en_XX",
     .dropped_pieces = 3,
     .first_pieces = kFairseqPieces,
     .languages = kMBartLanguages,
     .last_pieces = "<mask>"},
    {.classes = "MBart50",
     .model_types = "mbart50",
     .scheme = Scheme::kCollapsed,
     .named_tokens = kFairseqTokens,
     .mask_strips_left = true,
     .single = "src_lang A eos_token",
     .pair = "src_lang A B eos_token",
     .src_lang = "en_XX",
     .dropped_pieces = 3,
     .first_pieces = kFairseqPieces,
     .languages = kMBart50Languages,
     .last_pieces = "<mask>"},
    {.classes = "Nllb",
     .model_types = "nllb nllb-moe",
     .scheme = Scheme::kCollapsed,
     .named_tokens = kFairseqTokens,
     .mask_strips_left = true,
     .single = "src_lang A eos_token",
     .pair = "src_lang A B eos_token",
     .src_lang = "eng_Latn",
     .dropped_pieces = 3,
     .first_pieces = kFairseqPieces},
    {.classes = "XGLM",
     .model_types = "xglm",
     .scheme = Scheme::kCollapsed,
     .named_tokens = kFairseqTokens.substr(0, kFairseqTokens.find(" mask_token")),
     .single = "eos_token A",
     .pair = "eos_token A eos_token eos_token B",
     .dropped_pieces = 3,
     .first_pieces = kFairseqPieces,
     .last_pieces = "<madeupword0> <madeupword1> <madeupword2> <madeupword3> <madeupword4> "
                    "<madeupword5> <madeupword6>"},
    {.classes = "Marian",
     .model_types = "marian",
     .scheme = Scheme::kMarian,
     .named_tokens = kT5Tokens,
     .single = "A eos_token",
     .pair = "A B eos_token"},
});

bool Lists(std::string_view list, std::string_view item) {
  return std::ranges::count(ItemsOf(list), item) > 0;
}

const Family* FindFamily(std::string_view Family::* list, std::string_view item) {
  const auto* family =
      std::ranges::find_if(kFamilies, [&](const Family& each) { return Lists(each.*list, item); });
  return family == kFamilies.end() ? nullptr : family;
}

std::string_view StemOf(std::string_view tokenizer_class) {
  for (const std::string_view ending : {"Fast", "Tokenizer"}) {
    if (tokenizer_class.ends_with(ending)) tokenizer_class.remove_suffix(ending.size());
  }
  return tokenizer_class;
}

}  // namespace

Format Family::format() const {
  if (scheme < Scheme::kByteLevel) return Format::kVocabTxt;
  return scheme < Scheme::kLlama ? Format::kVocabJson : Format::kSentencePiece;
}

const Family* FamilyOfClass(std::string_view tokenizer_class) {
  return FindFamily(&Family::classes, StemOf(tokenizer_class));
}

const Family* FamilyOfModelType(std::string_view model_type) {
  return FindFamily(&Family::model_types, model_type);
}

bool IgnoresClass(std::string_view model_type) {
  return Lists(
      "aria bigbird_pegasus ernie4_5 ernie4_5_moe flex_olmo fuyu glm glm4 glm4_moe glm4v "
      "gpt_bigcode granite granitemoe granitemoehybrid granitemoeshared internlm2 jamba kosmos-2 "
      "llava llava_next minimax_m2 ministral ministral3 mistral mistral3 mixtral modernbert molmo "
      "nemotron nystromformer olmo2 olmo3 pegasus_x persimmon phi3 phi3_v phimoe pix2struct "
      "pixtral smolvlm stablelm umt5 vipllava xlm-roberta-xl",
      model_type);
}

bool PadsLeft(std::string_view tokenizer_class) {
  return Lists("CodeLlama Cohere Gemma Llama Siglip2 XLNet", StemOf(tokenizer_class));
}

std::vector<std::string> ItemsOf(std::string_view list) {
  return absl::StrSplit(absl::string_view(list.data(), list.size()), ' ', absl::SkipEmpty());
}

}  // namespace tokenfeed
