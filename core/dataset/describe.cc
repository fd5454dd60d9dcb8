#include "core/dataset/describe.h"

#include <bit>
#include <variant>

namespace tokenfeed {
namespace {

void Describe(std::string_view name, Side side, Description& out) {
  out.Add(name, side == Side::kLeft ? "left" : "right");
}

void Describe(const CollationOptions& options, Description& out) {
  using enum Padding;
  using enum TruncationStrategy;
  const TruncationOptions& truncation = options.truncation;
  out.Add("padding", options.padding, {{kNone, "none"}, {kLongest, "longest"}, {kFixed, "fixed"}});
  Describe("padding_side", options.padding_side, out);
  out.Add("pad_to_multiple_of", options.pad_to_multiple_of);
  out.Add("pad_id", options.pad_id);
  out.Add("max_length", truncation.max_length);
  Describe("truncation_side", truncation.side, out);
  out.Add(
      "truncation_strategy", truncation.strategy,
      {{kLongestFirst, "longest_first"}, {kOnlyFirst, "only_first"}, {kOnlySecond, "only_second"}});
  out.Add("return_overflowing", truncation.return_overflowing ? 1 : 0);
  out.Add("stride", truncation.stride);
  out.Add("appended_eos_id", options.appended_eos_id);
  out.AddIfSet("first_position", options.first_position);
}

void Describe(const PackingOptions& options, Description& out) {
  using enum PackingStrategy;
  using enum OverlongPolicy;
  out.Add("packing", options.strategy,
          {{kDensest, "densest"},
           {kBestFit, "best_fit"},
           {kFirstFit, "first_fit"},
           {kSimilarLength, "similar_length"},
           {kRandom, "random"},
           {kSequential, "sequential"},
           {kConcatenate, "concatenate"}});
  out.Add("max_length", options.max_length);
  out.Add("overlong", options.overlong,
          {{kSplitUnlessSpoilt, "split_unless_spoilt"},
           {kSplit, "split"},
           {kTruncate, "truncate"},
           {kSkip, "skip"},
           {kReject, "reject"}});
  out.Add("pad_id", options.pad_id);
  out.Add("separator_id", options.separator_id);
  out.Add("appended_eos_id", options.appended_eos_id);
  out.Add("max_sequences_per_pack", options.max_sequences_per_pack);
  out.Add("min_sequence_length", options.min_sequence_length);
  out.Add("packing_seed", options.seed);
  out.Add("first_position", options.first_position);
}

void Describe(const Column& column, Description& out) {
  using enum Column::Kind;
  out.Add("columns", column.kind,
          {{kText, "text"},
           {kPair, "pair"},
           {kPromptCompletion, "prompt_completion"},
           {kChat, "chat"},
           {kWords, "words"},
           {kTokenIds, "token_ids"}});
  out.Add("first_key", column.first);
  out.Add("second_key", column.second);
  if (column.kind != kChat) return;
  out.Add("tools_key", column.tools);
  out.Add("variables_key", column.variables);
}

void Describe(const ChatRenderer& renderer, Description& out) {
  using enum ChatEnding;
  using enum ChatLoss;
  const ChatOptions& options = renderer.options();
  if (options.template_source) out.Add("template_source", *options.template_source);
  for (const auto& [name, entry] : renderer.format().templates()) {
    if (options.template_source || options.template_name.value_or(name) != name) continue;
    out.Add("template_name", name);
    out.Add("template", entry.digest);
  }
  for (const auto& [name, token] : renderer.format().special_tokens()) out.Add(name, token);
  out.Add("ending", options.ending,
          {{kAsLastMessage, "last_message"},
           {kGenerationPrompt, "generation_prompt"},
           {kContinueFinalMessage, "continue"}});
  out.Add("loss", options.loss,
          {{kAssistant, "assistant"}, {kLastExchange, "last_exchange"}, {kAll, "all"}});
  out.Add("dialect", options.dialect,
          {{ChatDialect::kTransformers, "transformers"}, {ChatDialect::kOpenAi, "openai"}});
  for (const std::string& role : options.untrusted_roles) out.Add("untrusted_role", role);
  out.Add("max_tokens", options.max_tokens);
  if (options.now) out.Add("now", static_cast<uint64_t>(*options.now));
  out.Add("variables", options.variables);
}

}  // namespace

void Describe(const Columns& columns, Description& out) {
  for (const Column& column : columns.parts) Describe(column, out);
  out.AddIfSet("group", columns.is_group ? 1 : 0);
  for (const std::string& key : columns.extra_keys) out.Add("extra_key", key);
  out.AddIfSet("holdout_fraction", std::bit_cast<uint64_t>(columns.holdout.fraction));
  out.AddIfSet("holdout_take", columns.holdout.take ? 1 : 0);
}

void DescribeOptions(const Recipe& recipe, Description& out) {
  out.Add("add_special_tokens", recipe.options.add_special_tokens ? 1 : 0);
  out.Add("split_special_tokens", recipe.options.split_special_tokens ? 1 : 0);
  if (recipe.renderer) Describe(*recipe.renderer, out);
}

void Describe(const Recipe& recipe, Description& out) {
  using enum OffsetUnit;
  out.Add("tokenizer", recipe.tokenizer->info().fingerprint);
  Describe(recipe.columns, out);
  DescribeOptions(recipe, out);
  out.Add("offset_unit", recipe.options.offset_unit,
          {{kCodePoints, "code_points"}, {kUtf8Bytes, "utf8"}, {kUtf16Units, "utf16"}});
}

void Describe(const Layout& layout, Description& out) {
  std::visit([&](const auto& options) { Describe(options, out); }, layout.options());
}

}  // namespace tokenfeed
