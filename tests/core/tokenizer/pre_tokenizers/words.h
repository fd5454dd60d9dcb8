#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/tokenizer/pre_tokenizers/splitter.h"
#include "tests/support/status.h"

namespace tokenfeed {

// The words that `split` appends to a list, with a base that it must add, joined by "|".
template <typename Split>
std::string ShowWords(std::string_view text, Split split) {
  constexpr uint32_t kBase = 5;
  WordList words;
  split(kBase, words);
  EXPECT_EQ(words.starts.size(), words.ends.size());
  std::string shown;
  for (size_t i = 0; i < words.size(); ++i) {
    if (i > 0) shown += '|';
    shown += text.substr(words[i].start - kBase, words[i].size());
  }
  return shown;
}

inline std::string WordsOf(const Splitter& splitter, std::string_view text) {
  SplitScratch scratch;
  return ShowWords(text, [&](uint32_t base, WordList& words) {
    EXPECT_OK(splitter.Split(text, base, scratch, words));
  });
}

template <typename SplitterWithTwin>
std::string ScalarWordsOf(const SplitterWithTwin& splitter, std::string_view text) {
  return ShowWords(
      text, [&](uint32_t base, WordList& words) { splitter.SplitScalar(text, base, words); });
}

}  // namespace tokenfeed
