// Cutting a template into tokens, with transformers' rules for white space: trim_blocks and
// lstrip_blocks.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tokenfeed::jinja {

struct Token {
  enum class Type : uint8_t {
    kText,  // What lies between tags.
    kOpenPrint,
    kClosePrint,
    kOpenStatement,
    kCloseStatement,
    kName,
    kString,  // With its escapes resolved.
    kInteger,
    kFloat,
    kSymbol,
    kEnd,
  };

  Type type = Type::kEnd;
  uint32_t line = 0;
  std::string text;
};

// `source` is valid UTF-8. The last token is kEnd. Throws Failure, naming the line.
std::vector<Token> Tokenize(std::string_view source);

}  // namespace tokenfeed::jinja
