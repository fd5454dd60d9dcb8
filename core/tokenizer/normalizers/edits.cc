#include "core/tokenizer/normalizers/edits.h"

#include <algorithm>
#include <string>
#include <utility>

#include "core/base/pacing.h"
#include "core/base/status.h"
#include "core/text/unicode.h"
#include "core/text/utf8.h"

namespace tokenfeed {
namespace {

class Prepend final : public Normalizer {
 public:
  explicit Prepend(std::string prefix) : prefix_(std::move(prefix)) {}

  absl::Status Apply(Rewriter& text, bool continues) const override {
    if (continues) return absl::OkStatus();
    if (prefix_.empty()) {
      // The reference moves the first character's source to the prefix. With an empty prefix, that
      // leaves the character without a source.
      const size_t size = utf8::SizeOf(text.input()[0]);
      text.Replace(0, size, text.input().substr(0, size), Alignment::kBeforeText);
    } else {
      text.Replace(0, 0, prefix_, 0);
    }
    return absl::OkStatus();
  }

  bool KeepsSeams() const override { return true; }

 private:
  std::string prefix_;
};

class Strip final : public Normalizer {
 public:
  explicit Strip(normalizer_spec::Strip sides) : sides_(sides) {}

  absl::Status Apply(Rewriter& text, bool continues) const override {
    const std::string_view input = text.input();
    const auto is_space = [](utf8::Char c) { return unicode::Is(unicode::kWhitespace, c.code); };
    size_t start = 0;
    size_t end = input.size();
    while (sides_.left && !continues && start < end && is_space(utf8::CharAt(input, start))) {
      CheckpointNear(start);
      start += utf8::SizeOf(input[start]);
    }
    while (sides_.right && start < end && is_space(utf8::CharBefore(input, end))) {
      CheckpointNear(end);
      end = utf8::Floor(input, end - 1);
    }
    if (start > 0) text.Erase(0, start);
    if (end < input.size()) text.Erase(end, input.size());
    return absl::OkStatus();
  }

  bool KeepsSeams() const override { return true; }

 private:
  normalizer_spec::Strip sides_;
};

// Replaces each match with `content`. For offsets, the content counts as coming from the match's
// last character or, if the match is empty, from the character before it.
class Replace final : public Normalizer {
 public:
  Replace(std::unique_ptr<const Pattern> pattern, std::string content)
      : pattern_(std::move(pattern)), content_(std::move(content)) {}

  absl::Status Apply(Rewriter& text, bool /*continues*/) const override {
    static_assert(Alignment::kBeforeText == -1);
    return pattern_->ForEachMatch(text.input(), [&](Span match) {
      // `\s+` mostly finds the very space that it is to be replaced by.
      if (match.size() == 1 && content_.size() == 1 && text.input()[match.start] == content_[0]) {
        return;
      }
      text.Replace(match.start, match.end, content_, ptrdiff_t{match.end} - 1);
    });
  }

  // If matches stop at letters, the only one that can touch a seam is its space alone.
  bool KeepsSeams() const override {
    const auto stops_at = [&](char c) { return c == ' ' || pattern_->StopsAt(c); };
    if (!std::ranges::all_of(kSeamChars, stops_at)) return false;
    bool matches_space = false;
    const absl::Status status = pattern_->ForEachMatch(" ", [&](Span) { matches_space = true; });
    return status.ok() && (!matches_space || content_ == " ");
  }

 private:
  std::unique_ptr<const Pattern> pattern_;
  std::string content_;
};

}  // namespace

std::unique_ptr<const Normalizer> MakePrepend(const normalizer_spec::Prepend& spec) {
  return std::make_unique<Prepend>(spec.text);
}

std::unique_ptr<const Normalizer> MakeStrip(const normalizer_spec::Strip& spec) {
  return std::make_unique<Strip>(spec);
}

absl::StatusOr<std::unique_ptr<const Normalizer>> MakeReplace(
    const normalizer_spec::Replace& spec) {
  TF_ASSIGN_OR_RETURN(std::unique_ptr<const Pattern> pattern, Pattern::Compile(spec.pattern));
  return std::make_unique<Replace>(std::move(pattern), spec.content);
}

}  // namespace tokenfeed
