#include "core/tokenizer/normalizers/normalizer.h"

#include <utility>
#include <variant>

#include "core/base/overloaded.h"
#include "core/base/status.h"
#include "core/tokenizer/normalizers/bert.h"
#include "core/tokenizer/normalizers/char_mapper.h"
#include "core/tokenizer/normalizers/edits.h"
#include "core/tokenizer/normalizers/precompiled.h"
#include "core/tokenizer/normalizers/sentencepiece.h"
#include "core/tokenizer/normalizers/unicode_form.h"

namespace tokenfeed {
namespace {

namespace spec = normalizer_spec;
using Pass = absl::StatusOr<std::unique_ptr<const Normalizer>>;

Pass MainPass(const NormalizerSpec& any) {
  return std::visit(
      Overloaded{
          [](const spec::Bert& bert) -> Pass { return MakeBertNormalizer(bert); },
          [](spec::ByteLevel) -> Pass { return MakeByteLevelNormalizer(); },
          [](spec::Lowercase) -> Pass { return MakeCharMapper(NonAsciiLowercaseRules()); },
          [](spec::Nmt) -> Pass { return MakeCharMapper(NmtRules()); },
          [](const spec::Precompiled& precompiled) -> Pass { return MakePrecompiled(precompiled); },
          [](const spec::Prepend& prepend) -> Pass { return MakePrepend(prepend); },
          [](const spec::Replace& replace) -> Pass { return MakeReplace(replace); },
          [](const spec::SentencePiece& rules) -> Pass { return MakeSentencePieceRules(rules); },
          [](const spec::Strip& strip) -> Pass { return MakeStrip(strip); },
          [](spec::StripAccents) -> Pass { return MakeCharMapper(StripAccentsRules()); },
          [](spec::UnicodeForm form) -> Pass { return MakeUnicodeForm(form); },
      },
      any);
}

bool Lowercases(const NormalizerSpec& any) {
  const auto* bert = std::get_if<spec::Bert>(&any);
  return bert != nullptr ? bert->lowercase : std::holds_alternative<spec::Lowercase>(any);
}

}  // namespace

absl::StatusOr<Normalizers> CompileNormalizers(std::span<const NormalizerSpec> specs) {
  Normalizers passes;
  for (const NormalizerSpec& any : specs) {
    TF_ASSIGN_OR_RETURN(passes.emplace_back(), MainPass(any));
    if (Lowercases(any)) passes.push_back(MakeAsciiLowercase());
    const auto* rules = std::get_if<spec::SentencePiece>(&any);
    if (rules != nullptr && rules->remove_extra_whitespaces) {
      passes.push_back(MakeSentencePieceTrim(*rules));
    }
  }
  return passes;
}

}  // namespace tokenfeed
