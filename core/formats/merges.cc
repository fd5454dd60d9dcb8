#include "core/formats/merges.h"

#include <algorithm>

#include "core/base/status.h"
#include "core/text/utf8.h"

namespace tokenfeed {

absl::Status MergeList::Add(std::string_view left, std::string_view right) {
  const auto id_of = [&](std::string_view token) -> absl::StatusOr<TokenId> {
    if (const std::optional<TokenId> id = vocabulary_.Find(token)) return *id;
    return InvalidArgument("the merge of %s and %s needs token %s, which is not in the vocabulary",
                           Quoted(left), Quoted(right), Quoted(token));
  };
  // As the reference does, this drops as many bytes from the right part as the prefix has, without
  // checking that they are the prefix.
  const size_t prefix_size = std::min(model_.continuing_subword_prefix.size(), right.size());
  joined_.assign(left).append(right.substr(prefix_size));

  model_spec::Merge merge{.rank = static_cast<uint32_t>(model_.merges.size())};
  TF_ASSIGN_OR_RETURN(merge.left, id_of(left));
  TF_ASSIGN_OR_RETURN(merge.right, id_of(right));
  TF_ASSIGN_OR_RETURN(merge.result, id_of(joined_));
  model_.merges.push_back(merge);
  return absl::OkStatus();
}

absl::Status MergeList::AddLine(std::string_view line) {
  if (line.starts_with("#version")) return absl::OkStatus();
  const size_t space = line.find(' ');
  if (space == std::string_view::npos || space != line.rfind(' ')) {
    return InvalidArgument("expected two tokens and one space, found %s", Quoted(line));
  }
  return Add(line.substr(0, space), line.substr(space + 1));
}

absl::StatusOr<std::vector<model_spec::Merge>> ImpliedMerges(
    const Vocabulary& vocabulary, absl::FunctionRef<std::optional<uint32_t>(TokenId)> rank_of) {
  constexpr size_t kMaxTokenBytes = 2048;
  std::vector<model_spec::Merge> merges;
  for (TokenId id = 0; id < vocabulary.id_limit(); ++id) {
    const std::string_view text = vocabulary.TextOf(id).value_or("");
    const std::optional<uint32_t> rank = text.empty() ? std::nullopt : rank_of(id);
    if (!rank) continue;
    if (text.size() > kMaxTokenBytes) {
      return InvalidArgument("token %s is longer than %d bytes", Quoted(text), kMaxTokenBytes);
    }
    for (size_t cut = utf8::Ceil(text, 1); cut < text.size(); cut = utf8::Ceil(text, cut + 1)) {
      const std::optional<TokenId> left = vocabulary.Find(text.substr(0, cut));
      const std::optional<TokenId> right = left ? vocabulary.Find(text.substr(cut)) : std::nullopt;
      if (right) merges.push_back({*left, *right, id, *rank});
    }
  }
  return merges;
}

}  // namespace tokenfeed
