#include "core/tokenizer/pre_tokenizers/scalar_splitters.h"

#include <utility>

#include "core/base/pacing.h"
#include "core/base/status.h"
#include "core/text/pattern.h"
#include "core/text/unicode.h"
#include "core/text/utf8.h"

namespace tokenfeed {
namespace {

// Makes words of the stretches of a text, each a delimiter or not. A stretch may be empty.
class WordJoiner {
 public:
  WordJoiner(SplitBehavior behavior, WordList& words) : behavior_(behavior), words_(words) {}

  void Add(Span stretch, bool is_delimiter) {
    if (!started_ || !Joins(is_delimiter)) {
      Flush();
      word_.start = stretch.start;
    }
    word_.end = stretch.end;
    if (is_delimiter && behavior_ == SplitBehavior::kRemoved) word_.start = word_.end;
    after_delimiter_ = is_delimiter;
    started_ = true;
  }

  void Flush() {
    if (!word_.empty()) words_.push_back(word_);
  }

 private:
  bool Joins(bool is_delimiter) const {
    switch (behavior_) {
      case SplitBehavior::kMergedWithPrevious:
        return is_delimiter && !after_delimiter_;
      case SplitBehavior::kMergedWithNext:
        return after_delimiter_ && !is_delimiter;
      case SplitBehavior::kContiguous:
        return is_delimiter == after_delimiter_;
      default:
        return false;
    }
  }

  SplitBehavior behavior_;
  WordList& words_;
  Span word_;
  bool started_ = false;
  bool after_delimiter_ = false;
};

class PatternSplitter final : public Splitter {
 public:
  PatternSplitter(std::unique_ptr<const Pattern> pattern, SplitBehavior behavior, bool invert)
      : pattern_(std::move(pattern)), behavior_(behavior), invert_(invert) {}

  absl::Status Split(std::string_view text, uint32_t base, SplitScratch& /*scratch*/,
                     WordList& words) const override {
    WordJoiner joiner(behavior_, words);
    uint32_t done = 0;
    const auto add_gap = [&](uint32_t end) {
      if (done < end) joiner.Add({base + done, base + end}, invert_);
    };
    TF_RETURN_IF_ERROR(pattern_->ForEachMatch(text, [&](Span match) {
      add_gap(match.start);
      joiner.Add({base + match.start, base + match.end}, !invert_);
      done = match.end;
    }));
    add_gap(text.size());
    joiner.Flush();
    return absl::OkStatus();
  }

 private:
  std::unique_ptr<const Pattern> pattern_;
  SplitBehavior behavior_;
  bool invert_;
};

class FixedLengthSplitter final : public Splitter {
 public:
  explicit FixedLengthSplitter(uint64_t length) : length_(length) {}

  absl::Status Split(std::string_view text, uint32_t base, SplitScratch& /*scratch*/,
                     WordList& words) const override {
    uint64_t count = 0;
    for (uint32_t at = 0; at < text.size(); at += utf8::SizeOf(text[at])) {
      CheckpointNear(at);
      if (count++ % length_ == 0) words.starts.push_back(base + at);
    }
    words.EndAt(base + text.size());
    return absl::OkStatus();
  }

 private:
  uint64_t length_;
};

class ScriptSplitter final : public Splitter {
 public:
  absl::Status Split(std::string_view text, uint32_t base, SplitScratch& /*scratch*/,
                     WordList& words) const override {
    uint8_t current = unicode::kAnyScript;
    for (uint32_t at = 0; at < text.size(); at += utf8::SizeOf(text[at])) {
      CheckpointNear(at);
      const uint8_t script = unicode::ScriptOf(utf8::CharAt(text, at).code);
      if (script == unicode::kAnyScript || script == current) continue;
      words.starts.push_back(base + at);
      current = script;
    }
    if (current != unicode::kAnyScript) words.EndAt(base + text.size());
    return absl::OkStatus();
  }
};

}  // namespace

absl::StatusOr<std::unique_ptr<const Splitter>> MakePatternSplitter(
    const pre_tokenizer_spec::Split& spec) {
  TF_ASSIGN_OR_RETURN(auto pattern, Pattern::Compile(spec.pattern));
  return std::make_unique<const PatternSplitter>(std::move(pattern), spec.behavior, spec.invert);
}

absl::StatusOr<std::unique_ptr<const Splitter>> MakeFixedLengthSplitter(uint64_t length) {
  if (length == 0) return InvalidArgument("FixedLength needs a positive length");
  return std::make_unique<const FixedLengthSplitter>(length);
}

std::unique_ptr<const Splitter> MakeScriptSplitter() {
  return std::make_unique<const ScriptSplitter>();
}

}  // namespace tokenfeed
