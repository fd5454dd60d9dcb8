#include "server/corpus/workshop.h"

#include <atomic>
#include <functional>
#include <future>
#include <memory>
#include <utility>
#include <vector>

#include "core/base/status.h"
#include "server/runtime/machine.h"

namespace tokenfeed::corpus {
namespace {

using server::ServedTokenizer;
using enum Column::Kind;

constexpr size_t kWordCacheBytes = 32 << 20;

std::vector<std::string> UsualKeys(Column::Kind kind) {
  switch (kind) {
    case kPair:
      return {"text", "text_pair"};
    case kPromptCompletion:
      return {"prompt", "completion"};
    case kChat:
      return {"messages"};
    case kWords:
      return {"tokens"};
    case kTokenIds:
      return {"input_ids"};
    case kText:
      break;
  }
  return {"text"};
}

absl::StatusOr<Column> ColumnOf(const DataFlags& flags) {
  const std::vector<std::string> usual = UsualKeys(flags.kind);
  const std::vector<std::string>& keys = flags.keys.empty() ? usual : flags.keys;
  const size_t most = flags.kind == kText || flags.kind == kWords ? 1 : 2;
  if (keys.size() < usual.size() || keys.size() > most) {
    if (most > usual.size()) return InvalidArgument("--key is given once or twice for this --kind");
    return InvalidArgument("--key is given %s for this --kind", most == 1 ? "once" : "twice");
  }
  Column column{flags.kind, keys[0], keys.size() > 1 ? keys[1] : ""};
  if (flags.kind == kChat) {
    column.tools = "tools";
    column.variables = "chat_template_kwargs";
  }
  return column;
}

}  // namespace

Workshop::Workshop(const server::NamedTokenizer& tokenizer)
    : threads_(server::UsableCpus()),
      served_(
          tokenizer,
          std::make_shared<server::SharedEncoder>(tokenizer.tokenizer, threads_, kWordCacheBytes),
          metrics_),
      encoders_{std::bind_front(&ServedTokenizer::Encode, &served_),
                std::bind_front(&ServedTokenizer::Measure, &served_)} {}

absl::StatusOr<Recipe> Workshop::RecipeFor(const DataFlags& flags) const {
  Recipe recipe{.tokenizer = &served_.tokenizer(),
                .options = {.add_special_tokens = flags.add_special_tokens}};
  TF_ASSIGN_OR_RETURN(recipe.columns.parts[0], ColumnOf(flags));
  if (flags.kind != kChat) return recipe;
  TF_ASSIGN_OR_RETURN(ChatRenderer renderer,
                      ChatRenderer::Create(served_.chat_format(), flags.chat));
  recipe.renderer = std::make_shared<const ChatRenderer>(std::move(renderer));
  return recipe;
}

absl::Status Workshop::ForEach(size_t count, absl::FunctionRef<void(size_t)> slice) {
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t i = next++; i < count; i = next++) slice(i);
  };
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min(threads_, count))
    helpers.push_back(std::async(std::launch::async, work));
  work();
  for (std::future<void>& helper : helpers) helper.get();
  return absl::OkStatus();
}

void Workshop::Report(Progress progress) {
  const std::scoped_lock lock(mutex_);
  if (!line_) line_.emplace();
  line_->Show("tokenizing", progress.bytes_read, progress.bytes_total,
              absl::StrFormat("%.1f MB", commands::Ratio(progress.bytes_read, 1'000'000)));
}

void Warn(std::string_view warning) { commands::Complain("warning", warning); }

}  // namespace tokenfeed::corpus
