#include "core/chat/markers.h"

#include <algorithm>
#include <vector>

#include "core/base/status.h"
#include "core/chat/jinja/strings.h"
#include "core/tokenizer/pipeline.h"

namespace tokenfeed::chat {
namespace {

// The first that ends after `position`.
const Piece* FirstPast(std::span<const Piece> markers, size_t position) {
  return std::to_address(std::ranges::partition_point(
      markers, [&](const Piece& marker) { return marker.span.end <= position; }));
}

}  // namespace

const Piece* Markers::Holding(size_t position) const {
  const Piece* const marker = FirstPast(found_, position);
  return marker != found_.end() && marker->span.start <= position ? marker : nullptr;
}

const Piece* Markers::EndOfSequenceIn(Span range) const {
  for (const Piece* marker = FirstPast(found_, range.start);
       marker != found_.end() && marker->span.end <= range.end; ++marker) {
    if (marker->id == eos_id_) return marker;
  }
  return nullptr;
}

absl::StatusOr<MarkerFinder> MarkerFinder::Create(const Tokenizer& tokenizer) {
  std::vector<AddedToken> markers;
  for (const AddedToken& token : tokenizer.pipeline().lexicon.added()) {
    if (token.matched && !jinja::StripStart(token.content).empty()) {
      markers.push_back({.content = token.content, .id = token.id});
    }
  }
  TF_ASSIGN_OR_RETURN(AddedTokenMatcher matcher, AddedTokenMatcher::Create(std::move(markers)));
  return MarkerFinder(std::move(matcher), tokenizer.info().eos_id);
}

Markers MarkerFinder::Find(std::string_view text) const {
  Buffer<uint64_t> scratch;
  Buffer<Piece> found;
  matcher_.Find(text, /*skip_special=*/false, [](Span /*span*/) { return false; }, scratch, found);
  return {std::move(found), eos_id_};
}

}  // namespace tokenfeed::chat
