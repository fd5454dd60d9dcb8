#include "core/text/unicode_classes.h"

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"

#include "core/text/tables/pattern_classes.h"

namespace tokenfeed::unicode {

size_t ClassCount() { return tables::kClasses.size(); }

std::optional<size_t> FindClass(std::string_view name) {
  std::string key;
  for (const char c : name) {
    if (c != ' ' && c != '-' && c != '_') key.push_back(absl::ascii_tolower(c));
  }
  const auto* found = std::ranges::lower_bound(tables::kClasses, key, {}, &NamedClass::name);
  if (found == tables::kClasses.end() || found->name != key) return std::nullopt;
  return found - tables::kClasses.begin();
}

std::vector<CodeRange> ClassRanges(size_t number) {
  const NamedClass& named = tables::kClasses[number];
  const auto runs = std::span(tables::kClassRuns).subspan(named.first_run, named.run_count);
  std::vector<CodeRange> ranges;
  char32_t end = 0;
  for (size_t i = 0; i < runs.size(); i += 2) {
    const char32_t first = end + runs[i];
    end = first + runs[i + 1];
    ranges.push_back({first, end - 1});
  }
  return ranges;
}

std::vector<CodeRange> ClassRanges(std::string_view name) {
  return ClassRanges(FindClass(name).value());
}

}  // namespace tokenfeed::unicode
