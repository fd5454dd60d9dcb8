// The tree of a template. The parser makes it, and BindNames fills in where its variables are.

#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/chat/jinja/builtins/builtins.h"
#include "core/chat/jinja/operators.h"
#include "core/chat/jinja/value.h"

namespace tokenfeed::jinja {

// Where a variable is kept: in the frame that is `hops` scopes further out, or among the globals.
struct Place {
  static constexpr uint32_t kGlobal = UINT32_MAX;

  uint32_t hops = kGlobal;
  uint32_t index = 0;
};

struct Expression {
  enum class Type : uint8_t {
    kConstant,    // `value`
    kVariable,    // `value` is its name.
    kList,        // [operands...]
    kTuple,       // (operands...)
    kDict,        // {operands[0]: operands[1], ...}
    kAttribute,   // operands[0].name, where `value` is the name.
    kItem,        // operands[0][operands[1]]
    kSlice,       // operands[0][operands[1]:operands[2]:operands[3]]
    kCall,        // operands[0](arguments), which are the other operands.
    kFilter,      // operands[0] | name(arguments)
    kTest,        // operands[0] is name(arguments)
    kKeyword,     // As an argument: name=operands[0]
    kSpread,      // As an argument: *operands[0]
    kSpreadDict,  // As an argument: **operands[0]
    kNot,
    kNegative,
    kPositive,
    kBinary,  // `binary`(operands[0], operands[1])
    kAnd,
    kOr,
    kChain,       // operands[0], and then a kComparison for each further operand, as in a < b < c.
    kComparison,  // `builtin` tests what comes before with operands[0]. `negated` is for `not in`.
    kCondition,   // operands[1] if operands[0] else operands[2]
    kCaptured,    // The text of the block that a filter is applied to.
  };

  Type type = Type::kConstant;
  uint32_t line = 0;
  uint32_t height = 1;
  Value value;
  std::vector<Expression> operands;
  Place place;
  Builtin builtin = nullptr;  // Null for a filter or test that does not exist.
  BinaryOperator binary = nullptr;
  bool negated = false;
  // For a kAttribute: whether no type has a method of this name. If so, on a dict it can only mean
  // an item.
  bool is_no_method = false;

  std::string_view name() const { return value.text(); }
};

// The variables that a body assigns. Each run of the body has a frame of them.
struct Scope {
  struct Slot {
    std::string_view name;
    // The variable outside whose value it starts with. With none, it starts undefined.
    std::optional<Place> initial;
  };

  std::vector<Slot> slots;
};

struct Statement;

struct Body {
  std::vector<Statement> statements;
  Scope scope;  // Empty for the branches of `if`, which are no scopes.
};

// What a macro, or the body of a `call` block, takes. The parameters are its scope's first slots.
struct Signature {
  std::vector<std::string_view> parameters;
  std::vector<Expression> defaults;  // Of the last parameters.
  // The slots of the variables of these names, if the body uses them.
  std::optional<uint32_t> varargs;
  std::optional<uint32_t> kwargs;
  std::optional<uint32_t> caller;
};

struct Statement {
  enum class Type : uint8_t {
    kPrint,       // {{ values[0] }}, or plain text.
    kIf,          // bodies[i] for the first values[i] that is true. A further body is `else`.
    kFor,         // for targets[0] in values[0] if values[1]. See the constants below.
    kSet,         // set targets[0] = values[0]
    kSetBlock,    // set targets[0] to values[0], which filters the text of bodies[0].
    kFilter,      // Prints values[0], which filters the text of bodies[0].
    kMacro,       // Sets targets[0] to a macro of `signature` and bodies[0].
    kCall,        // Prints the call values[0], with such a macro as its `caller`.
    kWith,        // bodies[0], with each of `targets` set to its value.
    kGeneration,  // bodies[0], marked.
    kBreak,
    kContinue,
  };

  // The bodies of a loop. That of its condition has no statements, and is there for its scope, in
  // which targets[1] stands for the loop's target.
  static constexpr size_t kLoopBody = 0;
  static constexpr size_t kLoopElse = 1;
  static constexpr size_t kLoopCondition = 2;

  Type type = Type::kPrint;
  uint32_t line = 0;
  // A target is a kVariable, a namespace's kAttribute, or a kTuple of targets.
  std::vector<Expression> targets;
  std::vector<Expression> values;
  std::vector<Body> bodies;
  Signature signature;
  bool recursive = false;
};

struct Program {
  Body body;
  // The variables that the caller or the library may give.
  std::vector<std::string_view> globals;
  bool has_generation_marks = false;
  // What all names and strings in the tree are views of.
  std::deque<std::string> strings;
};

}  // namespace tokenfeed::jinja
