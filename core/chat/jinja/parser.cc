#include "core/chat/jinja/parser.h"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "core/chat/jinja/expression_parser.h"
#include "core/chat/jinja/token_stream.h"

namespace tokenfeed::jinja {
namespace {

using enum Statement::Type;

class Parser {
 public:
  Parser(std::string_view source, Program& program)
      : program_(program), tokens_(Tokenize(source), program.strings), expressions_(tokens_) {}

  // Stops at the template's end, or before the name of a statement that is one of `ends`.
  Body ParseStatements(std::initializer_list<std::string_view> ends) {
    const TokenStream::Nested nested(tokens_);
    Body body;
    while (!tokens_.At(Token::Type::kEnd)) {
      Statement statement{.line = tokens_.line()};
      if (tokens_.Skip(Token::Type::kOpenStatement)) {
        if (std::ranges::any_of(ends, [&](auto end) { return tokens_.At(end); })) return body;
        ParseStatement(statement);
        Close();
      } else if (tokens_.Skip(Token::Type::kOpenPrint)) {
        statement.values.push_back(expressions_.ParseBareTuple(true));
        tokens_.Take(Token::Type::kClosePrint, "\"}}\"");
      } else {
        const std::string_view text = tokens_.Take(Token::Type::kText, "text");
        statement.values.push_back(expressions_.Constant(Value::Text(text)));
      }
      body.statements.push_back(std::move(statement));
    }
    if (ends.size() > 0) tokens_.FailExpecting(Quoted(*std::rbegin(ends)));
    return body;
  }

 private:
  void Close() { tokens_.Take(Token::Type::kCloseStatement, "\"%}\""); }

  Body ParseBranch(std::initializer_list<std::string_view> ends) {
    tokens_.Skip(":");
    Close();
    return ParseStatements(ends);
  }

  Body ParseBlock(std::string_view end) {
    Body body = ParseBranch({end});
    tokens_.Expect(end);
    return body;
  }

  void ParseStatement(Statement& statement) {
    const std::string_view name = tokens_.TakeName();
    if (name == "if") {
      ParseIf(statement);
    } else if (name == "for") {
      ParseFor(statement);
    } else if (name == "set") {
      ParseSet(statement);
    } else if (name == "macro") {
      ParseMacro(statement);
    } else if (name == "call") {
      ParseCall(statement);
    } else if (name == "with") {
      ParseWith(statement);
    } else if (name == "filter") {
      statement.type = kFilter;
      statement.values.push_back(ParseFilters(expressions_.ParseFilter(Captured())));
      statement.bodies.push_back(ParseBlock("endfilter"));
    } else if (name == "generation") {
      statement.type = kGeneration;
      statement.bodies.push_back(ParseBlock("endgeneration"));
      program_.has_generation_marks = true;
    } else if (name == "break" || name == "continue") {
      statement.type = name == "break" ? kBreak : kContinue;
    } else {
      const bool continues_block = name.starts_with("end") || name == "else" || name == "elif";
      FailAt(statement.line, SafeFormat("the statement %s is %s", Quoted(name),
                                        continues_block ? "out of place" : "not supported"));
    }
  }

  void ParseIf(Statement& statement) {
    statement.type = kIf;
    do {
      statement.values.push_back(expressions_.ParseBareTuple(false));
      statement.bodies.push_back(ParseBranch({"elif", "else", "endif"}));
    } while (tokens_.Skip("elif"));
    if (tokens_.Skip("else")) statement.bodies.push_back(ParseBranch({"endif"}));
    tokens_.Expect("endif");
  }

  void ParseFor(Statement& statement) {
    statement.type = kFor;
    statement.targets.resize(2, expressions_.ParseTarget(false));
    tokens_.Expect("in");
    statement.values.push_back(expressions_.ParseBareTuple(false));
    if (tokens_.Skip("if")) statement.values.push_back(expressions_.Parse());
    statement.recursive = tokens_.Skip("recursive");
    statement.bodies.resize(3);
    statement.bodies[Statement::kLoopBody] = ParseBranch({"else", "endfor"});
    if (tokens_.Skip("else")) statement.bodies[Statement::kLoopElse] = ParseBranch({"endfor"});
    tokens_.Expect("endfor");
  }

  void ParseSet(Statement& statement) {
    statement.targets.push_back(expressions_.ParseTarget(true));
    if (tokens_.Skip("=")) {
      statement.type = kSet;
      statement.values.push_back(expressions_.ParseBareTuple(true));
      return;
    }
    statement.type = kSetBlock;
    statement.values.push_back(ParseFilters(Captured()));
    statement.bodies.push_back(ParseBlock("endset"));
  }

  void ParseMacro(Statement& statement) {
    statement.type = kMacro;
    const Value name = Value::Text(tokens_.TakeName());
    statement.targets.push_back(expressions_.Make(Expression::Type::kVariable, name));
    ParseSignature(statement.signature);
    statement.bodies.push_back(ParseBlock("endmacro"));
  }

  void ParseCall(Statement& statement) {
    statement.type = kCall;
    if (tokens_.At("(")) ParseSignature(statement.signature);
    statement.values.push_back(expressions_.Parse());
    if (statement.values[0].type != Expression::Type::kCall)
      FailAt(statement.line, "expected a call");
    statement.bodies.push_back(ParseBlock("endcall"));
  }

  void ParseWith(Statement& statement) {
    statement.type = kWith;
    while (!tokens_.At(Token::Type::kCloseStatement)) {
      if (!statement.targets.empty()) tokens_.Expect(",");
      statement.targets.push_back(expressions_.ParseTarget(false));
      tokens_.Expect("=");
      statement.values.push_back(expressions_.Parse());
    }
    statement.bodies.push_back(ParseBlock("endwith"));
  }

  void ParseSignature(Signature& signature) {
    tokens_.Expect("(");
    while (!tokens_.Skip(")")) {
      if (!signature.parameters.empty()) tokens_.Expect(",");
      signature.parameters.push_back(tokens_.TakeName());
      if (!signature.defaults.empty() || tokens_.At("=")) {
        tokens_.Expect("=");
        signature.defaults.push_back(expressions_.Parse());
      }
    }
  }

  Expression Captured() const { return expressions_.Make(Expression::Type::kCaptured, {}); }

  Expression ParseFilters(Expression subject) {
    while (tokens_.Skip("|")) subject = expressions_.ParseFilter(std::move(subject));
    return subject;
  }

  Program& program_;
  TokenStream tokens_;
  ExpressionParser expressions_;
};

}  // namespace

void Parse(std::string_view source, Program& program) {
  program.body = Parser(source, program).ParseStatements({});
}

}  // namespace tokenfeed::jinja
