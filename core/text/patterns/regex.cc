#include "core/text/patterns/regex.h"

#include <oniguruma.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <ctime>
#include <mutex>
#include <new>
#include <optional>
#include <string>
#include <utility>

#include "core/base/allocation.h"
#include "core/base/status.h"
#include "core/base/work_context.h"
#include "core/text/patterns/regex_encoding.h"
#include "core/text/unicode_classes.h"
#include "core/text/utf8.h"

namespace tokenfeed {
namespace {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)

// These limits bound the stack that compiling takes: Oniguruma recurses into nested groups, and
// into groups that are called with \g.
constexpr unsigned kMaxParseDepth = 128;
constexpr int kMaxCalls = 16;

// A point is an entry of Oniguruma's backtracking stack. A greedy repeat pushes one for each
// character.
constexpr size_t kBytesPerPoint = 32;
constexpr unsigned kMaxPoints = 1 << 25;
// A match within these limits takes about a millisecond and a megabyte at most.
constexpr unsigned kMaxQuickPoints = 1 << 15;
constexpr unsigned kMaxQuickRetries = 1 << 17;

// Put before a pattern, this calls us whenever a match is tried at a new position.
constexpr const char* kCallout = "(?{try})";

template <auto Free>
struct Deleter {
  void operator()(auto* object) const { Free(object); }
};
void FreeRegion(OnigRegion* region) { onig_region_free(region, /*free_self=*/1); }

using Program = std::unique_ptr<OnigRegexType, Deleter<onig_free>>;
using Region = std::unique_ptr<OnigRegion, Deleter<FreeRegion>>;
using MatchParam = std::unique_ptr<OnigMatchParam, Deleter<onig_free_match_param>>;

const OnigUChar* Bytes(std::string_view text) {
  return reinterpret_cast<const OnigUChar*>(text.data());
}

// Tells when a search has had its share of the CPU. Oniguruma's own count of retries cannot: it
// misses the rescanning that makes `\s+x` quadratic, and starts over with each match.
class TimeLimit {
 public:
  explicit TimeLimit(size_t text_size) : allowance_(1s + text_size * 1us) {}

  bool IsSpent() {
    // The thread's clock takes a system call, so it is read only when the coarse one has ticked.
    const std::chrono::nanoseconds tick = Read(CLOCK_MONOTONIC_COARSE);
    if (std::exchange(tick_, tick) == tick) return false;
    const std::chrono::nanoseconds used = Read(CLOCK_THREAD_CPUTIME_ID);
    if (!deadline_) deadline_ = used + allowance_;
    return used > *deadline_;
  }

 private:
  static std::chrono::nanoseconds Read(clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return time.tv_sec * 1s + time.tv_nsec * 1ns;
  }

  std::chrono::nanoseconds allowance_;
  std::chrono::nanoseconds tick_ = Read(CLOCK_MONOTONIC_COARSE);
  std::optional<std::chrono::nanoseconds> deadline_;
};

// One pattern, compiled twice. `pausing` is slower, but passes checkpoints within a single match.
struct Programs {
  Program quick;
  Program pausing;
};

// The searches of one text. They start with the quick program and low limits. A match that needs
// more is tried again with the pausing program, and with a stack that is reserved beforehand.
class Search {
 public:
  Search(const Programs& programs, std::string_view text)
      : programs_(programs), text_(text), time_(text.size()) {
    if (!limits_ || !region_) throw std::bad_alloc();
    onig_set_callout_user_data_of_match_param(limits_.get(), &time_);
    onig_set_progress_callout_of_match_param(limits_.get(), BeforeEachPosition);
    SetLimits(kMaxQuickRetries);
  }

  // Returns Oniguruma's result.
  int From(size_t from) {
    const OnigUChar* const end = Bytes(text_) + text_.size();
    while (true) {
      const Program& program = is_quick() ? programs_.quick : programs_.pausing;
      const int result =
          onig_search_with_param(program.get(), Bytes(text_), end, Bytes(text_) + from, end,
                                 region_.get(), ONIG_OPTION_NONE, limits_.get());
      if (result == ONIG_ABORT) throw Interrupted();
      if (result == ONIGERR_MEMORY) throw std::bad_alloc();
      Checkpoint();
      const bool needs_more = (result == ONIGERR_MATCH_STACK_LIMIT_OVER && points_ < kMaxPoints) ||
                              (result == ONIGERR_RETRY_LIMIT_IN_MATCH_OVER && is_quick());
      if (!needs_more) return result;
      points_ = std::min(4 * points_, kMaxPoints);
      stack_.Resize(points_ * kBytesPerPoint);
      // The time is checked only between positions, so this bounds the work at one.
      SetLimits(10'000'000 + 16 * text_.size());
    }
  }

  // Of the last search, if it found one.
  Span match() const { return Span(region_->beg[0], region_->end[0]); }

 private:
  // An exception must not pass through Oniguruma, which would leak its stack.
  static int BeforeEachPosition(OnigCalloutArgs* /*arguments*/, void* time) {
    try {
      Checkpoint();
    } catch (const Interrupted&) {
      return ONIG_ABORT;
    }
    if (static_cast<TimeLimit*>(time)->IsSpent()) return ONIGERR_RETRY_LIMIT_IN_SEARCH_OVER;
    return ONIG_CALLOUT_SUCCESS;
  }

  bool is_quick() const { return points_ == kMaxQuickPoints; }

  void SetLimits(uint64_t retries) {
    onig_set_match_stack_limit_size_of_match_param(limits_.get(), points_);
    onig_set_retry_limit_in_match_of_match_param(limits_.get(), retries);
  }

  const Programs& programs_;
  std::string_view text_;
  TimeLimit time_;
  MatchParam limits_{onig_new_match_param()};
  Region region_{onig_region_new()};
  unsigned points_ = kMaxQuickPoints;
  Reservation stack_;
};

class Regex final : public Pattern {
 public:
  Regex(std::string_view source, Programs programs)
      : source_(source), programs_(std::move(programs)) {}

  absl::Status ForEachMatch(std::string_view text,
                            absl::FunctionRef<void(Span)> on_match) const override {
    if (text.empty()) return absl::OkStatus();
    Search search(programs_, text);
    std::optional<uint32_t> last_end;
    for (size_t from = 0; from <= text.size();) {
      const int result = search.From(from);
      if (result == ONIG_MISMATCH) break;
      if (result < 0) {
        return InvalidArgument("the pattern %s needs too much time or memory on this text",
                               Quoted(source_));
      }
      const Span match = search.match();
      if (match.end == last_end) {
        from = utf8::Ceil(text, from + 1);
        continue;
      }
      // With \K in a look-behind, a match can claim to start inside the one before it.
      on_match({std::max(match.start, last_end.value_or(0)), match.end});
      last_end = from = match.end;
    }
    return absl::OkStatus();
  }

 private:
  std::string source_;
  Programs programs_;
};

void InitializeLibrary() {
  OnigEncoding utf8 = ONIG_ENCODING_UTF8;
  onig_initialize(&utf8, 1);
  onig_set_parse_depth_limit(kMaxParseDepth);
}

// Counts the \g calls in `source`. It may count too many, as it takes an escaped "\\g" for one too.
int CountCalls(std::string_view source) {
  int count = 0;
  for (size_t at = 0; (at = source.find("\\g", at)) != std::string_view::npos; ++at) ++count;
  return count;
}

absl::StatusOr<Program> CompileProgram(std::string_view source, OnigEncoding encoding) {
  if (CountCalls(source) > kMaxCalls) return InvalidArgument("it has over %d \\g calls", kMaxCalls);
  OnigRegex program = nullptr;
  OnigErrorInfo details{};
  const int error = onig_new(&program, Bytes(source), Bytes(source) + source.size(),
                             ONIG_OPTION_NONE, encoding, ONIG_SYNTAX_ONIGURUMA, &details);
  if (error == ONIG_NORMAL) return Program(program);
  std::array<OnigUChar, ONIG_MAX_ERROR_MESSAGE_LEN> message{};
  const int size = onig_error_code_to_str(message.data(), error, &details);
  std::string cause;
  utf8::AppendLossy(std::string(message.data(), message.data() + size), cause);
  return absl::InvalidArgumentError(cause);
}

// From Oniguruma 6.9.9 on, \p{Word} is another spelling of \w, with its odd view of Latin-1.
std::string RespellWordClass(std::string_view source) {
  std::string result(source);
  for (size_t at = result.find('\\'); at != std::string::npos; at = result.find('\\', at + 2)) {
    const std::string_view escape = std::string_view(result).substr(at);
    if (!escape.starts_with("\\p{") && !escape.starts_with("\\P{")) continue;
    const size_t close = escape.find('}');
    if (close == std::string_view::npos) break;
    const bool has_caret = escape[3] == '^';
    const std::string_view name = escape.substr(0, close).substr(has_caret ? 4 : 3);
    if (unicode::FindClass(name) != unicode::FindClass("Word")) continue;
    result.replace(at, close + 1, (escape[1] == 'P') == has_caret ? "\\w" : "\\W");
  }
  return result;
}

absl::StatusOr<Programs> CompilePrograms(std::string_view source) {
  // Oniguruma calls back into code that allocates and passes checkpoints, which must not throw.
  const WorkContext::Scope outside(nullptr);
  static std::once_flag once;
  std::call_once(once, InitializeLibrary);
  // The source is compiled by itself first. An invalid one such as "*" could become valid with the
  // callout before it.
  TF_RETURN_IF_ERROR(CompileProgram(source, Unicode16Encoding()).status());
  const std::string whole = kCallout + RespellWordClass(source);
  Programs programs;
  TF_ASSIGN_OR_RETURN(programs.quick, CompileProgram(whole, Unicode16Encoding()));
  TF_ASSIGN_OR_RETURN(programs.pausing, CompileProgram(whole, PausingUnicode16Encoding()));
  return programs;
}

}  // namespace

absl::StatusOr<std::unique_ptr<const Pattern>> CompileRegex(std::string_view source) {
  absl::StatusOr<Programs> programs = CompilePrograms(source);
  if (!programs.ok()) {
    return InvalidArgument("the pattern %s does not compile: %s", Quoted(source),
                           programs.status().message());
  }
  return std::make_unique<Regex>(source, *std::move(programs));
}

}  // namespace tokenfeed
