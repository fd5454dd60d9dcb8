// Small tokenizers written out in tests, and a readable form of what they give.

#pragma once

#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/tokenizer/encoder.h"
#include "core/tokenizer/spec.h"
#include "core/tokenizer/tokenizer.h"
#include "tests/core/solo_encoder.h"
#include "tests/support/status.h"

namespace tokenfeed {

using Strings = std::vector<std::string>;

// The tokens get ids from 0.
inline Vocabulary VocabularyOf(const Strings& tokens) {
  Vocabulary vocabulary;
  for (size_t id = 0; id < tokens.size(); ++id) EXPECT_OK(vocabulary.Add(tokens[id], id));
  return vocabulary;
}

// A BPE model of `alphabet`, and of what `merges` make in the order given.
inline TokenizerSpec BpeSpec(const Strings& alphabet,
                             const std::vector<std::pair<std::string, std::string>>& merges,
                             model_spec::Bpe bpe = {}) {
  Vocabulary vocabulary = VocabularyOf(alphabet);
  for (const auto& [left, right] : merges) {
    const std::string result = left + right.substr(bpe.continuing_subword_prefix.size());
    if (!vocabulary.Find(result)) {
      EXPECT_OK(vocabulary.Add(result, vocabulary.size()));
    }
    bpe.merges.push_back({vocabulary.Find(left).value(), vocabulary.Find(right).value(),
                          vocabulary.Find(result).value(),
                          static_cast<uint32_t>(bpe.merges.size())});
  }
  return {.vocabulary = std::move(vocabulary), .model = std::move(bpe)};
}

// <0x00> to <0xFF>, after `tokens`.
inline Strings WithByteTokens(Strings tokens) {
  for (int byte = 0; byte < 256; ++byte) tokens.push_back(absl::StrFormat("<0x%02X>", byte));
  return tokens;
}

// Each token of `input` as "text@start-end", in code points.
inline absl::StatusOr<Strings> TryTokens(const Tokenizer& tokenizer, const Input& input,
                                         EncodeOptions options = {}) {
  options.tokens = options.offsets = true;
  TokenColumns columns;
  TF_RETURN_IF_ERROR(SoloEncoder(tokenizer, 0).Encode(input, options, columns).status());
  Strings tokens;
  for (size_t i = 0; i < columns.ids.size(); ++i) {
    const Span span = columns.offsets[i];
    tokens.push_back(absl::StrFormat("%s@%d-%d", columns.tokens[i], span.start, span.end));
  }
  return tokens;
}

inline Strings Tokens(const Tokenizer& tokenizer, const Input& input, EncodeOptions options = {}) {
  return Must(TryTokens(tokenizer, input, options));
}

inline std::shared_ptr<const Tokenizer> Compile(TokenizerSpec spec) {
  return Must(Tokenizer::Create(std::move(spec)));
}

}  // namespace tokenfeed
