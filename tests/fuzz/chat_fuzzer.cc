// A byte of options, and then a template, messages, tools and variables.

#include "core/chat/renderer.h"
#include "core/formats/load.h"
#include "core/text/utf8.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/support/files.h"

namespace tokenfeed {
namespace {

const ChatFormat& TheFormat() {
  static const auto tokenizer = LoadTokenizer(Fixture("byte_bpe")).value();
  static const auto format =
      ChatFormat::Create(*tokenizer, {.special_tokens = {{"eos_token", "<|endoftext|>"}}}).value();
  return *format;
}

void RequireOrderly(std::span<const Span> spans, std::string_view text) {
  for (uint32_t done = 0; const Span span : spans) {
    Require(done <= span.start && span.start < span.end && span.end <= text.size());
    Require(utf8::IsValid(span.In(text)));
    done = span.end + 1;
  }
}

}  // namespace

void Fuzz(std::string_view input) {
  const uint8_t choice = TakeByte(input);
  ChatOptions options{.template_source = std::string(TakePart(input)),
                      .ending = static_cast<ChatEnding>(choice % 3),
                      .loss = static_cast<ChatLoss>(choice / 3 % 3),
                      .dialect = static_cast<ChatDialect>(choice / 9 % 2),
                      .untrusted_roles = {"user"},
                      .max_tokens = choice / 18 % 2 * 200U,
                      .now = 0};
  const absl::StatusOr<ChatRenderer> renderer = ChatRenderer::Create(TheFormat(), options);
  if (!renderer.ok()) return;
  const auto count = [](const Segments& text) -> absl::StatusOr<uint32_t> {
    uint32_t bytes = 0;
    for (const Segment& part : text.parts) bytes += part.text.size();
    return bytes;
  };
  ChatRenderer::Workspace workspace;
  const Chat chat{TakePart(input), TakePart(input), TakePart(input)};
  const absl::StatusOr<RenderedChat> rendered =
      renderer->Render(chat, ChatDetail::kReport, count, workspace);
  Require(rendered.ok() || absl::IsInvalidArgument(rendered.status()));
  if (!rendered.ok()) return;
  Require(utf8::IsValid(rendered->text));
  Require(*count(rendered->ToSegments()) == rendered->text.size());
  Require(options.max_tokens == 0 || rendered->text.size() <= options.max_tokens);
  Require(rendered->text.size() == (rendered->owners.empty() ? 0 : rendered->owners.back().end));
  RequireOrderly(rendered->trained, rendered->text);
  RequireOrderly(rendered->untrusted, rendered->text);
}

}  // namespace tokenfeed
