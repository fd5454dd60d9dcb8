#include "core/formats/tiktoken_pattern.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "core/base/status.h"
#include "core/text/utf8.h"

namespace tokenfeed {
namespace {

constexpr size_t kMaxPatternBytes = 16'384;

// Patterns that tiktoken publishes, each with a spelling that finds the same words and that the
// vector scanners know.
constexpr auto kEquivalents = std::to_array<std::pair<std::string_view, std::string_view>>({
    {R"('(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s)",
     R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)"},
    {kCl100kPattern, R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3})"
                     R"(| ?[^\s\p{L}\p{N}]+[\r\n]*|\s+\z|\s*[\r\n]+|\s+(?!\S)|\s+)"},
});

// Leaves it to Oniguruma to find a pattern malformed.
class Translator {
 public:
  explicit Translator(std::string_view pattern) : rest_(pattern) {}

  absl::StatusOr<std::string> Run() && {
    while (!rest_.empty()) {
      if (rest_.starts_with('(')) {
        TF_RETURN_IF_ERROR(OpenGroup());
      } else if (rest_.starts_with(')') && !groups_.empty()) {
        atom_ = groups_.back();
        groups_.pop_back();
        Copy(1);
      } else if (rest_.starts_with('{')) {
        Interval();
      } else {
        atom_ = out_.size();
        Atom();
      }
    }
    return std::move(out_);
  }

 private:
  void Copy(size_t size) {
    out_ += rest_.substr(0, size);
    rest_.remove_prefix(std::min(size, rest_.size()));
  }
  void CopyThrough(char last) { Copy(std::min(rest_.find(last), rest_.size()) + 1); }

  bool Rewrite(std::string_view from, std::string_view to) {
    if (!rest_.starts_with(from)) return false;
    rest_.remove_prefix(from.size());
    out_ += to;
    return true;
  }

  absl::Status OpenGroup() {
    groups_.push_back(out_.size());
    if (rest_.starts_with("(?")) {
      const std::string_view flags = rest_.substr(2, rest_.find_first_of(":)=!<>", 2) - 2);
      if (flags.find_first_not_of("i-") != std::string_view::npos) {
        return InvalidArgument("the flags %s are not supported", Quoted(flags));
      }
    }
    Copy(1);
    return absl::OkStatus();
  }

  void Interval() {
    CopyThrough('}');
    if (Rewrite("+", ")")) out_.insert(atom_, "(?>");
  }

  void Atom() {
    if (Rewrite("^", R"(\A)") || Rewrite("$", R"(\z)")) return;
    int depth = 0;  // Of character classes.
    do {
      if (Rewrite("[^]", R"([^\])") || Rewrite("[]", R"([\])") || Rewrite("[", "[")) {
        ++depth;
      } else if (depth > 0 && Rewrite("]", "]")) {
        --depth;
      } else {
        Character();
      }
    } while (depth > 0 && !rest_.empty());
  }

  void Character() {
    if (rest_.size() < 3 || rest_[0] != '\\') {
      Copy(rest_[0] == '\\' ? 2 : utf8::SizeOf(rest_[0]));
      return;
    }
    const bool is_class = rest_[1] == 'p' || rest_[1] == 'P';
    if (rest_[2] == '{' && (is_class || rest_[1] == 'x')) {
      CopyThrough('}');
    } else if (is_class) {
      Copy(2);
      out_ += '{';
      Copy(utf8::SizeOf(rest_[0]));
      out_ += '}';
    } else if (rest_[1] == 'x' || rest_[1] == 'u') {
      // A code point, where Oniguruma would take \xE9 for a byte.
      const size_t digits = rest_[1] == 'x' ? 2 : 4;
      rest_.remove_prefix(2);
      out_ += R"(\x{)";
      Copy(digits);
      out_ += '}';
    } else {
      Copy(1 + utf8::SizeOf(rest_[1]));
    }
  }

  std::string_view rest_;
  std::string out_;
  size_t atom_ = 0;             // Where in `out_` the thing starts that a quantifier would repeat.
  std::vector<size_t> groups_;  // Where the open groups start.
};

}  // namespace

absl::StatusOr<std::string> TranslateTiktokenPattern(std::string_view pattern) {
  if (pattern.size() > kMaxPatternBytes) {
    return InvalidArgument("the pattern is longer than %d bytes", kMaxPatternBytes);
  }
  for (const auto& [published, equivalent] : kEquivalents) {
    if (pattern == published) return std::string(equivalent);
  }
  return Translator(pattern).Run();
}

}  // namespace tokenfeed
