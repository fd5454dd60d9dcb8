// What the operations answer with, in the core's own types. A transport serializes them.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/base/supervisor.h"
#include "core/chat/renderer.h"
#include "core/chunking/chunker.h"
#include "core/collation/collator.h"
#include "core/feed/layout.h"
#include "core/mixture/step.h"
#include "core/packing/packer.h"
#include "core/tokenizer/tokenizer.h"

namespace tokenfeed::server {

struct TokenizerList {
  struct Entry {
    std::string name;
    const TokenizerInfo* info;
    const ChatFormat* chat_format;
  };
  std::vector<Entry> entries;
};

struct TokenList {
  const Tokenizer* tokenizer;
};

struct TokenCounts {
  std::vector<uint32_t> counts;
  std::vector<SkippedInput> skipped;
};

// Each input's windows, which are laid out only as they are serialized.
struct Encodings {
  WindowPlan plan;
  Collator collator;
  const Tokenizer* tokenizer;
  std::vector<SkippedInput> skipped;  // In order. The plan has the other inputs.
};

struct CollatedInputs {
  CollatedBatch batch;
  std::vector<SkippedInput> skipped;
};

struct PlacedChunk {
  uint64_t input_index = 0;
  TextChunk chunk;  // With its span in the request's unit.
};

struct ChunkedInputs {
  std::vector<PlacedChunk> chunks;
  std::optional<CollatedBatch> batch;
  std::vector<SkippedInput> skipped;
};

struct ChatReport {
  RenderedChat chat;  // With `trained` in the request's unit.
  std::vector<uint32_t> message_tokens;
  uint32_t tokens = 0;
};

struct ChatReports {
  std::vector<ChatReport> reports;
};

struct DecodedTexts {
  std::vector<std::string> texts;
};

struct DecodedPiece {
  std::string text;
  std::variant<std::monostate, std::string, TokenId> stop;
};

struct PackedInputs {
  PackedBatch batch;
  PackingStats stats;
  std::vector<SkippedInput> skipped;
};

// One of a stream's batches.
struct NumberedBatch {
  uint64_t index = 0;
  // One part for each column of a group, and otherwise just one.
  std::vector<Layout::Tensors> parts;
  bool is_group = false;
  bool filler = false;
  std::vector<std::string> extras;
};

struct SourceProgress {
  std::string source;
  uint64_t rows = 0;
  double passes = 0;
};

struct MixedBatch {
  NumberedBatch batch;
  std::vector<Origin> origins;
  std::string checkpoint;
  std::vector<SourceProgress> progress;
};

struct EpochSummary {
  std::string fingerprint;
  uint64_t records = 0;
  uint64_t batches = 0;
  std::optional<PackingStats> stats;
};

using BatchEvent = std::variant<NumberedBatch, SkippedInput, PackingStats>;
using DatasetEvent = std::variant<Progress, EpochSummary, NumberedBatch, SkippedInput>;
using MixtureEvent = std::variant<Progress, MixedBatch, SkippedRecord>;

}  // namespace tokenfeed::server
