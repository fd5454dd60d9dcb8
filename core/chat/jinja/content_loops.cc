#include "core/chat/jinja/content_loops.h"

#include <algorithm>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "core/base/work_context.h"

namespace tokenfeed::jinja {
namespace {

using Type = Expression::Type;
using Names = std::unordered_set<std::string>;

// What is filtered or sliced.
const Expression& Unwrapped(const Expression& expression) {
  const Expression* inner = &expression;
  while (inner->type == Type::kFilter || inner->type == Type::kTest ||
         inner->type == Type::kSlice) {
    inner = &inner->operands.front();
  }
  return *inner;
}

// Such as "messages" or "ns.rest". Empty if it is no variable, or attribute of one.
std::string PathOf(const Expression& expression) {
  if (expression.type == Type::kVariable) return std::string(expression.name());
  if (expression.type != Type::kAttribute || expression.operands[0].type != Type::kVariable)
    return {};
  return PathOf(expression.operands[0]) + "." + std::string(expression.name());
}

class Survey {
 public:
  explicit Survey(const Body& body) { Visit(body, nullptr); }

  bool FindsContentLoop() {
    const Names lists = ListsOfMessages();
    for (const auto& [loop, macro] : loops_) {
      if (lists.contains(PathOf(Unwrapped(loop->values[0]))))
        messages_.insert(PathOf(loop->targets[0]));
    }
    messages_.erase("");
    return std::ranges::any_of(loops_, [&](const LoopIn& each) {
      const Expression& source = each.loop->values[0];
      if (IsContent(source)) return true;
      if (source.type != Type::kVariable) return false;
      return each.macro != nullptr ? IsGivenContent(*each.macro, source.name())
                                   : source.name() == "content";
    });
  }

 private:
  struct LoopIn {
    const Statement* loop;
    const Statement* macro;  // Null outside any.
  };

  void Visit(const Body& body, const Statement* macro) {
    for (const Statement& statement : body.statements) {
      if (statement.type == Statement::Type::kFor) loops_.push_back({&statement, macro});
      if (statement.type == Statement::Type::kSet) NoteAliases(statement);
      for (const Expression& value : statement.values) Visit(value);
      for (const Body& inner : statement.bodies) {
        Visit(inner, statement.type == Statement::Type::kMacro ? &statement : macro);
      }
    }
  }

  void Visit(const Expression& expression) {
    Checkpoint();
    if (expression.type == Type::kCall)
      calls_[PathOf(expression.operands[0])].push_back(&expression);
    for (const Expression& operand : expression.operands) Visit(operand);
  }

  void NoteAliases(const Statement& set) {
    const std::string target = PathOf(set.targets[0]);
    const Expression& value = set.values[0];
    if (target.empty()) return;
    aliases_[PathOf(Unwrapped(value))].push_back(target);
    if (value.type != Type::kCall || PathOf(value.operands[0]) != "namespace") return;
    for (const Expression& argument : value.operands) {
      if (argument.type != Type::kKeyword) continue;
      aliases_[PathOf(Unwrapped(argument.operands[0]))].push_back(target + "." +
                                                                  std::string(argument.name()));
    }
  }

  Names ListsOfMessages() {
    Names lists;
    for (std::vector<std::string> pending = {"messages"}; !pending.empty();) {
      const std::string name = std::move(pending.back());
      pending.pop_back();
      if (lists.insert(name).second) std::ranges::copy(aliases_[name], std::back_inserter(pending));
    }
    return lists;
  }

  bool IsContent(const Expression& wrapped) const {
    Checkpoint();
    const Expression& access = Unwrapped(wrapped);
    if (access.type != Type::kAttribute && access.type != Type::kItem) return false;
    const Expression& key = access.type == Type::kItem ? access.operands[1] : access;
    const bool is_literal = &key == &access || key.type == Type::kConstant;
    return is_literal && key.value.is(Kind::kText) && key.name() == "content" &&
           messages_.contains(PathOf(access.operands[0]));
  }

  bool IsGivenContent(const Statement& macro, std::string_view parameter) {
    const std::vector<std::string_view>& parameters = macro.signature.parameters;
    const size_t position = std::ranges::find(parameters, parameter) - parameters.begin();
    if (position == parameters.size()) return false;
    for (const Expression* call : calls_[PathOf(macro.targets[0])]) {
      for (size_t i = 1; i < call->operands.size(); ++i) {
        const Expression& argument = call->operands[i];
        const bool is_named = argument.type == Type::kKeyword;
        const bool fills = is_named ? argument.name() == parameter : i == position + 1;
        if (IsContent(is_named ? argument.operands[0] : argument) && fills) return true;
      }
    }
    return false;
  }

  std::vector<LoopIn> loops_;
  std::unordered_map<std::string, std::vector<std::string>> aliases_;  // What is set from each.
  std::unordered_map<std::string, std::vector<const Expression*>> calls_;
  Names messages_;  // The variables that hold one message.
};

}  // namespace

bool LoopsOverContent(const Program& program) { return Survey(program.body).FindsContentLoop(); }

}  // namespace tokenfeed::jinja
