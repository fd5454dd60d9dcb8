#include "server/cli/roster.h"

#include <algorithm>
#include <atomic>
#include <set>
#include <thread>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"

#include "core/base/file.h"
#include "core/base/status.h"
#include "core/formats/file_names.h"
#include "server/runtime/guarded.h"
#include "server/runtime/log.h"

namespace tokenfeed::server {
namespace {

constexpr absl::Duration kRest = absl::Milliseconds(400);
constexpr absl::Duration kRestWhenEmpty = absl::Seconds(5);
constexpr absl::Duration kRetryPeriod = absl::Seconds(30);

absl::StatusOr<std::string> ReadListing(const std::filesystem::path& file) {
  constexpr size_t kMostBytes = 1 << 20;  // The limit of a Kubernetes ConfigMap.
  absl::StatusOr<std::string> content = ReadFile(file, kMostBytes);
  TF_RETURN_IF_ERROR(WithContext("--tokenizers-file", content.status()));
  if (content->find('\0') != std::string::npos) {
    return InvalidArgument("--tokenizers-file: %s is not text in UTF-8", file.string());
  }
  if (content->starts_with(kByteOrderMark)) content->erase(0, kByteOrderMark.size());
  return absl::StrReplaceAll(*content, {{"\r\n", "\n"}, {"\r", "\n"}});
}

absl::StatusOr<TokenizerSource> ReadListed(absl::string_view line) {
  const std::string flag(line);
  const auto sources = ParseSources({&flag, 1});
  if (!sources.ok()) return InvalidArgument("it must be [NAME=]SOURCE, with a name in UTF-8");
  TokenizerSource source = sources->front();
  absl::StripAsciiWhitespace(&source.name);
  absl::StripAsciiWhitespace(&source.source);
  const bool is_odd = source.name.find_first_of(" \t\"'") != std::string::npos ||
                      absl::StrContains(source.name, "\u00A0");
  if (is_odd && source.name != source.source)
    return InvalidArgument("the name %s has a space or a quote", Quoted(source.name));
  return source;
}

}  // namespace

absl::Status Roster::Load(Catalog& catalog) {
  applied_ = last_read_ = options_.file.empty() ? std::string() : ReadListing(options_.file);
  TF_RETURN_IF_ERROR(applied_.status());
  TF_RETURN_IF_ERROR(Apply(catalog, *applied_, /*afresh=*/false));
  is_serving_ = true;
  return absl::OkStatus();
}

void Roster::Follow(Catalog& catalog, bool afresh) {
  const absl::StatusOr<std::string> content = ReadListing(options_.file);
  // A file that is being written may be empty or cut short.
  const absl::Time now = absl::Now();
  if (std::exchange(last_read_, content) != content) changed_ = now;
  const bool is_at_rest = now - changed_ >= (content.value_or("").empty() ? kRestWhenEmpty : kRest);
  if (!afresh && !(is_at_rest && (content != applied_ || now >= next_try_))) return;
  applied_ = content;
  const absl::Status status =
      content.ok() ? Guarded([&] { return Apply(catalog, *content, afresh); }) : content.status();
  if (!status.ok())
    Report(catalog, {"the tokenizers stay as they are: " + std::string(status.message())});
}

absl::Status Roster::Apply(Catalog& catalog, const std::string& content, bool afresh) {
  std::vector<TokenizerSource> sources = options_.fixed;
  std::map<std::string, size_t> lines;  // Each name's line in the file, or 0 for a fixed source.
  std::vector<std::string> faults;
  const auto blame = [&](size_t line, const absl::Status& status) {
    faults.push_back(absl::StrFormat("%s:%d: %s", options_.file.string(), line, status.message()));
  };
  for (const TokenizerSource& source : sources) lines[source.name] = 0;
  size_t number = 0;
  for (absl::string_view line : absl::StrSplit(content, '\n')) {
    ++number;
    line = absl::StripAsciiWhitespace(line);
    if (line.empty() || line.front() == '#') continue;
    absl::StatusOr<TokenizerSource> source = ReadListed(line);
    if (source.ok() && !lines.emplace(source->name, number).second) {
      source = InvalidArgument("another tokenizer is named %s", Quoted(source->name));
    }
    source.ok() ? sources.push_back(*std::move(source)) : blame(number, source.status());
  }
  TF_RETURN_IF_ERROR(AssignChatTemplates(options_.chat_templates, sources));

  std::vector<std::string> names;
  names.reserve(sources.size());
  for (const TokenizerSource& source : sources) names.push_back(source.name);
  catalog.List(names);
  std::erase_if(loaded_, [&](const auto& entry) { return !lines.contains(entry.first); });
  std::erase_if(sources, [&](const TokenizerSource& source) {
    const auto known = loaded_.find(source.name);
    return known != loaded_.end() &&
           (lines[source.name] == 0 || (!afresh && known->second == source));
  });
  const std::vector<absl::Status> statuses = LoadAll(catalog, sources);
  for (size_t i = 0; i < sources.size(); ++i) {
    const std::string& name = sources[i].name;
    if (statuses[i].ok()) {
      loaded_[name] = sources[i];
    } else if (lines[name] == 0) {
      return statuses[i];
    } else {
      loaded_.erase(name);
      blame(lines[name], WithContext(Quoted(name), statuses[i]));
    }
  }
  if (names.empty()) faults.emplace_back("--tokenizers-file lists no tokenizer");
  if (is_serving_)
    Log(Severity::kInfo, absl::StrFormat("--tokenizers-file was read: %d names are served",
                                         Catalog::View(catalog).All().size()));
  Report(catalog, std::move(faults));
  return absl::OkStatus();
}

std::vector<absl::Status> Roster::LoadAll(Catalog& catalog,
                                          const std::vector<TokenizerSource>& sources) {
  // Names of one source are loaded together, and so ask the Hub only once.
  std::map<std::pair<std::string, std::map<std::string, std::string>>, size_t> group_of;
  std::vector<std::vector<size_t>> groups;
  for (size_t i = 0; i < sources.size(); ++i) {
    const auto [entry, is_new] =
        group_of.try_emplace({sources[i].source, sources[i].chat_templates}, groups.size());
    (is_new ? groups.emplace_back() : groups[entry->second]).push_back(i);
  }
  std::vector<absl::Status> statuses(sources.size());
  const auto growth = catalog.BeginGrowing();
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t group = next++; group < groups.size(); group = next++) {
      const auto named = Guarded(
          [&] { return loader_.Load(sources[groups[group][0]], /*must_fit=*/is_serving_); });
      for (const size_t i : groups[group]) {
        statuses[i] = Guarded([&] {
          if (named.ok()) catalog.Put({sources[i].name, named->tokenizer, named->chat_format});
          return named.status();
        });
        if (!statuses[i].ok()) catalog.Fail(sources[i].name);
      }
    }
  };
  {
    std::vector<std::jthread> helpers;
    while (helpers.size() + 1 < std::min(groups.size(), options_.threads))
      helpers.emplace_back(work);
    work();
  }
  return statuses;
}

void Roster::Report(Catalog& catalog, std::vector<std::string> faults) {
  const std::set<std::string> known(faults_.begin(), faults_.end());
  for (const std::string& fault : faults) {
    if (!known.contains(fault)) Log(Severity::kError, fault);
  }
  catalog.CountFailures(faults.size());
  next_try_ = faults.empty() ? absl::InfiniteFuture() : absl::Now() + kRetryPeriod;
  faults_ = std::move(faults);
}

}  // namespace tokenfeed::server
