#include "core/chat/jinja/template.h"

#include <algorithm>

#include "core/base/pacing.h"
#include "core/chat/jinja/binder.h"
#include "core/chat/jinja/content_loops.h"
#include "core/chat/jinja/dict.h"
#include "core/chat/jinja/interpreter.h"
#include "core/chat/jinja/parser.h"
#include "core/chat/jinja/sequence.h"
#include "core/text/utf8.h"

namespace tokenfeed::jinja {

void Rendering::Truncate(size_t size) {
  text.resize(size);
  const auto last = std::ranges::lower_bound(runs, size, {}, &Run::end);
  runs.erase(size == 0 ? last : last + 1, runs.end());
  if (!runs.empty()) runs.back().end = size;
}

absl::StatusOr<Template> Template::Compile(std::string_view source) {
  if (source.size() > kMaxSourceBytes) {
    return InvalidArgument("it is longer than the limit of %d bytes", kMaxSourceBytes);
  }
  if (const size_t valid = utf8::ValidPrefix(source); valid < source.size()) {
    return InvalidArgument("line %d: it is not valid UTF-8",
                           1 + std::ranges::count(source.substr(0, valid), '\n'));
  }
  auto program = std::make_shared<Program>();
  try {
    Parse(source, *program);
    BindNames(*program);
  } catch (const Failure& failure) {
    return failure.status();
  }
  return Template(std::move(program));
}

Rendering Template::Render(Runtime& runtime, const Dict& variables, size_t messages) const {
  const Runtime::Savepoint savepoint = runtime.Save();
  ListWriter globals(runtime, program_->globals.size());
  for (const std::string_view name : program_->globals) {
    const Value* const given = variables.Find(runtime, name);
    globals.Add(given != nullptr ? *given : GetGlobal(runtime, name));
  }
  runtime.ownership().Reset(messages);
  TextWriter out(runtime);
  Interpret(*program_, globals.items(), out);

  Rendering rendering;
  PacedAppend(rendering.text, out.bytes());
  rendering.runs.reserve(out.runs().size());
  PacedForEach(out.runs(), [&](Run run) {
    run.origin.owner = runtime.ownership().Resolve(run.origin.owner);
    if (!rendering.runs.empty() && rendering.runs.back().origin == run.origin) {
      rendering.runs.pop_back();
    }
    rendering.runs.push_back(run);
  });
  rendering.hosts.reserve(messages + 1);
  for (uint32_t owner = 0; owner <= messages; ++owner) {
    CheckpointNear(owner);
    rendering.hosts.push_back(runtime.ownership().HostOf(owner));
  }
  runtime.Rewind(savepoint);
  return rendering;
}

bool Template::has_generation_marks() const { return program_->has_generation_marks; }

bool Template::loops_over_content() const { return LoopsOverContent(*program_); }

}  // namespace tokenfeed::jinja
