#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/properties.h"

void tokenfeed::Fuzz(std::string_view input) {
  CheckTokenizerFiles(
      input, {"tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "config.json"});
}
