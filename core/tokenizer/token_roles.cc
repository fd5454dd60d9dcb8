#include "core/tokenizer/token_roles.h"

#include <algorithm>
#include <initializer_list>

namespace tokenfeed {
namespace {

std::optional<std::string> Settle(const TokenizerSpec& spec,
                                  const std::optional<std::string>& named,
                                  std::initializer_list<std::string_view> customary) {
  const auto is_added = [&](std::string_view spelling, bool special) {
    return !spelling.empty() &&
           std::ranges::any_of(spec.added_tokens, [&](const AddedToken& token) {
             return token.content == spelling && (token.special || !special);
           });
  };
  if (named && (spec.vocabulary.Find(*named) || is_added(*named, /*special=*/false))) return named;
  for (const std::string_view spelling : customary) {
    if (is_added(spelling, /*special=*/true)) return std::string(spelling);
  }
  return std::nullopt;
}

}  // namespace

TokenRoles SettleRoles(const TokenizerSpec& spec) {
  return {.pad = Settle(spec, spec.roles.pad, {"[PAD]", "<pad>", "<|pad|>", "<|padding|>"}),
          .bos = Settle(spec, spec.roles.bos,
                        {"<s>", "<bos>", "<|begin_of_text|>", "<|startoftext|>", "[BOS]", "[CLS]"}),
          .eos = Settle(spec, spec.roles.eos,
                        {"</s>", "<eos>", "<|end_of_text|>", "<|endoftext|>", "[EOS]", "[SEP]"}),
          .unk = Settle(spec, spec.roles.unk, {"[UNK]", "<unk>"}),
          .mask = Settle(spec, spec.roles.mask, {"[MASK]", "<mask>"})};
}

}  // namespace tokenfeed
