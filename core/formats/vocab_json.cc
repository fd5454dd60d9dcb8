#include "core/formats/vocab_json.h"

#include <string>
#include <utility>
#include <vector>

#include "core/base/status.h"
#include "core/formats/file_names.h"
#include "core/formats/lines.h"
#include "core/formats/merges.h"
#include "core/formats/settings.h"
#include "core/text/byte_alphabet.h"

namespace tokenfeed {
namespace {

// Other schemes use the same two files, and leave their rules to code.
absl::Status CheckByteLevel(const Vocabulary& vocabulary) {
  if (vocabulary.Find("a</w>") || !vocabulary.Find(byte_alphabet::Spell(" "))) {
    return InvalidArgument(
        "the vocabulary is not byte-level like GPT-2's, which is the only kind supported in this "
        "format: use the model's tokenizer.json");
  }
  return absl::OkStatus();
}

absl::Status ReadMerges(TokenizerFiles& files, TokenizerSpec& spec) {
  std::string path = files.main();
  path.resize(path.size() - file_name::kVocabJson.size());
  path += file_name::kMerges;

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

absl::Status AddPipeline(const Settings& settings, TokenizerSpec& spec) {
  AddTokens(settings.added_tokens, spec);
  MakeSpecial(settings.special_tokens, spec);
  if (settings.special_tokens.empty()) {
    MakeSpecial({"<|endoftext|>", "<s>", "</s>", "<pad>", "<unk>", "<mask>"}, spec);
  }
  const bool add_prefix_space = settings.add_prefix_space.value_or(false);
  spec.pre_tokenizers = {pre_tokenizer_spec::ByteLevel{add_prefix_space}};
  spec.decoders = std::vector<DecoderSpec>{decoder_spec::ByteLevel{}};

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

}  // namespace

absl::Status ReadVocabJson(TokenizerFiles& files, TokenizerSpec& spec) {
  TF_RETURN_IF_ERROR(
      files.ReadJson(files.main(), file_name::kVocabJson, [&](const JsonObject& ids) {
        ids.value().ForEachId(
            [&](std::string_view text, uint64_t id) { return spec.vocabulary.Add(text, id); });
      }));
  TF_RETURN_IF_ERROR(files.Blame(CheckByteLevel(spec.vocabulary)));
  TF_RETURN_IF_ERROR(ReadMerges(files, spec));
  TF_ASSIGN_OR_RETURN(const Settings settings, Settings::Read(files));
  TF_RETURN_IF_ERROR(files.Blame(AddPipeline(settings, spec)));
  WarnOfMissingMerges(spec);
  return absl::OkStatus();
}

}  // namespace tokenfeed
