#pragma once

#include <cstdint>
#include <span>

#include "core/chat/jinja/runtime.h"
#include "core/chat/jinja/syntax.h"
#include "core/chat/jinja/value.h"

namespace tokenfeed::jinja {

// The variables of one run of a scope. It lives in the runtime.
struct Frame {
  Frame* outer = nullptr;
  Value* slots = nullptr;
};

// Computes expressions, and keeps variables. Every method may throw Failure.
class Evaluator {
 public:
  // `globals` are the values of Program::globals.
  Evaluator(Runtime& runtime, std::span<const Value> globals)
      : runtime_(runtime), globals_(globals) {}

  Frame& Enter(const Scope& scope, Frame* outer);

  Value Evaluate(const Expression& expression, Frame& frame);
  // A call that also passes `caller`.
  Value CallWith(const Expression& call, Frame& frame, const Value& caller);
  // Applies the filters of a block to its text.
  Value Filter(const Expression& filters, Frame& frame, const Value& text);

  void Assign(const Expression& target, const Value& value, Frame& frame);

 private:
  const Value& Read(Place place, const Frame& frame) const;
  Value Compute(const Expression& expression, Frame& frame);
  Value BuildSequence(const Expression& expression, Frame& frame);
  Value BuildDict(const Expression& expression, Frame& frame);
  Value Slice(const Expression& expression, Frame& frame);
  Value Compare(const Expression& chain, Frame& frame);
  Value Apply(const Expression& filter_or_test, const Value& subject, Frame& frame);
  Arguments Gather(const Expression& call, Frame& frame, const Value* caller);

  Runtime& runtime_;
  std::span<const Value> globals_;
};

}  // namespace tokenfeed::jinja
