#include "core/chat/jinja/lexer.h"

#include <algorithm>
#include <array>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"

#include "core/base/pacing.h"
#include "core/chat/jinja/characters.h"
#include "core/chat/jinja/failure.h"
#include "core/chat/jinja/numbers.h"
#include "core/chat/jinja/strings.h"
#include "core/text/utf8.h"

namespace tokenfeed::jinja {
namespace {

constexpr std::string_view kDecimalDigits = "0123456789";

using enum Token::Type;

// The end of the digits from `at` on, between which there may be single underscores.
size_t SkipDigits(std::string_view text, size_t at, std::string_view digits = kDecimalDigits) {
  const auto is_digit = [&](size_t i) {
    return i < text.size() && digits.find(text[i]) != std::string_view::npos;
  };
  while (is_digit(at)) at += text.substr(at + 1).starts_with('_') && is_digit(at + 2) ? 2 : 1;
  return at;
}

// The end of the fraction and the exponent that follow the digits before `at`, if any do.
size_t SkipFloatTail(std::string_view text, size_t at) {
  if (text.substr(at).starts_with('.') && SkipDigits(text, at + 1) > at + 1) {
    at = SkipDigits(text, at + 1);
  }
  if (text.find_first_of("eE", at) != at) return at;
  const size_t digits = text.find_first_of("+-", at + 1) == at + 1 ? at + 2 : at + 1;
  return SkipDigits(text, digits) > digits ? SkipDigits(text, digits) : at;
}

bool IsNameCharacter(char32_t code) {
  return code < 0x80 ? code == '_' || absl::ascii_isalnum(code) : Has(kAlpha | kDecimal, code);
}

// Removes the - or + that may follow a tag's opening or precede its closing, and returns it.
char TakeSign(std::string_view& text) {
  if (!text.starts_with('-') && !text.starts_with('+')) return 0;
  return std::exchange(text, text.substr(1)).front();
}

class Lexer {
 public:
  explicit Lexer(std::string_view source) : source_(source), rest_(source) {}

  std::vector<Token> Run() && {
    while (!rest_.empty()) {
      const size_t open = NextTag();
      if (open == std::string_view::npos) break;
      const char kind = rest_[open + 1];
      ReadTextBeforeTag(open);
      if (kind == '#') {
        SkipComment();
      } else if (kind == '{' || !ReadRaw()) {
        ReadTag(kind == '%');
      }
    }
    if (!rest_.empty()) Add(kText, rest_);
    Add(kEnd, "");
    return std::move(tokens_);
  }

 private:
  size_t NextTag() const {
    for (size_t at = rest_.find('{'); at != std::string_view::npos; at = rest_.find('{', at + 1)) {
      if (rest_.substr(at + 1, 1).find_first_of("{%#") == 0) return at;
    }
    return std::string_view::npos;
  }

  // Also takes the tag's opening.
  void ReadTextBeforeTag(size_t open) {
    std::string_view text = rest_.substr(0, open);
    std::string_view inside = rest_.substr(open + 2);
    const char sign = TakeSign(inside);
    if (sign == '-') {
      text = StripEnd(text);
    } else if (sign == 0 && rest_[open + 1] != '{') {
      const size_t line_start = text.rfind('\n') + 1;
      const bool starts_line = line_start > 0 || position() == 0 || source_[position() - 1] == '\n';
      if (starts_line && StripStart(text.substr(line_start)).empty())
        text = text.substr(0, line_start);
    }
    if (!text.empty()) Add(kText, text);
    rest_ = inside;
  }

  // Takes a closing such as "-%}" off `text`, and the white space that goes with it.
  static bool TakeClosing(std::string_view closing, std::string_view& text) {
    std::string_view rest = text;
    const char sign = TakeSign(rest);
    const bool is_print = closing == "}}";
    if (!rest.starts_with(closing) || (is_print && sign == '+')) return false;
    text = rest.substr(2);
    if (sign == '-') text = StripStart(text);
    if (sign == 0 && !is_print && text.starts_with('\n')) text.remove_prefix(1);
    return true;
  }

  void SkipComment() {
    size_t close = rest_.find("#}");
    if (close == std::string_view::npos) FailAt(line(), "a comment is not closed");
    if (close > 0 && (rest_[close - 1] == '-' || rest_[close - 1] == '+')) --close;
    rest_.remove_prefix(close);
    TakeClosing("#}", rest_);
  }

  // What follows `word`, if `text` is that word with white space around it and then more.
  static std::optional<std::string_view> After(std::string_view word, std::string_view text) {
    text = StripStart(text);
    return text.starts_with(word) ? std::optional(StripStart(text.substr(word.size())))
                                  : std::nullopt;
  }

  // Returns false if the statement that has been opened is not `raw`.
  bool ReadRaw() {
    const std::string_view closing = After("raw", rest_).value_or("");
    if (!closing.starts_with("%}") && !closing.starts_with("-%}")) return false;
    rest_ = closing.starts_with('-') ? StripStart(closing.substr(3)) : closing.substr(2);
    for (size_t open = rest_.find("{%"); open != std::string_view::npos;
         open = rest_.find("{%", open + 1)) {
      std::string_view inside = rest_.substr(open + 2);
      TakeSign(inside);
      inside = After("endraw", inside).value_or("");
      if (!TakeClosing("%}", inside)) continue;
      ReadTextBeforeTag(open);
      rest_ = inside;
      return true;
    }
    FailAt(line(), "raw has no endraw");
  }

  void ReadTag(bool is_statement) {
    Add(is_statement ? kOpenStatement : kOpenPrint, is_statement ? "{%" : "{{");
    const std::string_view closing = is_statement ? "%}" : "}}";
    // A closing is none inside brackets, as in {{ {'a': {}} }}.
    for (int depth = 0;;) {
      rest_ = StripStart(rest_);
      if (rest_.empty()) return;
      if (std::string_view after = rest_; depth <= 0 && TakeClosing(closing, after)) {
        Add(is_statement ? kCloseStatement : kClosePrint, closing);
        rest_ = after;
        return;
      }
      if (std::string_view("([{").find(rest_.front()) != std::string_view::npos) ++depth;
      if (std::string_view(")]}").find(rest_.front()) != std::string_view::npos) --depth;
      ReadToken();
    }
  }

  void ReadToken() {
    if (absl::ascii_isdigit(rest_.front())) {
      ReadNumber();
    } else if (rest_.starts_with('"') || rest_.starts_with('\'')) {
      ReadString();
    } else if (IsNameCharacter(utf8::CharAt(rest_, 0).code)) {
      size_t end = 0;
      while (end < rest_.size() && IsNameCharacter(utf8::CharAt(rest_, end).code)) {
        end += utf8::SizeOf(rest_[end]);
      }
      Take(kName, end);
    } else if (std::ranges::count(kPairs, rest_.substr(0, 2)) > 0) {
      Take(kSymbol, 2);
    } else if (std::string_view("+-*/%~[](){}<>=.:|,").find(rest_.front()) !=
               std::string_view::npos) {
      Take(kSymbol, 1);
    } else {
      FailAt(line(), "unexpected character " + Quoted(rest_.substr(0, utf8::SizeOf(rest_[0]))));
    }
  }

  void ReadNumber() {
    constexpr size_t kLongest = 1000;
    const std::string_view text = rest_.substr(0, kLongest);
    if (text.starts_with('0') && text.find_first_of("xXoObB") == 1) {
      Take(kInteger, SkipDigits(text, 2, "0123456789abcdefABCDEF"));
      return;
    }
    const size_t digits = SkipDigits(text, 0);
    // In a.0.1, both numbers are indices.
    const size_t end = source_[position() - 1] == '.' ? digits : SkipFloatTail(text, digits);
    if (end > digits) {
      Take(kFloat, end);
    } else {
      Take(kInteger, text.starts_with('0') ? SkipDigits(text, 0, "0") : digits);
    }
  }

  void ReadString() {
    const char quote = rest_.front();
    std::string text;
    std::string_view rest = rest_.substr(1);
    while (!rest.starts_with(quote)) {
      if (rest.size() < 2) FailAt(line(), "a string is not closed");
      const char next = std::exchange(rest, rest.substr(1)).front();
      if (next == '\\') {
        TakeEscape(rest, text);
      } else {
        text += next;
      }
    }
    Add(kString, text);
    rest_ = rest.substr(1);
  }

  // Takes what follows a backslash off `rest`.
  void TakeEscape(std::string_view& rest, std::string& text) {
    constexpr std::string_view kLetters = "\\'\"abfnrtv";
    const size_t octal = std::min(rest.substr(0, 3).find_first_not_of("01234567"), size_t{3});
    size_t size = 1;
    if (const size_t index = kLetters.find(rest.front()); index != std::string_view::npos) {
      text += "\\'\"\a\b\f\n\r\t\v"[index];
    } else if (const size_t width = std::string_view("xuU").find(rest.front());
               width != std::string_view::npos) {
      size += 2 << width;
      AppendCode(rest.substr(1, size - 1), size - 1, 16, text);
    } else if (octal > 0) {
      size = octal;
      AppendCode(rest.substr(0, size), size, 8, text);
    } else if (rest.front() == 'N' || !utf8::IsAscii(rest.front())) {
      FailAt(line(), "a string has an escape that is not supported");
    } else if (rest.front() != '\n') {
      text += {'\\', rest.front()};
    }
    rest.remove_prefix(size);
  }

  void AppendCode(std::string_view digits, size_t size, int base, std::string& text) {
    const bool whole = digits.size() == size && std::ranges::all_of(digits, absl::ascii_isxdigit);
    const Int code = whole ? ParseInteger(digits, base).value_or(-1) : -1;
    if (code < 0 || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) {
      FailAt(line(), "a string has an escape that stands for no character");
    }
    utf8::Append(static_cast<char32_t>(code), text);
  }

  void Take(Token::Type type, size_t size) {
    Add(type, rest_.substr(0, size));
    rest_.remove_prefix(size);
  }

  void Add(Token::Type type, std::string_view text) {
    Checkpoint();
    tokens_.push_back({type, line(), std::string(text)});
  }

  size_t position() const { return source_.size() - rest_.size(); }

  uint32_t line() {
    line_ += std::ranges::count(source_.substr(counted_, position() - counted_), '\n');
    counted_ = position();
    return line_;
  }

  static constexpr std::array<std::string_view, 6> kPairs = {"//", "**", "==", "!=", "<=", ">="};

  std::string_view source_;
  std::string_view rest_;
  std::vector<Token> tokens_;
  uint32_t line_ = 1;  // At `counted_`.
  size_t counted_ = 0;
};

}  // namespace

std::vector<Token> Tokenize(std::string_view source) {
  const std::string unified =
      absl::StrReplaceAll({source.data(), source.size()}, {{"\r\n", "\n"}, {"\r", "\n"}});
  std::string_view text = unified;
  if (text.ends_with('\n')) text.remove_suffix(1);
  return Lexer(text).Run();
}

}  // namespace tokenfeed::jinja
