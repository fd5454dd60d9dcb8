#include "core/chat/jinja/expression_parser.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>

#include "core/chat/jinja/numbers.h"

namespace tokenfeed::jinja {
namespace {

using enum Expression::Type;

struct Infix {
  size_t level;  // A higher one binds tighter. All group to the left, even **.
  std::string_view symbol;
  BinaryOperator apply;
};

constexpr auto kInfixes = std::to_array<Infix>({
    {0, "+", Add},
    {0, "-", Subtract},
    {1, "~", Tilde},
    {2, "*", Multiply},
    {2, "/", Divide},
    {2, "//", FloorDivide},
    {2, "%", Modulo},
    {3, "**", Power},
});

constexpr std::array<std::string_view, 7> kComparisons = {"==", "!=", "<", "<=", ">", ">=", "in"};

std::optional<Value> NamedConstant(std::string_view name) {
  if (name == "true" || name == "True") return Value::Bool(true);
  if (name == "false" || name == "False") return Value::Bool(false);
  if (name == "none" || name == "None") return Value::None();
  return std::nullopt;
}

}  // namespace

void ExpressionParser::Attach(Expression& node, Expression operand) const {
  node.height = std::max(node.height, operand.height + 1);
  tokens_.CheckDepth(node.height);
  node.operands.push_back(std::move(operand));
}

Expression ExpressionParser::Parse() {
  const TokenStream::Nested nested(tokens_);
  Expression result = ParseOr();
  while (tokens_.Skip("if")) {
    Expression condition = ParseOr();
    Expression otherwise = tokens_.Skip("else") ? Parse() : Constant(Value::Undefined({}));
    result = Make(kCondition, {}, std::move(condition), std::move(result), std::move(otherwise));
  }
  return result;
}

Expression ExpressionParser::ParseBareTuple(bool conditional) {
  return ParseCommaList([&] { return conditional ? Parse() : ParseOr(); });
}

Expression ExpressionParser::ParseTarget(bool allow_attribute) {
  const TokenStream::Nested nested(tokens_);
  return ParseCommaList([&] {
    if (tokens_.Skip("(")) {
      Expression inner = ParseTarget(false);
      tokens_.Expect(")");
      return inner;
    }
    if (NamedConstant(tokens_.Peek().text)) tokens_.FailExpecting("a variable");
    Expression variable = Make(kVariable, Value::Text(tokens_.TakeName()));
    if (!allow_attribute || !tokens_.Skip(".")) return variable;
    return Make(kAttribute, Value::Text(tokens_.TakeName()), std::move(variable));
  });
}

Expression ExpressionParser::ParseCommaList(absl::FunctionRef<Expression()> parse_item) {
  Expression first = parse_item();
  if (!tokens_.At(",")) return first;
  Expression tuple = Make(kTuple, {}, std::move(first));
  while (tokens_.Skip(",") && !tokens_.At(")") && !tokens_.At(Token::Type::kClosePrint) &&
         !tokens_.At(Token::Type::kCloseStatement)) {
    Attach(tuple, parse_item());
  }
  return tuple;
}

void ExpressionParser::ParseUntil(std::string_view closing, absl::FunctionRef<void()> parse_item) {
  while (!tokens_.At(closing)) {
    parse_item();
    if (!tokens_.Skip(",")) break;
  }
  tokens_.Expect(closing);
}

Expression ExpressionParser::ParseOr() {
  Expression left = ParseAnd();
  while (tokens_.Skip("or")) left = Make(kOr, {}, std::move(left), ParseAnd());
  return left;
}

Expression ExpressionParser::ParseAnd() {
  Expression left = ParseNot();
  while (tokens_.Skip("and")) left = Make(kAnd, {}, std::move(left), ParseNot());
  return left;
}

Expression ExpressionParser::ParseNot() {
  if (!tokens_.Skip("not")) return ParseChain();
  const TokenStream::Nested nested(tokens_);
  return Make(kNot, {}, ParseNot());
}

Expression ExpressionParser::ParseChain() {
  Expression first = ParseBinary(0);
  std::vector<Expression> links;
  while (true) {
    const bool negated = tokens_.At("in", 1) && tokens_.Skip("not");
    const auto* const symbol = std::ranges::find_if(
        kComparisons, [&](std::string_view each) { return tokens_.Skip(each); });
    if (symbol == kComparisons.end()) break;
    Expression& link = links.emplace_back(Make(kComparison, {}, ParseBinary(0)));
    link.builtin = FindTest(*symbol);
    link.negated = negated;
  }
  if (links.empty()) return first;
  Expression chain = Make(kChain, {}, std::move(first));
  for (Expression& link : links) Attach(chain, std::move(link));
  return chain;
}

Expression ExpressionParser::ParseBinary(size_t level) {
  if (level > kInfixes.back().level) return ParseFiltered();
  Expression left = ParseBinary(level + 1);
  while (true) {
    const auto* const infix = std::ranges::find_if(kInfixes, [&](const Infix& each) {
      return each.level == level && tokens_.Skip(each.symbol);
    });
    if (infix == kInfixes.end()) return left;
    left = Make(kBinary, {}, std::move(left), ParseBinary(level + 1));
    left.binary = infix->apply;
  }
}

Expression ExpressionParser::ParseFiltered() {
  Expression subject = ParseSigned();
  while (true) {
    if (tokens_.Skip("|")) {
      subject = ParseFilter(std::move(subject));
    } else if (tokens_.Skip("is")) {
      subject = ParseTest(std::move(subject));
    } else if (tokens_.At("(")) {
      subject = ParseCall(std::move(subject));
    } else {
      return subject;
    }
  }
}

Expression ExpressionParser::ParseSigned() {
  const bool negative = tokens_.Skip("-");
  if (!negative && !tokens_.Skip("+")) return ParsePostfix(ParsePrimary());
  const TokenStream::Nested nested(tokens_);
  return Make(negative ? kNegative : kPositive, {}, ParseSigned());
}

Expression ExpressionParser::ParsePostfix(Expression subject) {
  while (true) {
    if (tokens_.Skip("[")) {
      subject = ParseSubscript(std::move(subject));
    } else if (tokens_.At("(")) {
      subject = ParseCall(std::move(subject));
    } else if (!tokens_.Skip(".")) {
      return subject;
    } else if (tokens_.At(Token::Type::kInteger)) {
      subject = Make(kItem, {}, std::move(subject), ParseLiteral());
    } else {
      subject = Make(kAttribute, Value::Text(tokens_.TakeName()), std::move(subject));
      subject.is_no_method = !IsMethodName(subject.name());
    }
  }
}

Expression ExpressionParser::ParsePrimary() {
  if (tokens_.At(Token::Type::kName)) {
    const std::string_view name = tokens_.TakeName();
    const std::optional<Value> constant = NamedConstant(name);
    return constant ? Constant(*constant) : Make(kVariable, Value::Text(name));
  }
  if (tokens_.Skip("(")) {
    Expression inner = tokens_.At(")") ? Make(kTuple, {}) : ParseBareTuple(true);
    tokens_.Expect(")");
    return inner;
  }
  if (tokens_.Skip("[")) {
    Expression list = Make(kList, {});
    ParseUntil("]", [&] { Attach(list, Parse()); });
    return list;
  }
  if (!tokens_.Skip("{")) return ParseLiteral();
  Expression dict = Make(kDict, {});
  ParseUntil("}", [&] {
    Attach(dict, Parse());
    tokens_.Expect(":");
    Attach(dict, Parse());
  });
  return dict;
}

Expression ExpressionParser::ParseLiteral() {
  const Token& token = tokens_.Peek();
  if (token.type == Token::Type::kString) {
    std::string joined;
    for (; tokens_.At(Token::Type::kString); tokens_.Skip(Token::Type::kString)) {
      joined += tokens_.Peek().text;
    }
    return Constant(Value::Text(tokens_.Keep(std::move(joined))));
  }
  std::optional<Value> number;
  if (token.type == Token::Type::kFloat) number = Value::Float(*ParseFloat(token.text));
  if (token.type == Token::Type::kInteger) {
    if (const auto integer = ParseInteger(token.text, 0)) number = Value::Integer(*integer);
  }
  if (!number) tokens_.FailExpecting("an expression");
  tokens_.Skip(token.type);
  return Constant(*number);
}

Expression ExpressionParser::ParseSubscript(Expression subject) {
  const auto parse_bound = [&] {
    return tokens_.At(":") || tokens_.At("]") ? Constant(Value::None()) : Parse();
  };
  Expression first = tokens_.At(":") ? parse_bound() : ParseBareTuple(true);
  Expression result = Make(kItem, {}, std::move(subject), std::move(first));
  if (tokens_.Skip(":")) {
    result.type = kSlice;
    Attach(result, parse_bound());
    Attach(result, tokens_.Skip(":") ? parse_bound() : Constant(Value::None()));
  }
  tokens_.Expect("]");
  return result;
}

Expression ExpressionParser::ParseFilter(Expression subject) {
  Expression filter = Make(kFilter, Value::Text(tokens_.TakeName()), std::move(subject));
  filter.builtin = FindFilter(filter.name());
  if (tokens_.At("(")) ParseArguments(filter);
  return filter;
}

Expression ExpressionParser::ParseTest(Expression subject) {
  const bool negated = tokens_.Skip("not");
  Expression test = Make(kTest, Value::Text(tokens_.TakeName()), std::move(subject));
  test.builtin = FindTest(test.name());
  // One argument needs no parentheses, as in `x is divisibleby 3`.
  const bool at_word = tokens_.At(Token::Type::kName) && !tokens_.At("else") && !tokens_.At("or") &&
                       !tokens_.At("and");
  if (tokens_.At("is")) FailAt(tokens_.line(), "tests cannot be chained");
  if (tokens_.At("(")) {
    ParseArguments(test);
  } else if (at_word || tokens_.At("[") || tokens_.At("{") || tokens_.At(Token::Type::kString) ||
             tokens_.At(Token::Type::kInteger) || tokens_.At(Token::Type::kFloat)) {
    Attach(test, ParsePostfix(ParsePrimary()));
  }
  return negated ? Make(kNot, {}, std::move(test)) : std::move(test);
}

Expression ExpressionParser::ParseCall(Expression callee) {
  Expression call = Make(kCall, {}, std::move(callee));
  ParseArguments(call);
  return call;
}

void ExpressionParser::ParseArguments(Expression& call) {
  tokens_.Expect("(");
  bool only_plain = true;
  ParseUntil(")", [&] {
    if (tokens_.Skip("*")) {
      Attach(call, Make(kSpread, {}, Parse()));
    } else if (tokens_.Skip("**")) {
      Attach(call, Make(kSpreadDict, {}, Parse()));
    } else if (tokens_.At("=", 1)) {
      const Value name = Value::Text(tokens_.TakeName());
      tokens_.Expect("=");
      Attach(call, Make(kKeyword, name, Parse()));
    } else {
      if (!only_plain) tokens_.FailExpecting("an argument with a name");
      Attach(call, Parse());
      return;
    }
    only_plain = false;
  });
}

}  // namespace tokenfeed::jinja
