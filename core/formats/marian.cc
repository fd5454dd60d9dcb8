#include "core/formats/marian.h"

#include <string>
#include <utility>
#include <vector>

#include "core/base/status.h"
#include "core/formats/added_tokens.h"
#include "core/formats/enclosure.h"
#include "core/formats/file_names.h"
#include "core/formats/vocab_json.h"

namespace tokenfeed {
namespace {

absl::Status Renumber(Vocabulary ids, const std::string& unk, TokenizerSpec& spec) {
  auto* old = std::get_if<model_spec::Unigram>(&spec.model);
  if (old == nullptr) return InvalidArgument("Marian's class is supported for unigram models only");
  model_spec::Unigram unigram{.scores = std::vector<double>(ids.id_limit()),
                              .unk_id = ids.Find(unk),
                              .byte_fallback = old->byte_fallback,
                              .sentencepiece = {{.matched = std::vector<bool>(ids.id_limit()),
                                                 .unknown_score = old->sentencepiece->unknown_score,
                                                 .looks_up_unknown = true}}};
  if (!unigram.unk_id) return InvalidArgument("vocab.json lacks the unknown token %s", Quoted(unk));
  size_t lost = 0;
  spec.vocabulary.ForEach([&](std::string_view text, TokenId old_id) {
    if (!old->sentencepiece->matched[old_id]) return;
    const std::optional<TokenId> id = ids.Find(text);
    if (!id) {
      ++lost;
      return;
    }
    unigram.scores[*id] = old->scores[old_id];
    unigram.sentencepiece->matched[*id] = true;
  });
  if (lost > 0) {
    spec.warnings.push_back(absl::StrFormat(
        "%d pieces are not in vocab.json: where transformers gives %s for one, the text is split "
        "into other pieces",
        lost, unk));
  }
  spec.vocabulary = std::move(ids);
  spec.model = std::move(unigram);
  spec.added_tokens.clear();
  spec.roles = {};
  return absl::OkStatus();
}

}  // namespace

absl::Status RenumberAsMarian(TokenizerFiles& files, const Settings& settings,
                              TokenizerSpec& spec) {
  const Family& family = *settings.family;
  const std::filesystem::path target = files.Beside(file_name::kTargetVocabJson);
  const bool has_own_ids = files.main().filename() == "target.spm" && IsPresent(target);
  Vocabulary ids;
  TF_RETURN_IF_ERROR(
      ReadIds(files, has_own_ids ? target : files.Beside(file_name::kVocabJson), ids));
  TF_RETURN_IF_ERROR(files.Blame(
      Renumber(std::move(ids), settings.NamedToken("unk_token", &family).content, spec)));

  std::vector<AddedToken> languages;  // Such as >>fra<<.
  spec.vocabulary.ForEach([&](std::string_view text, TokenId) {
    if (text.starts_with(">>") && text.ends_with("<<")) {
      languages.push_back({.content = std::string(text)});
    }
  });
  AddConfiguredTokens(settings, &family, languages, spec);
  return files.Blame(EncloseAsFamily(settings, family, spec));
}

}  // namespace tokenfeed
