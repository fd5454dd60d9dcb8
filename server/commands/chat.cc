// `tokenfeed chat`.

#include <unistd.h>

#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"

#include "core/base/status.h"
#include "server/commands/chat_records.h"
#include "server/commands/commands.h"
#include "server/commands/escapes.h"
#include "server/commands/terminal.h"

namespace tokenfeed::commands {
namespace {

// Without colour, brackets show what is trained.
std::string Highlight(const Output& output, std::string_view text) {
  const Cell cell{WithoutControls(text), Style::kGreen};
  const std::string painted = output.Paint(cell);
  return painted != cell.text ? painted : "⟦" + painted + "⟧";
}

std::string Draw(const Output& output, std::string_view place, const ChatView& view) {
  std::string title =
      absl::StrCat(Visible(place), ": ", view.tokens, " tokens, ", view.trained_tokens, " trained");
  if (view.dropped_messages > 0)
    absl::StrAppend(&title, ", ", view.dropped_messages, " messages dropped");
  std::string out = output.Paint({title, Style::kBold}) + "\n";
  const std::string_view text = view.text;
  uint32_t done = 0;
  for (const Span span : view.trained) {
    // Spans can overlap: if a character is split over tokens, each has the whole character's
    // offsets.
    const uint32_t start = std::max(span.start, done);
    if (start >= span.end) continue;
    out += WithoutControls(text.substr(done, start - done));
    out += Highlight(output, text.substr(start, span.end - start));
    done = span.end;
  }
  out += WithoutControls(text.substr(std::min<size_t>(done, text.size())));
  if (!out.ends_with('\n')) out += '\n';
  for (const std::string& warning : view.warnings) {
    out += output.Paint({"warning: " + WithoutControls(warning), Style::kYellow}) + "\n";
  }
  return out;
}

}  // namespace

absl::Status ShowChats(const ChatFlags& flags, const Client& client) {
  const Output output(STDOUT_FILENO);
  const char* gap = "";
  size_t bad = 0;
  const auto show = [&](std::string_view place, const absl::StatusOr<Chat>& chat) {
    const absl::StatusOr<ChatView> view =
        chat.ok() ? client.View(*chat, flags.options) : chat.status();
    if (view.ok()) return output.Write(std::exchange(gap, "\n") + Draw(output, place, *view));
    if (chat.ok() && !InputAtFault(view.status())) return view.status();
    Complain("error", SafeFormat("%s: %s", place, view.status().message()));
    ++bad;
    return absl::OkStatus();
  };
  TF_RETURN_IF_ERROR(ReadChats(flags.files, flags.key, show));
  return bad == 0 ? absl::OkStatus()
                  : InvalidArgument("%d of the conversations could not be shown", bad);
}

}  // namespace tokenfeed::commands
