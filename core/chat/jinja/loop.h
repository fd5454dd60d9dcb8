#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

#include "core/chat/jinja/runtime.h"
#include "core/chat/jinja/sequence.h"
#include "core/chat/jinja/value.h"

namespace tokenfeed::jinja {

// The state of a `for`, which templates see as `loop`. A loop's condition may depend on what its
// body has done, so an item is tested only once it is reached, or `loop.last` or the like needs it.
class Loop : public Object {
 public:
  // Moves to the next item, and returns it.
  std::optional<Value> Advance(Runtime& runtime);

  std::string_view type() const final { return "loop"; }
  Value Attribute(Runtime& runtime, std::string_view name) final;

 protected:
  // Throws Failure unless `source` is iterable. `depth` counts the recursive calls so far.
  Loop(Runtime& runtime, const Value& source, bool has_condition, size_t depth);
  ~Loop() = default;

  size_t depth() const { return depth_; }

  // Whether the item passes the condition.
  virtual bool Admits(const Value& item) = 0;

 private:
  static Value Cycle(Runtime& runtime, const Value& subject, const Arguments& arguments);
  static Value Changed(Runtime& runtime, const Value& subject, const Arguments& arguments);

  // Tests items until `count` have passed, and returns whether so many did.
  bool Reach(Runtime& runtime, size_t count);
  Value ItemOrUndefined(Runtime& runtime, size_t index);

  Iterator untested_;
  bool has_condition_;
  size_t depth_;
  Value items_;            // Those that have passed.
  std::span<Value> room_;  // For more of them. Empty if `items_` is the source itself.
  size_t reached_ = 0;     // How many items Advance has returned, the present one included.
  std::optional<Value> last_changed_;
};

}  // namespace tokenfeed::jinja
