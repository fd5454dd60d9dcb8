// Jinja, as transformers configures it for chat templates.

#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

#include "core/chat/jinja/origin.h"

namespace tokenfeed::jinja {

class Dict;
class Runtime;
struct Program;

// Output, with the origin of every byte.
struct Rendering {
  std::string text;
  std::vector<Run> runs;  // None is empty, and neighbours differ.
  // For each message, indexed by its owner number: the message within whose turn the template wrote
  // it, as some templates write a tool's result within the turn that called the tool. If there is
  // none, the entry is 0 or the message itself.
  std::vector<uint32_t> hosts;

  // Keeps the first `size` bytes.
  void Truncate(size_t size);
};

// A compiled Jinja template. Copies share the compiled program. Immutable and thread-safe.
class Template {
 public:
  static constexpr size_t kMaxSourceBytes = 1 << 20;

  // INVALID_ARGUMENT names the line of what is wrong or not supported.
  static absl::StatusOr<Template> Compile(std::string_view source);

  // `variables` live in `runtime`. The owners in their origins are at most `messages`, as are those
  // in the result. Throws Failure.
  Rendering Render(Runtime& runtime, const Dict& variables, size_t messages) const;

  bool has_generation_marks() const;

  // Whether some loop goes over a message's content, which then should be a list of parts.
  bool loops_over_content() const;

 private:
  explicit Template(std::shared_ptr<const Program> program) : program_(std::move(program)) {}

  std::shared_ptr<const Program> program_;
};

}  // namespace tokenfeed::jinja
