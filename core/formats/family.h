// The rules that the tokenizer classes of the transformers library have in their code, and that a
// model's files therefore do not state.

#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "core/formats/format.h"

namespace tokenfeed {

// How a family normalizes and splits text. Each scheme belongs to one format.
enum class Scheme {
  // vocab.txt
  kWordPiece,
  kResidues,  // Every token is matched whole, and white space parts the rest.
  // vocab.json
  kByteLevel,   // GPT-2's pattern.
  kQwen,        // A pattern that parts every digit.
  kClip,        // Lower-cased words of bytes, each ending in </w>.
  kWordEnds,    // BERT's words, each ending in </w>.
  kCharacters,  // One token for each character, with no merges.
  // SentencePiece
  kLlama,      // Spaces are kept, and one goes before the text.
  kGemma,      // Spaces are kept.
  kWords,      // Each word between white space is split by itself.
  kAlbert,     // As kWords, after quotes, accents and case are folded.
  kCollapsed,  // A run of spaces counts as one.
  kDeberta,    // As kCollapsed, with options for case and punctuation.
  kMarian,     // The library's own pieces, with the ids of a vocab.json.
};

// Tokenizer classes that encode alike. A list is one string, with spaces between its items.
struct Family {
  // The first class, which fingerprints hold and which must therefore never change.
  std::string_view name() const { return classes.substr(0, classes.find(' ')); }
  Format format() const;

  std::string_view classes;  // Without the ending "Tokenizer" or "TokenizerFast".
  std::string_view model_types;
  Scheme scheme = Scheme::kWordPiece;
  bool composes = false;  // Whether a byte-level scheme starts with NFC.

  // The special tokens unless the settings name others, as in "bos_token=<s> eos_token=</s>".
  std::string_view named_tokens;
  std::string_view extra_tokens;  // Special too, unless the settings list others.
  bool mask_strips_left = false;

  // The frames for a text and a pair, as in "cls_token A sep_token B:1 sep_token:1". An item is
  // a text, a named token, "src_lang" or a token's spelling, with any type id after a colon.
  // Without frames, add_bos_token and add_eos_token decide.
  std::string_view single;
  std::string_view pair;
  bool trims_offsets = false;
  bool has_task_tokens = false;  // The language and the task follow the first item, as in Whisper.

  // The values of settings that no file gives.
  bool add_bos_token = false;
  bool add_prefix_space = false;
  bool do_lower_case = false;
  std::string_view src_lang;
  size_t extra_ids = 0;  // Of T5's sentinels. A family with none ignores the setting.

  // How a SentencePiece vocabulary is renumbered. Its first `dropped_pieces` are replaced by
  // `first_pieces`, and then by `fillers` tokens named <unk_2>, <unk_3> and so on. `languages` and
  // `last_pieces` come after the model's own pieces, and are special tokens.
  size_t dropped_pieces = 0;
  std::string_view first_pieces;
  size_t fillers = 0;
  std::string_view languages;
  std::string_view last_pieces;
};

// The family of a class such as "T5TokenizerFast", or of a model_type such as "t5". Null if it is
// unknown. Families live for ever.
const Family* FamilyOfClass(std::string_view tokenizer_class);
const Family* FamilyOfModelType(std::string_view model_type);

// Whether transformers 5 reads the tokenizer.json of this type of model as it is, whatever class
// the files name.
bool IgnoresClass(std::string_view model_type);

// Whether a class such as "LlamaTokenizerFast" pads on the left unless its files name a side.
bool PadsLeft(std::string_view tokenizer_class);

// The items of one of a family's lists.
std::vector<std::string> ItemsOf(std::string_view list);

}  // namespace tokenfeed
