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

// ANSI's numbers.
enum class Style { kPlain = 0, kBold = 1, kDim = 2, kGreen = 32, kYellow = 33, kCyan = 36 };

struct Cell {
  std::string text;  // Visible; see escapes.h.
  Style style = Style::kPlain;
};

enum class Align { kLeft, kRight };

struct Table {
  std::vector<Align> columns;
  std::vector<std::vector<Cell>> rows;
};

class Output {
 public:
  explicit Output(int descriptor);

  bool is_terminal() const { return is_terminal_; }
  // A terminal that takes escape sequences.
  bool is_capable() const { return is_capable_; }
  // Unset unless this is a terminal that knows it.
  std::optional<size_t> width() const { return width_; }

  // In style only for a capable terminal, and without NO_COLOR.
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

// 1,234,567
std::string Grouped(uint64_t number);

inline double Ratio(uint64_t part, uint64_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

// Blocks that fill `share`, from 0 to 1, of `width` columns. Any share above 0 shows.
std::string Bar(double share, size_t width);

// A line on standard error, if that is a terminal, which is redrawn and at last erased.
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
