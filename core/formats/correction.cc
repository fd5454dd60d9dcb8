#include "core/formats/correction.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"

#include "core/base/overloaded.h"
#include "core/formats/added_tokens.h"
#include "core/tokenizer/token_frame.h"
#include "core/tokenizer/token_roles.h"

namespace tokenfeed {
namespace {

// A summary of a TokenizerSpec, as lines of text. A correction that leaves the summary unchanged is
// taken to leave the tokens unchanged.
using SpecSummary = std::vector<std::string>;

void SummarizeAddedTokens(const TokenizerSpec& spec, SpecSummary& summary) {
  for (const AddedToken& token : spec.added_tokens) {
    const bool normalized = token.normalized && !spec.normalizers.empty();
    summary.push_back(absl::StrFormat("%d %d%d%d%d%d%d %s", token.id.value_or(kIdLimit),
                                      token.single_word, token.lstrip, token.rstrip, normalized,
                                      token.special, token.matched, token.content));
  }
  std::ranges::sort(summary);
}

void SummarizeStages(const TokenizerSpec& spec, SpecSummary& summary) {
  const Overloaded options{
      [](const normalizer_spec::Bert& bert) {
        return absl::StrFormat("%d%d%d%d", bert.clean_text, bert.handle_chinese_chars,
                               bert.strip_accents, bert.lowercase);
      },
      [](const pre_tokenizer_spec::ByteLevel& bytes) {
        return absl::StrFormat("%d%d", bytes.add_prefix_space, bytes.use_regex);
      },
      [](const pre_tokenizer_spec::Metaspace& spaces) {
        return absl::StrFormat("%d%d", static_cast<int>(spaces.prepend_scheme), spaces.split);
      },
      [](const auto&) { return std::string(); }};
  for (const NormalizerSpec& stage : spec.normalizers) {
    summary.push_back(
        absl::StrFormat("normalizer %d %s", stage.index(), std::visit(options, stage)));
  }
  for (const PreTokenizerSpec& stage : spec.pre_tokenizers) {
    summary.push_back(absl::StrFormat("splitter %d %s", stage.index(), std::visit(options, stage)));
  }
}

void SummarizeFrames(const TokenizerSpec& spec, SpecSummary& summary) {
  for (const bool pair : {false, true}) {
    const absl::StatusOr<TokenFrame> frame =
        TokenFrame::Compile(spec.post_processors, pair, /*add_special_tokens=*/true);
    if (!frame.ok()) continue;  // Tokenizer::Create reports it.
    for (const FrameItem& item : frame->items()) {
      summary.push_back(absl::StrFormat("frame %d %d %d %d", pair, static_cast<int>(item.kind),
                                        item.type_id, item.id));
    }
  }
}

SpecSummary SummaryOf(TokenizerSpec& spec) {
  NumberAddedTokens(spec);
  SpecSummary summary;
  SummarizeAddedTokens(spec, summary);
  SummarizeStages(spec, summary);
  SummarizeFrames(spec, summary);
  return summary;
}

// Without a pad token, rows are padded with the end token, or else with id 0.
TokenId PaddingOf(const TokenRoles& roles, const TokenizerSpec& spec) {
  const auto token = FindToken(roles.pad.value_or(roles.eos.value_or("")), spec);
  return token ? token->id : 0;
}

}  // namespace

absl::Status Correct(TokenizerFiles& files, TokenizerSpec& spec,
                     absl::FunctionRef<absl::Status()> correct) {
  const SpecSummary plain = SummaryOf(spec);
  TF_RETURN_IF_ERROR(correct());
  if (SummaryOf(spec) != plain) files.MarkCorrected();
  return absl::OkStatus();
}

absl::Status AddPipeline(TokenizerFiles& files, const Settings& settings,
                         absl::Status (&add_plain)(const Settings&, TokenizerSpec&),
                         absl::Status (&add_family)(const Settings&, const Family&, TokenizerSpec&),
                         TokenizerSpec& spec) {
  const size_t warnings = spec.warnings.size();
  // The plain pipeline's error counts only without a family, which may not need what is missing.
  const absl::Status plain = add_plain(settings, spec);
  if (settings.family == nullptr) return files.Blame(plain);
  return files.Blame(Correct(files, spec, [&] {
    spec.warnings.resize(warnings);
    spec.added_tokens.clear();
    spec.normalizers.clear();
    spec.pre_tokenizers.clear();
    spec.decoders.reset();
    return add_family(settings, *settings.family, spec);
  }));
}

void CorrectRoles(TokenizerFiles& files, const Settings& settings, TokenizerSpec& spec) {
  const TokenRoles plain = SettleRoles(spec);
  const auto correct = [&](const char* key, std::optional<std::string>& role) {
    std::string spelling = settings.NamedToken(key, settings.family).content;
    if (spelling.empty() && !role) spelling = settings.Token(key);
    if (FindToken(spelling, spec)) role = std::move(spelling);
  };
  correct("pad_token", spec.roles.pad);
  correct("bos_token", spec.roles.bos);
  correct("eos_token", spec.roles.eos);
  correct("unk_token", spec.roles.unk);
  correct("mask_token", spec.roles.mask);
  const TokenRoles roles = SettleRoles(spec);
  if (PaddingOf(roles, spec) != PaddingOf(plain, spec) || (plain.eos && roles.eos != plain.eos)) {
    files.MarkCorrected();
  }
}

}  // namespace tokenfeed
