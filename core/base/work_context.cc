#include "core/base/work_context.h"

namespace tokenfeed {

void WorkContext::AnswerAlert() {
  alerted_.store(false, std::memory_order_relaxed);
  const Scope outside(nullptr);
  if (!Attend()) {
    Alert();  // So that every later checkpoint throws too.
    throw Interrupted();
  }
}

}  // namespace tokenfeed
