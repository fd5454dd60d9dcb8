#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/work_context.h"
#include "core/chat/jinja/failure.h"
#include "core/chat/jinja/lexer.h"

namespace tokenfeed::jinja {

// The parsers' place in a template. Its methods throw Failure, naming the line.
class TokenStream {
 public:
  // How deep statements and expressions may lie in one another.
  static constexpr uint32_t kMaxDepth = 250;

  // Counts one level of depth for as long as it lives.
  class Nested {
   public:
    explicit Nested(TokenStream& stream) : stream_(stream) { stream.CheckDepth(++stream.depth_); }
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;
    ~Nested() { --stream_.depth_; }

   private:
    TokenStream& stream_;
  };

  // The texts that Take returns are kept in `strings`.
  TokenStream(std::vector<Token> tokens, std::deque<std::string>& strings)
      : tokens_(std::move(tokens)), strings_(strings) {}

  const Token& Peek(size_t ahead = 0) const {
    return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
  }
  uint32_t line() const { return Peek().line; }

  bool At(Token::Type type) const { return Peek().type == type; }
  // Whether a token is this name or symbol.
  bool At(std::string_view word, size_t ahead = 0) const {
    const Token& token = Peek(ahead);
    return (token.type == Token::Type::kName || token.type == Token::Type::kSymbol) &&
           token.text == word;
  }

  template <typename Wanted>
  bool Skip(const Wanted& wanted) {
    Checkpoint();
    const bool found = At(wanted);
    if (found) ++next_;
    return found;
  }

  void Expect(std::string_view word) {
    if (!Skip(word)) FailExpecting(Quoted(word));
  }

  // `description` names the token for an error.
  std::string_view Take(Token::Type type, std::string_view description) {
    if (!Skip(type)) FailExpecting(description);
    return Keep(std::move(tokens_[next_ - 1].text));
  }
  std::string_view TakeName() { return Take(Token::Type::kName, "a name"); }

  std::string_view Keep(std::string text) { return strings_.emplace_back(std::move(text)); }

  void CheckDepth(uint32_t depth) const {
    if (depth > kMaxDepth) FailAt(line(), SafeFormat("it is nested more than %d deep", kMaxDepth));
  }

  [[noreturn]] void FailExpecting(std::string_view expected) const {
    const std::string found = At(Token::Type::kEnd) ? "the template's end" : Quoted(Peek().text);
    FailAt(line(), SafeFormat("expected %s, found %s", expected, found));
  }

 private:
  std::vector<Token> tokens_;
  std::deque<std::string>& strings_;
  size_t next_ = 0;
  uint32_t depth_ = 0;
};

}  // namespace tokenfeed::jinja
