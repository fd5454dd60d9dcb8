#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/properties.h"

void tokenfeed::Fuzz(std::string_view input) {
  CheckTokenizerFiles(input, {"ranks.tiktoken", "ranks.tiktoken.json"});
}
