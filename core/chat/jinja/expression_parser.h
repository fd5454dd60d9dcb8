#pragma once

#include <cstddef>
#include <string_view>
#include <utility>

#include "absl/functional/function_ref.h"

#include "core/chat/jinja/syntax.h"
#include "core/chat/jinja/token_stream.h"

namespace tokenfeed::jinja {

// Reads expressions from a stream. Every method throws Failure, naming the line.
class ExpressionParser {
 public:
  explicit ExpressionParser(TokenStream& tokens) : tokens_(tokens) {}

  Expression Parse();
  // An expression, or a tuple of them without parentheses. Where an `if` may follow that is not
  // part of it, `conditional` is false.
  Expression ParseBareTuple(bool conditional);
  // What is assigned to.
  Expression ParseTarget(bool allow_attribute);
  // `name(arguments)`, after a bar.
  Expression ParseFilter(Expression subject);

  Expression Constant(const Value& value) const { return Make(Expression::Type::kConstant, value); }

  template <typename... Operands>
  Expression Make(Expression::Type type, const Value& value, Operands... operands) const {
    Expression node{.type = type, .line = tokens_.line(), .value = value};
    (Attach(node, std::move(operands)), ...);
    return node;
  }

 private:
  void Attach(Expression& node, Expression operand) const;

  // From the loosest binding to the tightest.
  Expression ParseOr();
  Expression ParseAnd();
  Expression ParseNot();
  Expression ParseChain();
  Expression ParseBinary(size_t level);
  Expression ParseFiltered();
  Expression ParseSigned();
  Expression ParsePostfix(Expression subject);
  Expression ParsePrimary();

  Expression ParseLiteral();
  Expression ParseSubscript(Expression subject);
  Expression ParseTest(Expression subject);
  Expression ParseCall(Expression callee);
  void ParseArguments(Expression& call);
  // Items with commas between them. It is a tuple if it has a comma.
  Expression ParseCommaList(absl::FunctionRef<Expression()> parse_item);
  void ParseUntil(std::string_view closing, absl::FunctionRef<void()> parse_item);

  TokenStream& tokens_;
};

}  // namespace tokenfeed::jinja
