#include "tests/core/chat/rendering.h"

#include "tests/support/status.h"

namespace tokenfeed {
namespace {

std::shared_ptr<const ChatFormat> MakeFormat() {
  TokenizerSpec spec;
  spec.model = model_spec::WordLevel{};
  for (const char* marker : {"<end>", "<user>", "<bot>", "<think>", "<call>", "<result>"}) {
    spec.added_tokens.push_back({.content = marker});
  }
  spec.roles.eos = "<end>";
  return Must(ChatFormat::Create(*Must(Tokenizer::Create(std::move(spec))),
                                 {.special_tokens = {{"eos_token", "<end>"}}}));
}

}  // namespace

std::string Talk(std::string_view roles) {
  const std::map<char, std::string> names = {
      {'s', "system"}, {'u', "user"}, {'a', "assistant"}, {'t', "tool"}, {'d', "developer"}};
  std::string json;
  for (size_t i = 0; i < roles.size(); ++i) {
    json += absl::StrFormat(R"(%s{"role": "%s", "content": "%c%d"})", i == 0 ? "" : ",",
                            names.at(roles[i]), roles[i], i);
  }
  return "[" + json + "]";
}

absl::StatusOr<RenderedChat> Render(std::string_view source, const Chat& chat,
                                    ChatOptions options) {
  static const auto kFormat = MakeFormat();
  options.template_source = source;
  TF_ASSIGN_OR_RETURN(const ChatRenderer renderer,
                      ChatRenderer::Create(*kFormat, std::move(options)));
  const auto count = [](const Segments& text) -> absl::StatusOr<uint32_t> {
    uint32_t bytes = 0;
    for (const Segment& part : text.parts) bytes += part.text.size();
    return bytes;
  };
  ChatRenderer::Workspace workspace;
  return renderer.Render(chat, ChatDetail::kReport, count, workspace);
}

std::string Bracketed(const std::string& text, std::span<const Span> spans) {
  std::string bracketed = text;
  for (size_t i = spans.size(); i-- > 0;)
    bracketed.insert(spans[i].end, "]").insert(spans[i].start, "[");
  return bracketed;
}

}  // namespace tokenfeed
