// How records become tokens. service.proto says what each kind of column means.

#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/chat/renderer.h"
#include "core/tokenizer/input.h"
#include "core/tokenizer/tokenizer.h"

namespace tokenfeed {

// How a record gives one input.
struct Column {
  enum class Kind { kText, kPair, kPromptCompletion, kChat, kWords, kTokenIds };

  Kind kind = Kind::kText;
  std::string first = "text";
  // The key of a pair's second text, or of a completion. For a chat it is the key of the prompt,
  // and for ids that of the labels; for those two it may be empty.
  std::string second;
  // The keys of a chat's tools and template variables. Either may be empty.
  std::string tools;
  std::string variables;
};

// Splits a data set in two by a hash of each record's values, such as for training and validation.
struct Holdout {
  double fraction = 0;  // From 0 to 1.
  bool take = false;    // Whether to read that fraction of the records, rather than the rest.

  bool is_set() const { return fraction > 0 || take; }
};

struct Columns {
  std::vector<Column> parts = {Column()};  // One, unless they are a group.
  bool is_group = false;
  std::vector<std::string> extra_keys;
  Holdout holdout;

  bool Has(Column::Kind kind) const;
};

// Everything that decides which tokens a record gives. It does not own the tokenizer.
struct Recipe {
  const Tokenizer* tokenizer = nullptr;
  Columns columns;
  EncodeOptions options;
  std::shared_ptr<const ChatRenderer> renderer;  // Set if a column is a chat.

  // The options that records are encoded with for their shards. These ask for a loss mask whenever
  // the columns can exclude a token from loss, so that the same shards serve requests with and
  // without labels.
  EncodeOptions StoredOptions() const;

  // Two recipes have the same key only if they make the same shards.
  std::string Key() const;
};

}  // namespace tokenfeed
