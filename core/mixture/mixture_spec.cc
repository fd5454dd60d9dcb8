#include "core/mixture/mixture_spec.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <string_view>

#include "core/base/status.h"

namespace tokenfeed {
namespace {

absl::Status CheckSource(const SourceSpec& source, const SourceSpec& first) {
  if (!std::isfinite(source.weight) || source.weight < 0)
    return InvalidArgument("weight is %g, but must be 0 or more", source.weight);
  if (source.files.empty()) return InvalidArgument("it names no files");
  const Columns& own = source.recipe.columns;
  const Columns& others = first.recipe.columns;
  if (own.is_group == others.is_group && own.parts.size() == others.parts.size())
    return absl::OkStatus();
  return InvalidArgument(
      "its rows cannot share a batch with those of %s: either all sources are groups of as many "
      "columns, or none is",
      Quoted(first.name));
}

}  // namespace

absl::Status MixtureSpec::Check(uint32_t world_size) const {
  if (sources.empty() || sources.size() > kMaxSources) {
    return InvalidArgument("a mixture has 1 to %d sources, not %d", kMaxSources, sources.size());
  }
  std::set<std::string_view> names;
  for (const SourceSpec& source : sources) {
    if (source.name.empty() || source.name.size() > kMaxNameBytes)
      return InvalidArgument("each source needs a name of 1 to %d bytes", kMaxNameBytes);
    if (!names.insert(source.name).second)
      return InvalidArgument("two sources have the name %s", Quoted(source.name));
    TF_RETURN_IF_ERROR(
        WithContext("source " + Quoted(source.name), CheckSource(source, sources[0])));
  }
  if (std::ranges::max(sources, {}, &SourceSpec::weight).weight == 0)
    return InvalidArgument("every source has the weight 0");
  if (batching.max_batch_tokens > 0)
    return InvalidArgument(
        "max_batch_tokens is not for a mixture, whose rows must not depend on the batches");
  if (batching.group_by_length)
    return InvalidArgument(
        "group_by_length is not for a mixture, whose rows must not depend on the batches");
  if (uint64_t{batching.batch_size} * world_size > kMaxStepRows) {
    return InvalidArgument("batch_size times world_size is %d, and the limit is %d",
                           uint64_t{batching.batch_size} * world_size, kMaxStepRows);
  }
  return absl::OkStatus();
}

bool MixtureSpec::has_extras() const {
  return std::ranges::any_of(
      sources, [](const SourceSpec& source) { return !source.recipe.columns.extra_keys.empty(); });
}

}  // namespace tokenfeed
