#include "core/chat/jinja/binder.h"

#include <algorithm>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "core/base/work_context.h"
#include "core/chat/jinja/failure.h"

namespace tokenfeed::jinja {
namespace {

using enum Statement::Type;

// Whether the statement, or any inside it, has a variable of this name.
bool Mentions(const Expression& expression, std::string_view name) {
  return (expression.type == Expression::Type::kVariable && expression.name() == name) ||
         std::ranges::any_of(expression.operands, [&](auto& each) { return Mentions(each, name); });
}

bool Mentions(const Body& body, std::string_view name) {
  return std::ranges::any_of(body.statements, [&](const Statement& statement) {
    Checkpoint();
    const auto any = [&](const auto& nodes) {
      return std::ranges::any_of(nodes, [&](const auto& node) { return Mentions(node, name); });
    };
    return any(statement.values) || any(statement.signature.defaults) || any(statement.bodies);
  });
}

// Binds one scope. It must know all of the scope's own variables before it binds any use of one, so
// the uses and the inner scopes wait until Finish.
class ScopeBinder {
 public:
  ScopeBinder(Program& program, Scope& scope) : program_(program), scope_(scope) {}
  ScopeBinder(ScopeBinder& outer, Scope& scope, bool in_loop)
      : program_(outer.program_), scope_(scope), outer_(&outer), in_loop_(in_loop) {}

  void Bind(Body& body) {
    Walk(body);
    Finish();
  }

 private:
  void Walk(Body& body) {
    for (Statement& statement : body.statements) Walk(statement);
  }

  // Goes over the parts of a statement that run in this scope.
  void Walk(Statement& statement) {
    Checkpoint();
    if (statement.type == kIf) {
      ++conditions_;
      for (size_t i = 0; i < statement.bodies.size(); ++i) {
        if (i < statement.values.size()) Read(statement.values[i]);
        Walk(statement.bodies[i]);
      }
      --conditions_;
      return;
    }
    if ((statement.type == kBreak || statement.type == kContinue) && !in_loop_) {
      FailAt(statement.line, "break and continue belong in a loop");
    }
    if (statement.type == kFor) {
      Read(statement.values[0]);
    } else if (statement.type != kSetBlock && statement.type != kFilter) {
      for (Expression& value : statement.values) Read(value);
    }
    if (statement.type == kSet || statement.type == kSetBlock || statement.type == kMacro) {
      Assign(statement.targets[0], false);
    }
    if (!statement.bodies.empty()) inner_.push_back(&statement);
  }

  void Read(Expression& expression) {
    using enum Expression::Type;
    Checkpoint();
    if (expression.type == kVariable) {
      mentioned_.insert(expression.name());
      uses_.push_back(&expression);
    }
    const bool applies = expression.type == Expression::Type::kFilter || expression.type == kTest;
    if (applies && expression.builtin == nullptr && conditions_ == 0) {
      FailAt(expression.line, "there is no filter or test " + Quoted(expression.name()));
    }
    const int condition = expression.type == kCondition ? 1 : 0;
    conditions_ += condition;
    for (Expression& operand : expression.operands) Read(operand);
    conditions_ -= condition;
  }

  void Assign(Expression& target, bool is_parameter) {
    if (target.type == Expression::Type::kAttribute) {
      Read(target);
    } else if (target.type == Expression::Type::kTuple) {
      for (Expression& item : target.operands) Assign(item, is_parameter);
    } else {
      target.place = {0, Declare(target.name(), is_parameter)};
    }
  }

  uint32_t Declare(std::string_view name, bool is_parameter) {
    const auto [slot, is_new] = slots_.try_emplace(name, scope_.slots.size());
    if (!is_new) return slot->second;
    Scope::Slot& added = scope_.slots.emplace_back(name);
    const bool inherits = conditions_ > 0 || IsMentioned(name);
    if (inherits && !is_parameter) added.initial = FindOutside(name);
    mentioned_.insert(name);
    return slot->second;
  }

  bool IsMentioned(std::string_view name) const {
    return mentioned_.contains(name) || (outer_ != nullptr && outer_->IsMentioned(name));
  }

  Place Find(std::string_view name) {
    const auto slot = slots_.find(name);
    return slot != slots_.end() ? Place{0, slot->second} : FindOutside(name);
  }

  Place FindOutside(std::string_view name) {
    if (outer_ == nullptr) {
      const auto [global, is_new] = globals_.try_emplace(name, program_.globals.size());
      if (is_new) program_.globals.push_back(name);
      return {Place::kGlobal, global->second};
    }
    Place place = outer_->Find(name);
    if (place.hops != Place::kGlobal) ++place.hops;
    return place;
  }

  void Finish() {
    for (Expression* use : uses_) use->place = Find(use->name());
    for (Statement* statement : inner_) {
      if (statement->type == kFor) {
        BindLoop(*statement);
      } else if (statement->type == kMacro || statement->type == kCall) {
        BindMacro(*statement);
      } else {
        BindBlock(*statement);
      }
    }
  }

  void BindLoop(Statement& loop) {
    if (Mentions(loop.targets[0], "loop")) FailAt(loop.line, "a loop cannot assign to \"loop\"");
    ScopeBinder body(*this, loop.bodies[Statement::kLoopBody].scope, true);
    body.Declare("loop", true);
    body.Assign(loop.targets[0], true);
    body.Bind(loop.bodies[Statement::kLoopBody]);

    Body& otherwise = loop.bodies[Statement::kLoopElse];
    ScopeBinder(*this, otherwise.scope, in_loop_ && !loop.recursive).Bind(otherwise);

    ScopeBinder condition(*this, loop.bodies[Statement::kLoopCondition].scope, false);
    condition.Assign(loop.targets[1], true);
    if (loop.values.size() > 1) condition.Read(loop.values[1]);
    condition.Finish();
  }

  void BindMacro(Statement& macro) {
    Body& body = macro.bodies[0];
    Signature& signature = macro.signature;
    ScopeBinder inner(*this, body.scope, false);
    for (const std::string_view name : signature.parameters) {
      if (inner.slots_.contains(name)) FailAt(macro.line, "a macro has two parameters of one name");
      inner.Declare(name, true);
    }
    const auto declare_if_used = [&](std::string_view name) -> std::optional<uint32_t> {
      if (inner.slots_.contains(name) || !Mentions(body, name)) return std::nullopt;
      return inner.Declare(name, true);
    };
    signature.varargs = declare_if_used("varargs");
    signature.kwargs = declare_if_used("kwargs");
    signature.caller = declare_if_used("caller");
    for (Expression& value : signature.defaults) inner.Read(value);
    inner.Bind(body);
  }

  void BindBlock(Statement& block) {
    ScopeBinder inner(*this, block.bodies[0].scope, in_loop_ && block.type != kGeneration);
    if (block.type == kWith) {
      for (Expression& target : block.targets) inner.Assign(target, true);
    }
    inner.Walk(block.bodies[0]);
    if (block.type == kSetBlock || block.type == kFilter) inner.Read(block.values[0]);
    inner.Finish();
  }

  using Indices = std::unordered_map<std::string_view, uint32_t>;

  Program& program_;
  Scope& scope_;
  ScopeBinder* outer_ = nullptr;
  bool in_loop_ = false;
  int conditions_ = 0;  // How many `if`s of this scope the walk is in.
  Indices slots_;
  Indices globals_;  // Only of the outermost scope.
  std::unordered_set<std::string_view> mentioned_;
  std::vector<Expression*> uses_;
  std::vector<Statement*> inner_;
};

}  // namespace

void BindNames(Program& program) { ScopeBinder(program, program.body.scope).Bind(program.body); }

}  // namespace tokenfeed::jinja
