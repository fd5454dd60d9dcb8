// What a tokenizer's files are called in a model's folder.

#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace tokenfeed {

// No file of a tokenizer is larger: fifteen times the largest one published.
inline constexpr size_t kMaxTokenizerFileBytes = size_t{512} << 20;

// What Windows may put before a text file's content.
inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

namespace file_name {

inline constexpr std::string_view kTokenizerJson = "tokenizer.json";
inline constexpr std::string_view kVocabJson = "vocab.json";
inline constexpr std::string_view kTargetVocabJson = "target_vocab.json";
inline constexpr std::string_view kMerges = "merges.txt";
inline constexpr std::string_view kVocabTxt = "vocab.txt";
inline constexpr std::string_view kSentencePiece = "tokenizer.model";

inline constexpr std::string_view kTokenizerConfig = "tokenizer_config.json";
inline constexpr std::string_view kSpecialTokensMap = "special_tokens_map.json";
inline constexpr std::string_view kModelConfig = "config.json";
inline constexpr std::string_view kAddedTokens = "added_tokens.json";

inline constexpr std::string_view kChatTemplate = "chat_template.jinja";
inline constexpr std::string_view kChatTemplatesFolder = "additional_chat_templates";
inline constexpr std::string_view kChatTemplateEnding = ".jinja";

// The files that hold a vocabulary. Of several in one folder, the first counts.
inline constexpr auto kVocabularies = std::to_array<std::string_view>(
    {kTokenizerJson, kSentencePiece, "spiece.model", "sentencepiece.bpe.model",
     "sentencepiece.model", "spm.model", kVocabJson, kVocabTxt, "tekken.json", "source.spm"});

// The files that give tokens their roles, whatever the format.
inline constexpr std::array kConfigurations = {kTokenizerConfig, kSpecialTokensMap, kModelConfig};

}  // namespace file_name
}  // namespace tokenfeed
