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
  // For a pair or a completion. For a chat it names the prompt and for ids the labels, or is empty.
  std::string second;
  // For a chat. They may be empty.
  std::string tools;
  std::string variables;
};

struct Holdout {
  double fraction = 0;  // From 0 to 1.
  bool take = false;    // That fraction, rather than the rest.

  bool is_set() const { return fraction > 0 || take; }
};

struct Columns {
  std::vector<Column> parts = {Column()};  // One, unless they are a group.
  bool is_group = false;
  std::vector<std::string> extra_keys;
  Holdout holdout;

  bool Has(Column::Kind kind) const;
};

struct Recipe {
  const Tokenizer* tokenizer = nullptr;
  Columns columns;
  EncodeOptions options;
  std::shared_ptr<const ChatRenderer> renderer;  // Set if a column is a chat.

  // What its records are encoded with. A loss mask is kept whenever the columns can exclude a
  // token, so that asking for labels needs no other shards.
  EncodeOptions StoredOptions() const;

  // The same for two recipes only if their shards are.
  std::string Key() const;
};

}  // namespace tokenfeed
