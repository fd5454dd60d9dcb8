#include "server/cli/tokenizer_loader.h"

#include <optional>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/time/clock.h"

#include "core/base/file.h"
#include "core/base/status.h"
#include "core/cache/hash64.h"
#include "core/formats/file_names.h"
#include "core/formats/main_file.h"
#include "core/formats/tokenizer_files.h"
#include "core/hub/source.h"
#include "server/runtime/log.h"
#include "server/runtime/process.h"

namespace tokenfeed::server {
namespace {

namespace fs = std::filesystem;

// While it loads, a tokenizer takes up to about this many times the size of its main file.
constexpr uint64_t kLoadBytesPerFileByte = 12;

hub::Options HubOptions() {
  hub::Options options = hub::Options::FromEnvironment();
  options.on_warning = [](std::string_view warning) { Log(Severity::kWarning, warning); };
  options.on_progress = [last = absl::InfinitePast()](const hub::Progress& progress) mutable {
    if (!progress.done && absl::Now() - last < absl::Seconds(1)) return;
    last = absl::Now();
    const std::string total = progress.done || progress.total_bytes == 0
                                  ? ""
                                  : absl::StrFormat(" of %d", progress.total_bytes);
    Log(Severity::kInfo,
        absl::StrFormat("%s %s of %s: %d%s bytes", progress.done ? "downloaded" : "downloading",
                        progress.file, progress.model, progress.bytes, total));
  };
  return options;
}

// Returns a key that is equal for files with the same names and bytes. Returns nothing if a file
// cannot be read, or cannot be read twice, like a pipe.
std::optional<std::string> ContentOf(const std::vector<fs::path>& files) {
  std::string content;
  for (const fs::path& file : files) {
    if (!IsPresent(file)) continue;
    std::error_code ignored;
    if (!fs::is_regular_file(file, ignored)) return std::nullopt;
    const absl::StatusOr<std::string> bytes = ReadFile(file, kMaxTokenizerFileBytes);
    if (!bytes.ok()) return std::nullopt;
    absl::StrAppendFormat(&content, "%s/%x/", file.filename().string(), Hash64(*bytes));
  }
  return content;
}

std::optional<std::string> TemplatesOf(const TokenizerSource& source) {
  std::string templates;
  for (const auto& [name, file] : source.chat_templates) {
    const std::optional<std::string> content = ContentOf({file});
    if (!content) return std::nullopt;
    templates += name + '\0' + *content;
  }
  return templates;
}

std::optional<std::string> ContentBehind(const fs::path& main) {
  std::error_code ignored;
  return fs::is_regular_file(main, ignored) ? ContentOf(FilesBehind(main)) : std::nullopt;
}

}  // namespace

absl::StatusOr<NamedTokenizer> TokenizerLoader::Load(const TokenizerSource& source, bool must_fit) {
  TF_ASSIGN_OR_RETURN(const fs::path path, ResolveSource(source.source, HubOptions()));
  TF_ASSIGN_OR_RETURN(const fs::path main, FindMainFile(path));
  const std::optional<std::string> content = ContentBehind(main);
  const std::optional<std::string> templates = TemplatesOf(source);
  if (!content || !templates) return LoadAnew(source, main, must_fit);

  const std::shared_ptr<Shared> shared = SharedBy(*content);
  const std::scoped_lock lock(shared->loading);
  NamedTokenizer known{source.name, shared->tokenizer.lock(), shared->formats[*templates].lock()};
  if (known.tokenizer && known.chat_format) return known;
  TF_ASSIGN_OR_RETURN(NamedTokenizer named, LoadAnew(source, main, must_fit));
  if (ContentBehind(main) != content || TemplatesOf(source) != templates)
    return named;  // The files changed during the load, so the result is not shared.
  if (known.tokenizer) named.tokenizer = known.tokenizer;
  shared->tokenizer = named.tokenizer;
  shared->formats[*templates] = named.chat_format;
  return named;
}

std::shared_ptr<TokenizerLoader::Shared> TokenizerLoader::SharedBy(const std::string& content) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(shared_, [](const auto& entry) {
    if (entry.second.use_count() > 1) return false;
    const std::scoped_lock unused(entry.second->loading);
    return entry.second->tokenizer.expired();
  });
  return shared_.try_emplace(content, std::make_shared<Shared>()).first->second;
}

absl::StatusOr<NamedTokenizer> TokenizerLoader::LoadAnew(const TokenizerSource& source,
                                                         const fs::path& main, bool must_fit) {
  std::error_code unknown;
  const uint64_t file_bytes = fs::file_size(main, unknown);
  const uint64_t needed = unknown ? 0 : file_bytes * kLoadBytesPerFileByte;
  {
    std::unique_lock lock(mutex_);
    const auto fits = [&] {
      return ResidentBytes() + reserved_bytes_ + needed <= max_memory_ / 8 * 7;
    };
    load_ended_.wait(lock, [&] { return reserved_bytes_ == 0 || fits(); });
    if (must_fit && !fits()) {
      return Error(absl::StatusCode::kResourceExhausted,
                   "loading it would take about %d bytes, for which --max-memory leaves no room",
                   needed);
    }
    reserved_bytes_ += needed;
  }
  const absl::Cleanup release = [&] {
    const std::scoped_lock lock(mutex_);
    reserved_bytes_ -= needed;
    load_ended_.notify_all();
  };
  const absl::Time start = absl::Now();
  TF_ASSIGN_OR_RETURN(NamedTokenizer named, LoadResolved(source, main));
  Log(Severity::kInfo, absl::StrFormat("loaded %s, with %d tokens, in %d ms", Quoted(source.name),
                                       named.tokenizer->info().vocab_size,
                                       absl::ToInt64Milliseconds(absl::Now() - start)));
  for (const auto& [name, file] : source.chat_templates) {
    Log(Severity::kInfo,
        absl::StrFormat("%s: the chat template %s is %s", Quoted(source.name), Quoted(name), file));
  }
  for (const std::string& warning : named.Warnings()) {
    Log(Severity::kWarning, absl::StrFormat("%s: %s", Quoted(source.name), warning));
  }
  return named;
}

}  // namespace tokenfeed::server
