#include "core/dataset/record_encoder.h"

#include <algorithm>
#include <utility>

#include "core/base/pacing.h"
#include "core/base/status.h"
#include "core/collation/fields.h"
#include "core/text/utf8.h"

namespace tokenfeed {
namespace {

constexpr std::string_view kMessages = "a list of messages, or a string that holds one as JSON";

// Whether `json` starts like a JSON array. Python's repr of a list of dicts ("[{'"), which pandas
// writes to a CSV, does not count.
bool OpensList(std::string_view json) {
  json.remove_prefix(std::min(json.find_first_not_of(" \t\r\n"), json.size()));
  return json.starts_with('[') && !json.starts_with("[{'");
}

}  // namespace

RecordEncoder::RecordEncoder(const Recipe& recipe, const RecordFields& fields,
                             const Encoders& encoders, ChatDetail detail)
    : recipe_(recipe), fields_(fields), encoders_(encoders), detail_(detail) {
  if (recipe.renderer) workspace_ = std::make_unique<ChatRenderer::Workspace>();
}

absl::StatusOr<std::span<const EncodedRecord>> RecordEncoder::Encode(const Records& records) {
  records_ = &records;
  error_ = absl::OkStatus();
  inputs_.clear();
  words_.clear();
  chats_.clear();
  encoded_.clear();
  results_.clear();
  PacedResize(results_, records.size());
  for (size_t record = 0; record < records.size(); ++record) {
    Checkpoint();
    const size_t before = inputs_.size();
    EncodedRecord& result = results_[record];
    result.fault = Prepare(record, result);
    TF_RETURN_IF_ERROR(error_);
    if (!result.fault.ok()) inputs_.resize(before);
  }

  InlineExecutor this_thread;
  TF_ASSIGN_OR_RETURN(auto encoded,
                      encoders_.encode(inputs_, recipe_.StoredOptions(), this_thread));
  encoded_.reserve(encoded.size());
  const size_t parts = fields_.parts().size();
  for (EncodedRecord& result : results_) {
    Checkpoint();
    if (!result.fault.ok() || result.held_out) continue;
    for (size_t part = 0; part < parts; ++part) {
      absl::StatusOr<EncodedInput>& input = encoded[encoded_.size()];
      result.fault.Update(input.status());
      encoded_.push_back(std::move(input).value_or(EncodedInput()));
    }
    result.inputs = std::span(encoded_).last(parts);
  }
  return results_;
}

absl::Status RecordEncoder::Prepare(size_t record, EncodedRecord& result) {
  TF_RETURN_IF_ERROR(records_->fault(record));
  result.held_out = fields_.HoldsOut(*records_, record, json_);
  if (result.held_out) return absl::OkStatus();
  for (const Part& part : fields_.parts()) {
    PacedMakeRoom(inputs_);
    TF_ASSIGN_OR_RETURN(inputs_.emplace_back(), InputOf(record, part, result));
  }
  return fields_.has_extras() ? fields_.WriteExtras(*records_, record, result.extras)
                              : absl::OkStatus();
}

absl::StatusOr<Input> RecordEncoder::InputOf(size_t record, const Part& part,
                                             EncodedRecord& result) {
  using enum Column::Kind;
  if (part.kind == kChat) return ChatOf(record, part, result);
  if (part.kind == kWords) return WordsOf(record, part);
  if (part.kind == kTokenIds) return IdsOf(record, part);
  TF_ASSIGN_OR_RETURN(const std::string_view first, TextOf(record, part.first));
  if (!part.second) return first;
  TF_ASSIGN_OR_RETURN(const std::string_view second, TextOf(record, *part.second));
  if (part.kind == kPair) return TextPair{first, second};
  return Segments{{{.text = first, .exclude_from_loss = true}, {.text = second}}};
}

absl::Status RecordEncoder::Unfit(size_t key, std::string_view wanted) const {
  return InvalidArgument("the value of %s is not %s", Quoted(fields_.keys()[key].name), wanted);
}

absl::StatusOr<std::string_view> RecordEncoder::TextOf(size_t record, size_t key) const {
  const Records::Value value = records_->value(record, key);
  if (value.is_text()) return value.bytes;
  return Unfit(key, "a string");
}

absl::StatusOr<Input> RecordEncoder::WordsOf(size_t record, const Part& part) {
  StringList& list = words_.emplace_back();
  if (!json_.ReadStrings(records_->value(record, part.first).bytes, list))
    return Unfit(part.first, "a list of strings, or a string that holds one as JSON");
  Words words;
  words.items.reserve(list.size());
  for (size_t i = 0; i < list.size(); ++i) {
    CheckpointNear(i);
    words.items.push_back(list[i]);
  }
  return words;
}

absl::StatusOr<Input> RecordEncoder::IdsOf(size_t record, const Part& part) {
  std::vector<int64_t> ids;
  if (!json_.ReadIntegers(records_->value(record, part.first).bytes, ids))
    return Unfit(part.first, "a list of ids, or a string that holds one as JSON");
  TokenIds input;
  for (const int64_t id : ids) {
    CheckpointNear(input.ids.size());
    if (!std::in_range<TokenId>(id))
      return Unfit(part.first, SafeFormat("a list of ids: it has %d", id));
    input.ids.push_back(id);
  }
  const auto is_list = [&](size_t key) { return OpensList(records_->value(record, key).bytes); };
  const std::optional<size_t> key =
      part.labels && is_list(*part.labels) ? part.labels : part.second;
  if (!key) {
    const auto mask = std::ranges::find_if(part.masks, is_list);
    if (mask == part.masks.end()) return input;
    return InvalidArgument(
        "the record has %s, which would be lost: give it labels, with -100 where that is 0",
        Quoted(fields_.keys()[*mask].name));
  }

  const char* advice =
      part.second ? "" : "; to pass other labels through, name them as an extra key";
  std::vector<int64_t> labels;
  if (!json_.ReadIntegers(records_->value(record, *key).bytes, labels) ||
      labels.size() != ids.size()) {
    return Unfit(*key, SafeFormat("a list of %d labels, one for each id%s", ids.size(), advice));
  }
  for (size_t i = 0; i < ids.size(); ++i) {
    CheckpointNear(i);
    if (labels[i] != ids[i] && labels[i] != kNoLabel) {
      return InvalidArgument(
          "label %d is %d, which is neither its id, %d, nor -100; labels must not be shifted%s", i,
          labels[i], ids[i], advice);
    }
    input.exclude_from_loss.push_back(labels[i] == kNoLabel);
  }
  return input;
}

absl::StatusOr<Input> RecordEncoder::ChatOf(size_t record, const Part& part,
                                            EncodedRecord& result) {
  const auto json = [&](std::optional<size_t> key) {
    return key ? records_->value(record, *key).bytes : "";
  };
  const Chat chat{json(part.first),
                  json(part.tools),
                  json(part.variables),
                  json(part.second),
                  /*may_be_sharegpt=*/true,
                  records_->value(record, *part.system).is_text() ? json(part.system) : ""};
  if (!OpensList(chat.messages)) return Unfit(part.first, kMessages);
  if (!chat.prompt.empty() && !OpensList(chat.prompt)) return Unfit(*part.second, kMessages);
  if (!utf8::IsValid(chat.system)) return Unfit(*part.system, "valid UTF-8");
  const auto count = [&](const Segments& text) { return encoders_.measure(text, recipe_.options); };
  absl::StatusOr<RenderedChat> rendered =
      recipe_.renderer->Render(chat, detail_, count, *workspace_);
  if (!rendered.ok()) {
    if (!absl::IsInvalidArgument(rendered.status())) error_ = rendered.status();
    return WithContext(Quoted(fields_.keys()[part.first].name), rendered.status());
  }
  if (rendered->read_clock) {
    error_ = InvalidArgument(
        "the chat template asks for the date, on which a data set's batches must not depend: set "
        "the chat option `now`");
  }
  for (std::string& warning : rendered->warnings) result.warnings.push_back(std::move(warning));
  return chats_.emplace_back(*std::move(rendered)).ToSegments();
}

}  // namespace tokenfeed
