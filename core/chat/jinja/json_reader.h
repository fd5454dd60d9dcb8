#pragma once

#include <memory>
#include <string_view>

#include "absl/functional/function_ref.h"

#include "core/chat/jinja/runtime.h"
#include "core/chat/jinja/value.h"

namespace tokenfeed::jinja {

// Reads JSON as Python's json.loads does: keys keep their order, and 2.0 stays a float. It keeps
// its working memory from one text to the next. Not thread-safe.
class JsonReader {
 public:
  JsonReader();
  ~JsonReader();

  // Reads an array or an object. Every value and key gets `origin`. Throws Failure for any other
  // text, saying what is wrong with it.
  Value Read(Runtime& runtime, std::string_view json, Origin origin = {});

 private:
  class Parser;

  std::unique_ptr<Parser> parser_;
};

// Gives `origin` to a value that was read, and to all that it holds, in place.
void Reattribute(const Value& value, Origin origin);

}  // namespace tokenfeed::jinja
