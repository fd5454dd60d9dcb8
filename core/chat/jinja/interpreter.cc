#include "core/chat/jinja/interpreter.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "core/chat/jinja/dict.h"
#include "core/chat/jinja/evaluator.h"
#include "core/chat/jinja/loop.h"
#include "core/chat/jinja/printing.h"

namespace tokenfeed::jinja {
namespace {

using enum Statement::Type;

// How a body ended.
enum class Flow { kOnward, kBroke, kContinued };

class Interpreter {
 public:
  Interpreter(Runtime& runtime, std::span<const Value> globals)
      : runtime_(runtime), evaluator_(runtime, globals) {}

  uint32_t line() const { return line_; }

  Flow RunScope(const Body& body, Frame* outer, TextWriter& out) {
    return Run(body, evaluator_.Enter(body.scope, outer), out);
  }

 private:
  class Macro final : public Object {
   public:
    Macro(Interpreter& interpreter, const Statement& definition, Frame& frame)
        : interpreter_(interpreter), definition_(definition), frame_(frame) {}

    std::string_view type() const override { return "macro"; }
    bool is_callable() const override { return true; }
    Value Call(Runtime& /*runtime*/, const Arguments& arguments) override {
      return interpreter_.RunMacro(definition_, frame_, arguments);
    }

   private:
    Interpreter& interpreter_;
    const Statement& definition_;
    Frame& frame_;
  };

  class StatementLoop final : public Loop {
   public:
    StatementLoop(Interpreter& interpreter, const Statement& statement, Frame& frame,
                  const Value& source, size_t depth)
        : Loop(interpreter.runtime_, source, statement.values.size() > 1, depth),
          interpreter_(interpreter),
          statement_(statement),
          frame_(frame) {}

    bool is_callable() const override { return true; }
    Value Call(Runtime& runtime, const Arguments& arguments) override {
      if (!statement_.recursive) Fail("only a recursive loop can be called");
      const auto [source] = arguments.Bind<1>("iterable");
      TextWriter out(runtime);
      interpreter_.RunLoop(statement_, frame_, *source, depth() + 1, out);
      return out.Finish();
    }

   private:
    bool Admits(const Value& item) override {
      Evaluator& evaluator = interpreter_.evaluator_;
      Frame& frame = evaluator.Enter(statement_.bodies[Statement::kLoopCondition].scope, &frame_);
      evaluator.Assign(statement_.targets[1], item, frame);
      return IsTrue(evaluator.Evaluate(statement_.values[1], frame));
    }

    Interpreter& interpreter_;
    const Statement& statement_;
    Frame& frame_;
  };

  Flow Run(const Body& body, Frame& frame, TextWriter& out) {
    for (const Statement& statement : body.statements) {
      const Runtime::Nested nested(runtime_);
      line_ = statement.line;
      if (const Flow flow = Run(statement, frame, out); flow != Flow::kOnward) return flow;
    }
    return Flow::kOnward;
  }

  Flow Run(const Statement& statement, Frame& frame, TextWriter& out) {
    switch (statement.type) {
      case kPrint:
        RunPrint(statement.values[0], frame, out);
        break;
      case kIf:
        return RunIf(statement, frame, out);
      case kFor:
        return RunLoop(statement, frame, evaluator_.Evaluate(statement.values[0], frame), 0, out);
      case kSet:
        evaluator_.Assign(statement.targets[0], evaluator_.Evaluate(statement.values[0], frame),
                          frame);
        break;
      case kSetBlock:
      case kFilter:
      case kGeneration:
        return RunCapturing(statement, frame, out);
      case kMacro:
        evaluator_.Assign(statement.targets[0], NewMacro(statement, frame), frame);
        break;
      case kCall:
        Print(evaluator_.CallWith(statement.values[0], frame, NewMacro(statement, frame)), out);
        break;
      case kWith:
        return RunWith(statement, frame, out);
      case kBreak:
        return Flow::kBroke;
      case kContinue:
        return Flow::kContinued;
    }
    return Flow::kOnward;
  }

  void RunPrint(const Expression& expression, Frame& frame, TextWriter& out) {
    const Runtime::Savepoint savepoint = runtime_.Save();
    Print(evaluator_.Evaluate(expression, frame), out);
    runtime_.Discard(savepoint);
  }

  void Print(const Value& value, TextWriter& out, bool marks = false) {
    Ownership& ownership = runtime_.ownership();
    const Value text = ToText(runtime_, value);
    // The template's own text goes to the message that is current where it is printed. But the
    // parts of a string that was built from several keep the owners that they got when it was
    // built.
    const bool is_built = text.characters.buffer != nullptr;
    ForEachRun(text, [&](std::string_view bytes, Origin origin) {
      ownership.NoteWritten(origin);
      if (origin.part == Part::kNone && (!is_built || origin.owner == 0)) {
        if (const uint32_t owner = ownership.Current(); owner != 0) origin.owner = owner;
      }
      if (marks) origin.marked = 1;
      out.Append(bytes, origin);
    });
  }

  Flow RunIf(const Statement& statement, Frame& frame, TextWriter& out) {
    for (size_t i = 0; i < statement.bodies.size(); ++i) {
      if (i < statement.values.size()) {
        line_ = statement.values[i].line;
        runtime_.Spend(1);
        if (!IsTrue(evaluator_.Evaluate(statement.values[i], frame))) continue;
      }
      return Run(statement.bodies[i], frame, out);
    }
    return Flow::kOnward;
  }

  Flow RunLoop(const Statement& statement, Frame& outer, const Value& source, size_t depth,
               TextWriter& out) {
    const Body& body = statement.bodies[Statement::kLoopBody];
    Loop* const loop = runtime_.New<StatementLoop>(*this, statement, outer, source, depth);
    // As in Jinja, `else` runs unless some iteration has come to its end.
    bool completed = false;
    for (Flow flow = Flow::kOnward; flow != Flow::kBroke;) {
      const Runtime::Savepoint savepoint = runtime_.Save();
      line_ = statement.line;
      const std::optional<Value> item = loop->Advance(runtime_);
      if (!item) break;
      Frame& frame = evaluator_.Enter(body.scope, &outer);
      frame.slots[0] = Value::Of(loop);
      evaluator_.Assign(statement.targets[0], *item, frame);
      Ownership::Iteration iteration;
      runtime_.ownership().Begin(iteration, item->origin);
      flow = Run(body, frame, out);
      runtime_.ownership().End();
      completed |= flow == Flow::kOnward;
      runtime_.Discard(savepoint);
    }
    return completed ? Flow::kOnward
                     : RunScope(statement.bodies[Statement::kLoopElse], &outer, out);
  }

  Flow RunWith(const Statement& statement, Frame& outer, TextWriter& out) {
    Frame& frame = evaluator_.Enter(statement.bodies[0].scope, &outer);
    for (size_t i = 0; i < statement.targets.size(); ++i) {
      evaluator_.Assign(statement.targets[i], evaluator_.Evaluate(statement.values[i], outer),
                        frame);
    }
    return Run(statement.bodies[0], frame, out);
  }

  // For the blocks whose text is taken as a value.
  Flow RunCapturing(const Statement& statement, Frame& outer, TextWriter& out) {
    Frame& frame = evaluator_.Enter(statement.bodies[0].scope, &outer);
    Value value;
    {
      TextWriter captured(runtime_);
      const Flow flow = Run(statement.bodies[0], frame, captured);
      if (flow != Flow::kOnward) return flow;
      value = captured.Finish();
    }
    line_ = statement.line;
    if (statement.type != kGeneration) value = evaluator_.Filter(statement.values[0], frame, value);
    if (statement.type == kSetBlock) {
      evaluator_.Assign(statement.targets[0], value, outer);
    } else {
      AsText(value);
      Print(value, out, statement.type == kGeneration);
    }
    return Flow::kOnward;
  }

  Value NewMacro(const Statement& definition, Frame& frame) {
    return Value::Of(runtime_.New<Macro>(*this, definition, frame));
  }

  Value RunMacro(const Statement& macro, Frame& outer, const Arguments& arguments) {
    Frame& frame = evaluator_.Enter(macro.bodies[0].scope, &outer);
    PassArguments(macro.signature, arguments, frame);
    const uint32_t calling_line = line_;
    TextWriter out(runtime_);
    Run(macro.bodies[0], frame, out);
    line_ = calling_line;
    return out.Finish();
  }

  void PassArguments(const Signature& signature, const Arguments& arguments, Frame& frame) {
    const std::span<const std::string_view> names = signature.parameters;
    const std::span<const Value> positional = arguments.positional();
    const size_t taken = std::min(names.size(), positional.size());
    std::ranges::copy(positional.first(taken), frame.slots);
    if (signature.varargs) {
      const Value rest = Value::Sequence(Kind::kTuple, positional.subspan(taken));
      frame.slots[*signature.varargs] = Collect(runtime_, rest).Finish(Kind::kTuple);
    } else if (taken < positional.size()) {
      Fail("a macro takes %d arguments, and was given %d", names.size(), positional.size());
    }

    const std::span<const Entry> keywords = arguments.keywords();
    runtime_.Spend(keywords.size() * names.size());
    Dict* const others = signature.kwargs ? Dict::Make(runtime_, keywords.size()) : nullptr;
    if (others != nullptr) frame.slots[*signature.kwargs] = Value::Of(others);
    for (const auto& [name, value] : keywords) {
      const size_t index = std::ranges::find(names.subspan(taken), name.text()) - names.begin();
      if (index < names.size()) {
        frame.slots[index] = value;
      } else if (signature.caller && name.text() == "caller") {
        frame.slots[*signature.caller] = value;
      } else if (others != nullptr) {
        others->Set(runtime_, name, value);
      } else {
        Fail("a macro does not take the argument %s", Quoted(name.text()));
      }
    }

    const size_t first_default = names.size() - signature.defaults.size();
    for (size_t i = std::max(taken, first_default); i < names.size(); ++i) {
      const auto names_it = [&](const Entry& entry) { return entry.key.text() == names[i]; };
      if (std::ranges::any_of(keywords, names_it)) continue;
      frame.slots[i] = evaluator_.Evaluate(signature.defaults[i - first_default], frame);
    }
  }

  Runtime& runtime_;
  Evaluator evaluator_;
  uint32_t line_ = 0;  // Of the statement that is running.
};

}  // namespace

void Interpret(const Program& program, std::span<const Value> globals, TextWriter& out) {
  Interpreter interpreter(out.runtime(), globals);
  try {
    interpreter.RunScope(program.body, nullptr, out);
  } catch (const Failure& failure) {
    if (failure.kind() == Failure::Kind::kRefusal) throw;
    throw Failure(failure.kind(),
                  WithContext(SafeFormat("line %d", interpreter.line()), failure.status()));
  }
}

}  // namespace tokenfeed::jinja
