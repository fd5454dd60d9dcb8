#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

#include "core/formats/family.h"
#include "core/formats/tokenizer_files.h"
#include "core/tokenizer/spec.h"

namespace tokenfeed {

// The tokens that every tokenizer may name, in the order in which transformers adds them.
inline constexpr std::array kTokenKeys = {"bos_token", "eos_token", "unk_token", "sep_token",
                                          "pad_token", "cls_token", "mask_token"};

// What tokenizer_config.json, special_tokens_map.json, added_tokens.json and config.json say of a
// tokenizer. A field is named as its key, and is unset or empty if no file has it.
struct Settings {
  static absl::StatusOr<Settings> Read(TokenizerFiles& files);

  // The spelling that any file gives for a key such as "cls_token", or else `customary`.
  std::string Token(const std::string& key, std::string_view customary = "") const;

  // The special token that transformers has for such a key: the one in `named_tokens`, or else
  // that of `defaults`, which may be null. Its content is empty if there is none.
  AddedToken NamedToken(const std::string& key, const Family* defaults) const;

  // The tokenizer_class, or else the model_type, and its family if that is known.
  std::string class_name;
  const Family* family = nullptr;
  std::string model_type;

  std::optional<bool> add_bos_token;
  std::optional<bool> add_eos_token;
  std::optional<bool> add_prefix_space;
  std::optional<bool> do_basic_tokenize;
  std::optional<bool> do_lower_case;
  std::optional<bool> keep_accents;
  std::optional<bool> legacy;
  std::optional<bool> legacy_behaviour;
  std::optional<bool> predict_timestamps;
  std::optional<bool> split_by_punct;
  std::optional<bool> split_special_tokens;
  std::optional<bool> strip_accents;
  std::optional<bool> tokenize_chinese_chars;
  std::optional<uint32_t> extra_ids;
  std::optional<uint32_t> offset;
  std::optional<std::string> language;
  std::optional<std::string> padding_side;
  std::optional<std::string> src_lang;
  std::optional<std::string> task;
  std::optional<std::string> truncation_side;
  std::optional<std::string> word_delimiter_token;
  std::optional<std::string> word_tokenizer_type;

  // Whether tokenizer_config.json has added_tokens_decoder. If so, transformers ignores
  // special_tokens_map.json. If not, that file wins.
  bool has_added_tokens_decoder = false;
  // Whether special_tokens_map.json won with another spelling than tokenizer_config.json has, or an
  // empty added_tokens_decoder won over added_tokens.json.
  bool has_overridden_token = false;

  // The special tokens that transformers heeds. A named one that is null has no content.
  std::map<std::string, AddedToken> named_tokens;
  std::vector<AddedToken> extra_tokens;
  // The named tokens that have no flags, because they are given as plain strings.
  std::vector<std::string> keys_without_flags;

  // Tokens from both tokenizer_config.json and special_tokens_map.json, even if transformers
  // ignores one of the files. `spellings` has the named ones by key, and `special_tokens` has those
  // and the listed ones.
  std::map<std::string, std::string> spellings;
  std::vector<std::string> special_tokens;

  std::vector<AddedToken> added_tokens;  // Each has its id, and they are sorted by it.
};

}  // namespace tokenfeed
