#include <utility>

#include "core/base/pacing.h"
#include "core/base/status.h"
#include "core/text/utf8.h"
#include "core/tokenizer/decoders/step.h"
#include "core/tokenizer/models/fallbacks.h"

namespace tokenfeed {
namespace {

class Map final : public DecodeStep {
 public:
  explicit Map(TokenMap map) : map_(std::move(map)) {}

  absl::Status Run(const StringList& in, bool /*last*/, StepState& state,
                   StringList& out) const override {
    std::string token;
    for (size_t i = 0; i < in.size(); ++i) {
      CheckpointNear(i);
      token.clear();
      PacedAppend(token, in[i]);
      TF_RETURN_IF_ERROR(map_(!std::exchange(state.started, true), token));
      out.push_back(token);
    }
    return absl::OkStatus();
  }

 private:
  TokenMap map_;
};

// Makes one token of each run of tokens like <0xE8>, or one U+FFFD for each of them if the run as a
// whole is not UTF-8.
class ByteFallback final : public DecodeStep {
 public:
  explicit ByteFallback(bool may_cut) : may_cut_(may_cut) {}

  absl::Status Run(const StringList& in, bool last, StepState& state,
                   StringList& out) const override {
    std::string& run = state.held;
    for (size_t i = 0; i < in.size(); ++i) {
      CheckpointNear(i);
      const std::string_view token = in[i];
      if (const auto byte = token.size() == 6 ? ByteTokens::Parse(token) : std::nullopt) {
        state.Hold(*byte);
        continue;
      }
      if (!run.empty()) Flush(run.size(), run, out);
      out.push_back(token);
    }
    if (last || may_cut_) Flush(run.size() - (last ? 0 : utf8::IncompleteSuffix(run)), run, out);
    return absl::OkStatus();
  }

 private:
  static void Flush(size_t size, std::string& run, StringList& out) {
    const std::string_view bytes(run.data(), size);
    if (utf8::ValidPrefix(bytes) < size) {
      for (size_t i = 0; i < size; ++i) {
        CheckpointNear(i);
        out.push_back(utf8::kReplacementCharacter);
      }
    } else if (size > 0) {
      out.push_back(bytes);
    }
    run.erase(0, size);
  }

  bool may_cut_;
};

// Replaces each end-of-word suffix, such as "</w>", with a space. In the last token it is deleted.
class Suffix final : public DecodeStep {
 public:
  Suffix(std::string suffix, bool may_cut) : suffix_(std::move(suffix)), may_cut_(may_cut) {}

  absl::Status Run(const StringList& in, bool last, StepState& state,
                   StringList& out) const override {
    const auto flush = [&](std::string_view content) {
      if (!std::exchange(state.started, false)) return;
      ReplaceAll(suffix_, content, state.held);
      out.push_back(state.held);
    };
    for (size_t i = 0; i < in.size(); ++i) {
      CheckpointNear(i);
      flush(" ");
      state.held = in[i];
      state.started = true;
    }
    if (last) {
      flush("");
    } else if (may_cut_ && state.started && !suffix_.empty()) {
      const size_t stem = std::min(state.held.find(suffix_), state.held.size());
      out.push_back({state.held.data(), stem});
      state.held.erase(0, stem);
    }
    return absl::OkStatus();
  }

 private:
  std::string suffix_;
  bool may_cut_;
};

class DropRepeats final : public DecodeStep {
 public:
  absl::Status Run(const StringList& in, bool /*last*/, StepState& state,
                   StringList& out) const override {
    for (size_t i = 0; i < in.size(); ++i) {
      CheckpointNear(i);
      if (std::exchange(state.started, true) && state.held == in[i]) continue;
      state.held = in[i];
      out.push_back(in[i]);
    }
    return absl::OkStatus();
  }
};

class DropEmpty final : public DecodeStep {
 public:
  absl::Status Run(const StringList& in, bool /*last*/, StepState& /*state*/,
                   StringList& out) const override {
    for (size_t i = 0; i < in.size(); ++i) {
      CheckpointNear(i);
      if (!in[i].empty()) out.push_back(in[i]);
    }
    return absl::OkStatus();
  }
};

}  // namespace

std::unique_ptr<const DecodeStep> MapStep(TokenMap map) {
  return std::make_unique<const Map>(std::move(map));
}

std::unique_ptr<const DecodeStep> ByteFallbackStep(bool may_cut) {
  return std::make_unique<const ByteFallback>(may_cut);
}

std::unique_ptr<const DecodeStep> SuffixStep(std::string suffix, bool may_cut) {
  return std::make_unique<const Suffix>(std::move(suffix), may_cut);
}

std::unique_ptr<const DecodeStep> DropRepeatsStep() {
  return std::make_unique<const DropRepeats>();
}

std::unique_ptr<const DecodeStep> DropEmptyStep() { return std::make_unique<const DropEmpty>(); }

void ReplaceAll(std::string_view pattern, std::string_view content, std::string& text) {
  if (PacedFind(text, pattern) == std::string::npos) return;
  std::string result;
  std::string_view rest = text;
  for (size_t at = 0; (at = PacedFind(rest, pattern)) != std::string_view::npos;) {
    Checkpoint();
    PacedAppend(result, rest.substr(0, at));
    PacedAppend(result, content);
    rest.remove_prefix(at + pattern.size());
    if (!pattern.empty()) continue;
    if (rest.empty()) break;
    result.append(rest.substr(0, utf8::SizeOf(rest[0])));
    rest.remove_prefix(utf8::SizeOf(rest[0]));
  }
  PacedAppend(result, rest);
  text = std::move(result);
}

}  // namespace tokenfeed
