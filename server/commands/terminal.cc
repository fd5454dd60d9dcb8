#include "server/commands/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"

#include "core/text/utf8.h"
#include "server/commands/escapes.h"

namespace tokenfeed::commands {
namespace {

constexpr size_t kGap = 2;  // Between columns.
constexpr std::string_view kEraseLine = "\r\x1b[K";

std::string_view Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::vector<size_t> ColumnWidths(const Table& table, std::optional<size_t> limit) {
  constexpr size_t kNarrowest = 6;
  std::vector<size_t> widths(table.columns.size());
  for (const std::vector<Cell>& row : table.rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], WidthOf(row[i].text));
  }
  if (!limit) return widths;
  for (size_t cap = *limit; cap >= kNarrowest; --cap) {
    if (std::accumulate(widths.begin(), widths.end(), kGap * (widths.size() - 1)) <= *limit) break;
    for (size_t i = 0; i < widths.size(); ++i) {
      if (table.columns[i] == Align::kLeft) widths[i] = std::min(widths[i], cap);
    }
  }
  return widths;
}

}  // namespace

Output::Output(int descriptor)
    : descriptor_(descriptor),
      is_terminal_(isatty(descriptor) != 0),
      is_capable_(is_terminal_ && Variable("TERM") != "dumb"),
      is_coloured_(is_capable_ && Variable("NO_COLOR").empty()) {
  winsize size{};
  if (is_terminal_ && ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) {
    width_ = size.ws_col;
  }
}

std::string Output::Paint(const Cell& cell) const {
  if (!is_coloured_ || cell.style == Style::kPlain) return cell.text;
  return absl::StrFormat("\x1b[%dm%s\x1b[0m", static_cast<int>(cell.style), cell.text);
}

std::string Output::Draw(const Table& table) const {
  const std::vector<size_t> widths = ColumnWidths(table, width_);
  std::string out;
  for (const std::vector<Cell>& row : table.rows) {
    size_t spaces = 0;  // Written only before text, so that no line ends in them.
    for (size_t i = 0; i < row.size(); ++i) {
      const Cell cell = {CutTo(widths[i], row[i].text), row[i].style};
      const size_t padding = widths[i] - WidthOf(cell.text);
      if (table.columns[i] == Align::kRight) spaces += padding;
      if (!cell.text.empty()) out.append(std::exchange(spaces, 0), ' ').append(Paint(cell));
      spaces += kGap + (table.columns[i] == Align::kLeft ? padding : 0);
    }
    out += '\n';
  }
  return out;
}

absl::Status Output::Write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno == EPIPE) {
      std::signal(SIGPIPE, SIG_DFL);
      std::raise(SIGPIPE);
      std::_Exit(128 + SIGPIPE);  // Process 1 of a container ignores that signal.
    } else if (errno != EINTR) {
      return absl::ErrnoToStatus(errno, "writing the output");
    }
  }
  return absl::OkStatus();
}

void Complain(std::string_view kind, std::string_view message) {
  const Output output(STDERR_FILENO);
  const std::string label = output.Paint({std::string(kind) + ":", Style::kBold});
  output.Write(absl::StrFormat("tokenfeed: %s %s\n", label, WithoutControls(message)))
      .IgnoreError();
}

std::string Grouped(uint64_t number) {
  std::string digits = std::to_string(number);
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string Bar(double share, size_t width) {
  constexpr char32_t kFullBlock = U'█';  // Each of the next seven is an eighth narrower.
  const auto eighths = static_cast<size_t>(std::ceil(share * 8 * static_cast<double>(width)));
  std::string bar;
  for (size_t i = 0; i < eighths / 8; ++i) utf8::Append(kFullBlock, bar);
  if (eighths % 8 != 0) utf8::Append(kFullBlock + 8 - eighths % 8, bar);
  return bar;
}

ProgressLine::ProgressLine() : output_(STDERR_FILENO) {}

ProgressLine::~ProgressLine() {
  if (!stage_.empty()) output_.Write(kEraseLine).IgnoreError();
}

void ProgressLine::Show(std::string_view stage, uint64_t done, uint64_t total,
                        std::string_view detail) {
  constexpr size_t kBarWidth = 24;
  if (!output_.is_capable()) return;
  if (stage == stage_ && absl::Now() - drawn_ < absl::Milliseconds(100)) return;
  stage_ = stage;
  drawn_ = absl::Now();
  std::string line = stage_ + " ";
  if (total > 0) {
    // A file may grow.
    const double share = static_cast<double>(std::min(done, total)) / static_cast<double>(total);
    const std::string bar = Bar(share, kBarWidth);
    absl::StrAppendFormat(&line, "▕%s%s▏%3.0f%% ", bar, std::string(kBarWidth - WidthOf(bar), ' '),
                          100 * share);
  }
  // A line that wraps could not be erased.
  const size_t room = std::max<size_t>(output_.width().value_or(80), 2) - 1;
  output_.Write(std::string(kEraseLine) + CutTo(room, line.append(" ").append(detail)))
      .IgnoreError();
}

}  // namespace tokenfeed::commands
