#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/properties.h"

void tokenfeed::Fuzz(std::string_view input) {
  CheckTokenizerFiles(input, {"tokenizer.model", "tokenizer_config.json", "added_tokens.json"});
}
