#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "core/base/executor.h"
#include "core/dataset/record_fields.h"
#include "core/tokenizer/encoded_input.h"

namespace tokenfeed {

// The functions through which the recipe's tokenizer is run. Both must be thread-safe.
struct Encoders {
  // As BatchEncoder::Encode.
  std::function<absl::StatusOr<std::vector<absl::StatusOr<EncodedInput>>>(
      std::span<const Input>, const EncodeOptions&, Executor&)>
      encode;
  // Counts the tokens of a candidate prompt, which may then be discarded. It is called only to fit
  // a chat to ChatOptions::max_tokens.
  std::function<absl::StatusOr<uint32_t>(const Input&, const EncodeOptions&)> measure;
};

struct EncodedRecord {
  absl::Status fault;
  bool held_out = false;
  // The rest is set for a record that is neither bad nor held out.
  std::span<const EncodedInput> inputs;  // One for each column.
  std::string extras;                    // Empty without extra keys.
  std::vector<std::string> warnings;     // Of its chats, with ChatDetail::kReport.
};

// Tokenizes records on the calling thread. It is fit only to be destroyed once it has thrown.
class RecordEncoder {
 public:
  // The arguments must outlive the encoder. `fields` are those of the recipe's columns.
  RecordEncoder(const Recipe& recipe, const RecordFields& fields, const Encoders& encoders,
                ChatDetail detail = ChatDetail::kLabels);

  // Returns one result for each record, valid until the next call. A bad record is reported in its
  // own `fault`. The call fails only for a cause that is not one record's, as when the tokenizer
  // has no chat template.
  absl::StatusOr<std::span<const EncodedRecord>> Encode(const Records& records);

 private:
  using Part = RecordFields::Part;

  absl::Status Prepare(size_t record, EncodedRecord& result);
  absl::StatusOr<Input> InputOf(size_t record, const Part& part, EncodedRecord& result);
  absl::StatusOr<std::string_view> TextOf(size_t record, size_t key) const;
  absl::StatusOr<Input> WordsOf(size_t record, const Part& part);
  absl::StatusOr<Input> IdsOf(size_t record, const Part& part);
  absl::StatusOr<Input> ChatOf(size_t record, const Part& part, EncodedRecord& result);
  absl::Status Unfit(size_t key, std::string_view wanted) const;

  const Recipe& recipe_;
  const RecordFields& fields_;
  const Encoders& encoders_;
  ChatDetail detail_;
  JsonValues json_;
  std::unique_ptr<ChatRenderer::Workspace> workspace_;

  // Of the present call.
  const Records* records_ = nullptr;
  absl::Status error_;
  std::vector<Input> inputs_;
  std::deque<StringList> words_;  // What `inputs_` view.
  std::deque<RenderedChat> chats_;
  std::vector<EncodedInput> encoded_;
  std::vector<EncodedRecord> results_;
};

}  // namespace tokenfeed
