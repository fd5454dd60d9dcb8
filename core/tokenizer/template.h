#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"

#include "core/tokenizer/spec.h"

namespace tokenfeed {

// How the tokens of a text or a pair are set among special tokens, such as [CLS] A [SEP] B [SEP].
class Template {
 public:
  // What `post_processors` amount to for one kind of input. INVALID_ARGUMENT if they cannot follow
  // one another, or leave out or repeat a text.
  static absl::StatusOr<Template> Compile(std::span<const PostProcessorSpec> post_processors,
                                          bool pair, bool add_special_tokens);

  // The first text alone, with type id 0.
  static const Template& Bare();

  // Holds kFirst once, and kSecond once if the template is for a pair.
  std::span<const TemplateItem> items() const { return items_; }

  bool is_pair() const { return is_pair_; }
  uint32_t special_count() const { return items_.size() - (is_pair_ ? 2 : 1); }

 private:
  Template(std::vector<TemplateItem> items, bool is_pair)
      : items_(std::move(items)), is_pair_(is_pair) {}

  std::vector<TemplateItem> items_;
  bool is_pair_;
};

}  // namespace tokenfeed
