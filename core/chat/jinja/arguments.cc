#include "core/chat/jinja/arguments.h"

#include <algorithm>

#include "core/chat/jinja/failure.h"

namespace tokenfeed::jinja {

void Arguments::Match(std::span<const std::string_view> names, size_t required,
                      std::span<std::optional<Value>> values) const {
  if (positional_.size() > names.size()) {
    Fail("a call has %d arguments, and takes at most %d", positional_.size(), names.size());
  }
  std::ranges::copy(positional_, values.begin());
  for (const auto& [key, value] : keywords_) {
    const size_t index = std::ranges::find(names, key.text()) - names.begin();
    if (index == names.size()) Fail("a call has the unknown argument %s", Quoted(key.text()));
    if (values[index]) Fail("a call has the argument %s twice", Quoted(key.text()));
    values[index] = value;
  }
  for (size_t i = 0; i < required; ++i) {
    if (!values[i]) Fail("a call lacks the argument %s", Quoted(names[i]));
  }
}

}  // namespace tokenfeed::jinja
