#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/properties.h"

void tokenfeed::Fuzz(std::string_view input) {
  CheckTokenizerFiles(input, {"vocab.txt", "vocab.json", "merges.txt", "tokenizer_config.json",
                              "special_tokens_map.json", "added_tokens.json"});
}
