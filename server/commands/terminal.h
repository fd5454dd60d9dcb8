// Standard output and standard error, which may be terminals.

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"

namespace tokenfeed::commands {

// The values are the codes of ANSI escape sequences.
enum class Style { kPlain = 0, kBold = 1, kDim = 2, kGreen = 32, kYellow = 33, kCyan = 36 };

struct Cell {
  std::string text;  // It must be safe to print; see Visible in escapes.h.
  Style style = Style::kPlain;
};

enum class Align { kLeft, kRight };

struct Table {
  std::vector<Align> columns;
  std::vector<std::vector<Cell>> rows;
};

// Writes to a file descriptor, with colours and widths to suit it if it is a terminal.
class Output {
 public:
  explicit Output(int descriptor);

  bool is_terminal() const { return is_terminal_; }
  // A terminal that takes escape sequences.
  bool is_capable() const { return is_capable_; }
  // The width in columns. Unset unless this is a terminal that reports it.
  std::optional<size_t> width() const { return width_; }

  // Returns the cell's text, in its style if this is a capable terminal and NO_COLOR is not set.
  std::string Paint(const Cell& cell) const;
  // Where the terminal is too narrow, the widest of the left-aligned columns are cut.
  std::string Draw(const Table& table) const;

  // If the reader has gone, the program ends quietly, by SIGPIPE.
  absl::Status Write(std::string_view bytes) const;

 private:
  int descriptor_;
  bool is_terminal_;
  bool is_capable_;
  bool is_coloured_;
  std::optional<size_t> width_;
};

// Writes "tokenfeed: `kind`: `message`" to standard error. The message may be any bytes.
void Complain(std::string_view kind, std::string_view message);

// Formats a number with commas, as in "1,234,567".
std::string Grouped(uint64_t number);

inline double Ratio(uint64_t part, uint64_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

// Returns a bar of block characters that fills `share`, from 0 to 1, of `width` columns. Any share
// above 0 is visible.
std::string Bar(double share, size_t width);

// A progress line on standard error, which Show redraws and the destructor erases. It draws nothing
// unless standard error is a capable terminal.
class ProgressLine {
 public:
  ProgressLine();
  ~ProgressLine();

  // A total of 0 is unknown, and has no bar. Drawn at most ten times a second within one stage.
  void Show(std::string_view stage, uint64_t done, uint64_t total, std::string_view detail);

 private:
  Output output_;
  std::string stage_;  // Empty while nothing is drawn.
  absl::Time drawn_;
};

}  // namespace tokenfeed::commands
