#include <algorithm>
#include <utility>

#include "core/base/pacing.h"
#include "core/text/utf8.h"
#include "core/tokenizer/decoders/step.h"

namespace tokenfeed {
namespace {

// A step that gives out a prefix of the text so far, changed, and holds back the rest.
class TextStep : public DecodeStep {
 public:
  absl::Status Run(const StringList& in, bool last, StepState& state, StringList& out) const final {
    std::string_view text = in.joined();
    if (!state.held.empty()) {
      PacedAppend(state.held, text);
      text = state.held;
    }
    out.push_back({});
    state.held = std::string(Consume(text, last, state, out));
    return absl::OkStatus();
  }

 private:
  // Extends the one string in `out`, and returns the end of `text` that is undecided.
  virtual std::string_view Consume(std::string_view text, bool last, StepState& state,
                                   StringList& out) const = 0;
};

class RepairUtf8 final : public TextStep {
  std::string_view Consume(std::string_view text, bool last, StepState& /*state*/,
                           StringList& out) const override {
    const std::string_view ready =
        text.substr(0, text.size() - (last ? 0 : utf8::IncompleteSuffix(text)));
    if (utf8::IsValid(ready)) {
      out.ExtendBack(ready);
    } else {
      std::string repaired;
      utf8::AppendLossy(ready, repaired);
      out.ExtendBack(repaired);
    }
    return text.substr(ready.size());
  }
};

class StripText final : public TextStep {
 public:
  StripText(std::string content, uint64_t start, uint64_t stop)
      : content_(std::move(content)), start_(start), stop_(stop) {}

 private:
  std::string_view Consume(std::string_view text, bool /*last*/, StepState& state,
                           StringList& out) const override {
    for (; !state.started && state.count < start_ && text.starts_with(content_); ++state.count) {
      text.remove_prefix(content_.size());
    }
    state.started = state.started || !text.empty();
    std::string_view ready = text;
    for (uint64_t i = 0; i < stop_ && ready.ends_with(content_); ++i) {
      ready.remove_suffix(content_.size());
    }
    out.ExtendBack(ready);
    return text.substr(ready.size());
  }

  std::string content_;
  uint64_t start_;
  uint64_t stop_;
};

class ReplaceText final : public TextStep {
 public:
  ReplaceText(std::string pattern, std::string content)
      : pattern_(std::move(pattern)), content_(std::move(content)) {}

 private:
  std::string_view Consume(std::string_view text, bool last, StepState& /*state*/,
                           StringList& out) const override {
    for (size_t at = 0; (at = PacedFind(text, pattern_)) != std::string_view::npos;) {
      Checkpoint();
      out.ExtendBack(text.substr(0, at));
      out.ExtendBack(content_);
      text.remove_prefix(at + pattern_.size());
    }
    size_t undecided = last ? 0 : std::min(text.size(), pattern_.size() - 1);
    while (!text.ends_with(std::string_view(pattern_).substr(0, undecided))) --undecided;
    out.ExtendBack(text.substr(0, text.size() - undecided));
    return text.substr(text.size() - undecided);
  }

  std::string pattern_;
  std::string content_;
};

class WholeText final : public DecodeStep {
 public:
  explicit WholeText(std::unique_ptr<const DecodeStep> step) : step_(std::move(step)) {}

  absl::Status Run(const StringList& in, bool last, StepState& state,
                   StringList& out) const override {
    PacedAppend(state.held, in.joined());
    if (!last) return absl::OkStatus();
    StringList whole;
    whole.push_back(state.held);
    StepState fresh;
    return step_->Run(whole, true, fresh, out);
  }

 private:
  std::unique_ptr<const DecodeStep> step_;
};

}  // namespace

std::unique_ptr<const DecodeStep> RepairUtf8Step() { return std::make_unique<const RepairUtf8>(); }

std::unique_ptr<const DecodeStep> StripTextStep(std::string content, uint64_t start,
                                                uint64_t stop) {
  return std::make_unique<const StripText>(std::move(content), start, stop);
}

std::unique_ptr<const DecodeStep> ReplaceTextStep(std::string pattern, std::string content) {
  return std::make_unique<const ReplaceText>(std::move(pattern), std::move(content));
}

std::unique_ptr<const DecodeStep> WholeTextStep(std::unique_ptr<const DecodeStep> step) {
  return std::make_unique<const WholeText>(std::move(step));
}

}  // namespace tokenfeed
