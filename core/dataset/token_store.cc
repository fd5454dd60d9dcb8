#include "core/dataset/token_store.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/base/pacing.h"
#include "core/base/status.h"

namespace tokenfeed {
namespace {

constexpr uint32_t kNarrowIdsAtOnce = 8192;

bool HasNarrowIds(const Recipe& recipe) { return recipe.tokenizer->info().id_limit <= 1 << 16; }
bool HasPrompts(const Recipe& recipe) {
  return recipe.columns.kind == Columns::Kind::kPromptCompletion;
}

// Calls `visit` with each column that is stored after the ids.
template <typename Visit>
void ForEachExtraColumn(const Recipe& recipe, Visit visit) {
  if (recipe.options.offsets) {
    visit(&TokenColumns::offsets);
    visit(&TokenColumns::opening_offsets);
  }
  if (recipe.options.word_ids) visit(&TokenColumns::word_ids);
  if (HasPrompts(recipe)) visit(&TokenColumns::loss_mask);
}

template <typename T>
const Buffer<T>& Filled(const TokenColumns& columns, Buffer<T> TokenColumns::* column) {
  if constexpr (std::is_same_v<T, Span>) {
    if ((columns.*column).empty()) return columns.offsets;
  }
  return columns.*column;
}

}  // namespace

EncodeOptions TokenStore::OptionsFor(const Recipe& recipe) {
  EncodeOptions options = recipe.options;
  options.loss_mask = HasPrompts(recipe);
  return options;
}

void TokenStore::Serialize(const EncodedInput& input, const Recipe& recipe,
                           Buffer<std::byte>& out) {
  // A pair's second text follows its first.
  const size_t count = input.first.size() + input.second.size();
  const auto tokens = [&](auto column) {
    return std::span(Filled(*input.columns, column)).subspan(input.first.start, count);
  };
  const std::span<const TokenId> ids = tokens(&TokenColumns::ids);
  if (HasNarrowIds(recipe)) {
    std::byte* narrow = out.Extend(count * sizeof(uint16_t));
    ForEachPart(count, [=](size_t first, size_t end) {
      for (size_t i = first; i < end; ++i) {
        const auto id = static_cast<uint16_t>(ids[i]);
        std::memcpy(narrow + i * sizeof(id), &id, sizeof(id));
      }
    });
  } else {
    PacedAppend(out, std::as_bytes(ids));
  }
  ForEachExtraColumn(recipe, [&](auto column) { PacedAppend(out, std::as_bytes(tokens(column))); });
}

TokenStore::TokenStore(CacheFile file, Recipe recipe, std::vector<DataFile> files)
    : file_(std::move(file)),
      header_(file_.header<Header>()),
      recipe_(std::move(recipe)),
      files_(std::move(files)) {}

absl::StatusOr<std::string> TokenStore::PlaceOf(uint64_t index) const {
  size_t file = 0;
  for (size_t last = files_.size() - 1; file < last;) {
    const size_t middle = (file + last) / 2;
    TF_ASSIGN_OR_RETURN(const uint64_t end, file_.At(header_.file_ends, middle));
    if (index < end) {
      last = middle;
    } else {
      file = middle + 1;
    }
  }
  TF_ASSIGN_OR_RETURN(const StoredRecord record, At(index));
  return SafeFormat("%s:%d", files_[file].path, record.line);
}

absl::StatusOr<std::string> TokenStore::ReasonOf(const StoredRecord& bad) const {
  std::string reason(bad.first, '\0');
  TF_RETURN_IF_ERROR(file_.Read(bad.position, std::as_writable_bytes(std::span(reason))));
  return reason;
}

EncodedInput TokenStore::Outline(const StoredRecord& record) const {
  const bool pair = recipe_.columns.kind == Columns::Kind::kPair;
  return {.first = {0, record.first},
          .second = {record.first, record.first + record.second},
          .form = &recipe_.tokenizer->TemplateFor(pair, recipe_.options.add_special_tokens),
          .first_part_excluded = HasPrompts(recipe_),
          .any_part_excluded = HasPrompts(recipe_)};
}

absl::Status TokenStore::Load(const StoredRecord& record,
                              const std::shared_ptr<TokenColumns>& columns,
                              Excerpt& excerpt) const {
  absl::Status status;
  Relocate(excerpt, columns, [&](const TokenRun& run) {
    const auto start = static_cast<uint32_t>(columns->ids.size());
    status.Update(LoadRun(record, run.tokens, *columns));
    return Span{start, start + run.tokens.size()};
  });
  return status;
}

absl::Status TokenStore::LoadRun(const StoredRecord& record, Span tokens,
                                 TokenColumns& columns) const {
  const uint64_t count = uint64_t{record.first} + record.second;
  uint64_t position = record.position;
  absl::Status status;
  const auto load = [&]<typename T>(Buffer<T> TokenColumns::* column) {
    status.Update(file_.Append({position, count}, tokens.start, tokens.size(), columns.*column));
    position += count * sizeof(T);
  };
  if (HasNarrowIds(recipe_)) {
    std::array<uint16_t, kNarrowIdsAtOnce> buffer;
    for (uint32_t next = tokens.start; next < tokens.end; next += kNarrowIdsAtOnce) {
      const auto ids = std::span(buffer).first(std::min(kNarrowIdsAtOnce, tokens.end - next));
      TF_RETURN_IF_ERROR(
          file_.Read(position + next * sizeof(uint16_t), std::as_writable_bytes(ids)));
      std::ranges::copy(ids, columns.ids.Extend(ids.size()));
    }
    position += count * sizeof(uint16_t);
  } else {
    load(&TokenColumns::ids);
  }
  ForEachExtraColumn(recipe_, load);
  return status;
}

}  // namespace tokenfeed
