#include "core/tokenizer/normalizers/precompiled.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <utility>

#include "core/base/status.h"
#include "core/base/work_context.h"
#include "core/text/char_finder.h"
#include "core/text/graphemes.h"
#include "core/text/utf8.h"
#include "core/tokenizer/normalizers/charsmap.h"

namespace tokenfeed {
namespace {

class Precompiled final : public Normalizer {
 public:
  Precompiled(Charsmap charsmap, CodePointMap<uint8_t> key_ends, bool deletes)
      : charsmap_(std::move(charsmap)), key_ends_(std::move(key_ends)), deletes_(deletes) {
    for (size_t code = 0; code < control_results_.size(); ++code) {
      const auto match = charsmap_.ShortestPrefix(utf8::Encode(code));
      if (match && match->replacement.size() == 1) control_results_[code] = match->replacement[0];
    }
  }

  absl::Status Apply(Rewriter& text, bool /*continues*/) const override {
    if (text.tracks_sources() && IsDeletedAt(text.input(), 0)) {
      ApplyWithLag(text);
      return absl::OkStatus();
    }
    CharFinder finder(text.input(), key_ends_);
    for (auto c = finder.Next(0); c; c = finder.Next(c.end)) {
      if (const char result = ControlResultAt(text.input(), c.start); result != 0) {
        *text.Overwrite(c.start, c.end) = result;
      } else if (const std::optional<Edit> edit = EditAt(text.input(), c.start)) {
        Write(*edit, edit->span.start, text);
        c.end = edit->span.end;
      }
    }
    return absl::OkStatus();
  }

  bool KeepsSeams() const override {
    return std::ranges::none_of(kSeamChars, [&](char c) { return key_ends_[c] != 0; });
  }

  bool ShiftsSources() const override { return deletes_; }

 private:
  struct Edit {
    Span span;
    std::string_view replacement;
  };

  // Line breaks and tabs are most of the changes, and but for CRLF each is a grapheme of its own.
  // Returns the one byte that such a control character becomes, or else 0.
  char ControlResultAt(std::string_view input, size_t position) const {
    const auto byte = static_cast<uint8_t>(input[position]);
    if (byte >= control_results_.size() || byte == '\r') return 0;
    return position > 0 && input[position - 1] == '\r' ? '\0' : control_results_[byte];
  }

  // The change, if any, that takes in the character at `position`.
  std::optional<Edit> EditAt(std::string_view input, size_t position) const {
    const Span grapheme = unicode::ShortGraphemeAt(input, position);
    if (const auto match = charsmap_.ShortestPrefix(grapheme.In(input))) {
      return Edit{grapheme, match->replacement};
    }
    const Span character(position, position + utf8::SizeOf(input[position]));
    if (character == grapheme) return std::nullopt;
    const auto match = charsmap_.ShortestPrefix(character.In(input));
    if (!match) return std::nullopt;
    return Edit{character, match->replacement};
  }

  bool IsDeletedAt(std::string_view input, size_t position) const {
    if (position == input.size()) return false;
    const std::optional<Edit> edit = EditAt(input, position);
    return edit && edit->replacement.empty();
  }

  // Makes an edit whose characters come one for one from those at `source`, as far as the edit's
  // old characters go. Returns the position past as many as it had.
  uint32_t Write(const Edit& edit, uint32_t source, Rewriter& text) const {
    const std::string_view input = text.input();
    const auto [start, end] = edit.span;
    if (!text.tracks_sources()) {
      text.Replace(start, end, edit.replacement, 0);
      return source;
    }
    text.Erase(start, end);
    std::string_view rest = edit.replacement;
    for (size_t old = start; old < end; old += utf8::SizeOf(input[old])) {
      const size_t size = rest.empty() ? 0 : utf8::SizeOf(rest[0]);
      text.Replace(end, end, rest.substr(0, size), source);
      rest.remove_prefix(size);
      source += utf8::SizeOf(input[source]);
    }
    if (rest.empty()) return source;
    // The surplus comes from the last of them. But the reference books a deletion against the
    // character written before it, which then seems to come from what was deleted.
    const size_t last = utf8::Floor(rest, rest.size() - 1);
    const uint32_t previous = utf8::Floor(input, source - 1);
    text.Replace(end, end, rest.substr(0, last), previous);
    text.Replace(end, end, rest.substr(last), IsDeletedAt(input, end) ? source : previous);
    return source;
  }

  // Deletions at the start have no character to be booked against, so the reference forgets them,
  // and every source in the text lags by that many characters.
  void ApplyWithLag(Rewriter& text) const {
    const std::string_view input = text.input();
    uint32_t source = 0;
    for (size_t at = 0; at < input.size();) {
      Checkpoint();
      const Span character(at, at + utf8::SizeOf(input[at]));
      const Edit edit = EditAt(input, at).value_or(Edit{character, character.In(input)});
      if (source == 0 && edit.replacement.empty()) {
        text.Erase(at, edit.span.end);
      } else {
        source = Write(edit, source, text);
      }
      at = edit.span.end;
    }
  }

  Charsmap charsmap_;
  // Marks the last character of each key that can match. Text without one stays as it is.
  CodePointMap<uint8_t> key_ends_;
  bool deletes_;
  std::array<char, ' '> control_results_{};
};

}  // namespace

absl::StatusOr<std::unique_ptr<const Normalizer>> MakePrecompiled(
    const normalizer_spec::Precompiled& spec) {
  TF_ASSIGN_OR_RETURN(Charsmap charsmap, Charsmap::Parse(spec.charsmap));
  CodePointMap<uint8_t>::Builder key_ends;
  bool deletes = false;
  TF_RETURN_IF_ERROR(charsmap.ForEachShortestKey(
      unicode::kMaxShortGrapheme, [&](std::string_view key, std::string_view replacement) {
        key_ends[utf8::CharBefore(key, key.size()).code] = 1;
        deletes |= replacement.empty();
      }));
  return std::make_unique<Precompiled>(std::move(charsmap), key_ends.Build(), deletes);
}

}  // namespace tokenfeed
