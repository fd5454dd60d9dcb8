#include "core/text/pattern.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/base/pacing.h"
#include "core/base/status.h"
#include "core/text/byte_finder.h"
#include "core/text/patterns/class_run.h"
#include "core/text/patterns/regex.h"
#include "core/text/utf8.h"

namespace tokenfeed {
namespace {

// A text, not empty, that stands for itself.
class Literal final : public Pattern {
 public:
  explicit Literal(std::string text) : text_(std::move(text)), first_byte_(text_.substr(0, 1)) {}

  absl::Status ForEachMatch(std::string_view text,
                            absl::FunctionRef<void(Span)> on_match) const override {
    ByteFinder finder(text, first_byte_);
    for (size_t at = Find(text, finder, 0); at < text.size();) {
      on_match(Span(at, at + text_.size()));
      at = Find(text, finder, at + text_.size());
    }
    return absl::OkStatus();
  }

  bool StopsAt(char ascii) const override { return text_.find(ascii) == std::string::npos; }

 private:
  // A longer literal is found with memmem. Comparing it wherever its first byte occurs could take
  // quadratic time.
  static constexpr size_t kShort = 16;

  // The next match's start, or the text's size.
  size_t Find(std::string_view text, ByteFinder& finder, size_t from) const {
    if (text_.size() > kShort) return FindLong(text, from);
    size_t at = finder.Next(from);
    if (text_.size() == 1) return at;
    while (at < text.size() && !text.substr(at).starts_with(text_)) at = finder.Next(at + 1);
    return at;
  }

  size_t FindLong(std::string_view text, size_t from) const {
    for (const size_t step = std::max(kPartSize, text_.size()); from < text.size(); from += step) {
      Checkpoint();
      const std::string_view part = text.substr(from, step + text_.size());
      const void* found = memmem(part.data(), part.size(), text_.data(), text_.size());
      if (found != nullptr) return static_cast<const char*>(found) - text.data();
    }
    return text.size();
  }

  std::string text_;
  ByteSet first_byte_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<const Pattern>> Pattern::Compile(const PatternSpec& spec) {
  if (!utf8::IsValid(spec.text)) return InvalidArgument("a pattern is not valid UTF-8");
  if (!spec.is_regex && !spec.text.empty()) return std::make_unique<Literal>(spec.text);
  TF_ASSIGN_OR_RETURN(std::unique_ptr<const Pattern> regex, CompileRegex(spec.text));
  if (std::unique_ptr<const Pattern> run = CompileClassRun(spec.text)) return run;
  return regex;
}

}  // namespace tokenfeed
