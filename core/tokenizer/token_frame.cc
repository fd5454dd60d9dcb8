#include "core/tokenizer/token_frame.h"

#include <algorithm>
#include <utility>

#include "core/base/overloaded.h"
#include "core/base/status.h"

namespace tokenfeed {
namespace {

namespace spec = post_processor_spec;
using Kind = FrameItem::Kind;

// A post-processor maps a list of encodings to another. A Group stands for one of those.
using Group = std::vector<FrameItem>;

FrameItem Special(const spec::SpecialToken& token, uint32_t type_id) {
  return {Kind::kSpecial, type_id, token.id, token.token};
}

Group WithTypeId(Group group, uint32_t type_id) {
  for (FrameItem& item : group) item.type_id = type_id;
  return group;
}

void ApplyBert(const spec::Bert& bert, std::vector<Group>& groups) {
  groups[0].insert(groups[0].begin(), Special(bert.cls, 0));
  for (size_t i = 0; i < groups.size(); ++i) groups[i].push_back(Special(bert.sep, i == 0 ? 0 : 1));
}

void ApplyRoberta(const spec::Roberta& roberta, bool add_specials, std::vector<Group>& groups) {
  for (size_t i = 0; i < groups.size(); ++i) {
    groups[i] = WithTypeId(std::move(groups[i]), 0);
    if (!add_specials) continue;
    groups[i].insert(groups[i].begin(), Special(i == 0 ? roberta.cls : roberta.sep, 0));
    groups[i].push_back(Special(roberta.sep, 0));
  }
}

absl::Status ApplyTemplate(const spec::Template& processing, bool add_specials,
                           std::vector<Group>& groups) {
  if (groups.size() > 2) return InvalidArgument("a template cannot follow one that adds tokens");
  std::vector<Group> result;
  for (const FrameItem& item : groups.size() == 2 ? processing.pair : processing.single) {
    if (item.kind == Kind::kSpecial) {
      if (add_specials) result.push_back({item});
      continue;
    }
    const size_t index = item.kind == Kind::kFirst ? 0 : 1;
    if (index >= groups.size()) return InvalidArgument("the template for one text names $B");
    result.push_back(WithTypeId(groups[index], item.type_id));
  }
  if (result.empty()) return InvalidArgument("a template names no text");
  groups = std::move(result);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<TokenFrame> TokenFrame::Compile(std::span<const PostProcessorSpec> post_processors,
                                               bool pair, bool add_special_tokens) {
  std::vector<Group> groups = {{{Kind::kFirst, 0}}};
  if (pair) groups.push_back({{Kind::kSecond, 1}});
  const Overloaded apply{
      [&](const spec::Bert& bert) {
        if (add_special_tokens) ApplyBert(bert, groups);
        return absl::OkStatus();
      },
      [&](const spec::ByteLevel&) { return absl::OkStatus(); },
      [&](const spec::Roberta& roberta) {
        ApplyRoberta(roberta, add_special_tokens, groups);
        return absl::OkStatus();
      },
      [&](const spec::Template& step) { return ApplyTemplate(step, add_special_tokens, groups); }};
  for (const PostProcessorSpec& step : post_processors) TF_RETURN_IF_ERROR(std::visit(apply, step));

  std::vector<FrameItem> items;
  for (const Group& group : groups) items.insert(items.end(), group.begin(), group.end());
  if (std::ranges::count(items, Kind::kFirst, &FrameItem::kind) != 1 ||
      std::ranges::count(items, Kind::kSecond, &FrameItem::kind) != (pair ? 1 : 0)) {
    return InvalidArgument("the template for %s must name each text exactly once",
                           pair ? "a pair" : "one text");
  }
  return TokenFrame(std::move(items), pair);
}

const TokenFrame& TokenFrame::Bare() {
  static const auto* const kBare = new TokenFrame({{Kind::kFirst, 0}}, false);
  return *kBare;
}

}  // namespace tokenfeed
