#include "core/tokenizer/decoders/stop_finder.h"

#include <algorithm>
#include <utility>

#include "core/base/pacing.h"
#include "core/base/status.h"

namespace tokenfeed {

StopFinder::Stop::Stop(std::string spelling) : text(std::move(spelling)), borders(text.size() + 1) {
  for (size_t i = 1; i < text.size(); ++i) borders[i + 1] = Advance(borders[i], text[i]);
}

uint32_t StopFinder::Stop::Advance(uint32_t before, char byte) const {
  while (before > 0 && text[before] != byte) before = borders[before];
  return text[before] == byte ? before + 1 : 0;
}

absl::StatusOr<StopFinder> StopFinder::Create(std::vector<std::string> stops) {
  if (stops.size() > kMaxStops) {
    return InvalidArgument("stop_strings has %d strings, but may have %d", stops.size(), kMaxStops);
  }
  std::ranges::sort(stops, std::greater(), &std::string::size);
  StopFinder finder;
  for (std::string& stop : stops) {
    if (stop.empty() || stop.size() > kMaxStopBytes) {
      return InvalidArgument("a stop string has %d bytes, but must have 1 to %d", stop.size(),
                             kMaxStopBytes);
    }
    finder.stops_.emplace_back(std::move(stop));
  }
  return finder;
}

std::string StopFinder::Push(std::string_view piece) {
  std::string text = TakeHeld();
  size_t end = text.size();
  PacedAppend(text, piece);
  while (!stops_.empty() && end < text.size()) {
    CheckpointAt(end);
    const char byte = text[end++];
    for (Stop& stop : stops_) {
      stop.matched = stop.Advance(stop.matched, byte);
      if (stop.matched < stop.text.size()) continue;
      found_ = &stop - stops_.data();
      text.resize(end - stop.matched);
      return text;
    }
  }
  size_t undecided = 0;
  for (const Stop& stop : stops_) undecided = std::max<size_t>(undecided, stop.matched);
  held_ = text.substr(text.size() - undecided);
  text.resize(text.size() - undecided);
  return text;
}

std::string StopFinder::TakeHeld() { return std::exchange(held_, {}); }

std::optional<std::string_view> StopFinder::found() const {
  return found_ ? std::optional<std::string_view>(stops_[*found_].text) : std::nullopt;
}

}  // namespace tokenfeed
