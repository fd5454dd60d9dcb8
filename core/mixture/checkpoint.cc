// Version 1 is "tfm", the byte 1, and then numbers of 64 bits, the low byte first: those of
// kRunFields; for each source in the order of their names, its name's size, the name's bytes, those
// of kSourceFields, and its credit; and last the Hash64 of all before it.

#include "core/mixture/checkpoint.h"

#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "core/base/status.h"
#include "core/cache/hash64.h"
#include "core/dataset/describe.h"
#include "core/mixture/interleaver.h"
#include "core/text/utf8.h"

namespace tokenfeed {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "tfm";
constexpr char kVersion = 1;

constexpr std::array kRunFields = {&MixtureState::steps, &MixtureState::tokenizer,
                                   &MixtureState::layout, &MixtureState::seed};
constexpr std::array kSourceFields = {
    &SourceState::files,         &SourceState::columns, &SourceState::options,
    &SourceState::window_bytes,  &SourceState::windows, &SourceState::pass,
    &SourceState::window,        &SourceState::row,     &SourceState::window_rows,
    &SourceState::window_digest, &SourceState::rows};

void Put(uint64_t number, std::string& out) {
  out.append(reinterpret_cast<const char*>(&number), sizeof(number));
}

// Gives zeros once it has run out.
struct Reader {
  std::string_view rest;
  bool ran_out = false;

  std::string_view Bytes(uint64_t size) {
    ran_out |= size > rest.size();
    return ran_out ? std::string_view() : std::exchange(rest, rest.substr(size)).substr(0, size);
  }
  uint64_t Number() {
    uint64_t number = 0;
    Bytes(sizeof(number)).copy(reinterpret_cast<char*>(&number), sizeof(number));
    return number;
  }
};

bool IsPossible(const SourceState& source) {
  return source.pass < UINT32_MAX && source.window < source.windows &&
         (source.row == 0 || source.row < source.window_rows) &&
         Interleaver::IsCredit(source.credit);
}

absl::Status Damaged() {
  return InvalidArgument("checkpoint is damaged, or is not from a MixtureBatch");
}

absl::Status Differs(std::string_view what) {
  return Error(absl::StatusCode::kFailedPrecondition, "the checkpoint is from a run with %s", what);
}

template <typename Describer>
uint64_t DigestOf(Describer describe) {
  Description out;
  describe(out);
  return std::move(out).FinishShort();
}

MixtureState StartOf(const MixtureSpec& spec) {
  // skip_bad_inputs does not enter: a run that a bad record has stopped can go on with it set.
  const auto layout = [&](Description& out) {
    Describe(*spec.batching.layout, out);
    out.AddIfSet("skip_unlabelled", spec.batching.skip_unlabelled ? 1 : 0);
  };
  const auto seed = [&](Description& out) {
    if (spec.shuffle_seed) out.Add("shuffle_seed", *spec.shuffle_seed);
  };
  return {.tokenizer = DigestOf([&](Description& out) {
            out.Add("tokenizer", spec.sources[0].recipe.tokenizer->info().fingerprint);
          }),
          .layout = DigestOf(layout),
          .seed = DigestOf(seed)};
}

SourceState StartOf(const SourceSpec& spec, const Source& source) {
  return {.files = source.files_digest(),
          .columns = DigestOf([&](Description& out) { Describe(spec.recipe.columns, out); }),
          .options = DigestOf([&](Description& out) { DescribeOptions(spec.recipe, out); }),
          .window_bytes = spec.window_bytes,
          .windows = source.windows()};
}

absl::Status Compare(const SourceState& saved, const SourceState& fresh, const std::string& name) {
  const auto differs = [&](std::string_view what) {
    return Differs(SafeFormat("%s for the source %s; under a new name, the source would start anew",
                              what, Quoted(name)));
  };
  if (saved.columns != fresh.columns) return differs("other columns, extra_keys or holdout");
  if (saved.options != fresh.options)
    return differs("other encoding options, chat options or chat templates");
  if (saved.window_bytes != fresh.window_bytes)
    return differs(SafeFormat("a window_bytes of %d", saved.window_bytes));
  if (saved.files != fresh.files || saved.windows != fresh.windows) return differs("other files");
  return absl::OkStatus();
}

}  // namespace

double SourceState::passes() const {
  const double within = row == 0 ? 0 : static_cast<double>(row) / static_cast<double>(window_rows);
  return static_cast<double>(pass) +
         (static_cast<double>(window) + within) / static_cast<double>(windows);
}

std::string MixtureState::Serialize() const {
  std::string out = std::string(kMagic) + kVersion;
  for (const auto field : kRunFields) Put(this->*field, out);
  for (const auto& [name, source] : sources) {
    Checkpoint();
    Put(name.size(), out);
    out += name;
    for (const auto field : kSourceFields) Put(source.*field, out);
    Put(source.credit, out);
  }
  Put(Hash64(out), out);
  return out;
}

absl::StatusOr<MixtureState> MixtureState::Parse(std::string_view bytes) {
  if (!bytes.starts_with(kMagic) || bytes.size() <= kMagic.size() + sizeof(uint64_t))
    return Damaged();
  const std::string_view body = bytes.substr(0, bytes.size() - sizeof(uint64_t));
  if (Reader{bytes.substr(body.size())}.Number() != Hash64(body)) return Damaged();
  if (body[kMagic.size()] != kVersion) {
    return Error(absl::StatusCode::kFailedPrecondition,
                 "checkpoint has version %d, which needs a later release",
                 static_cast<uint8_t>(body[kMagic.size()]));
  }
  Reader in{body.substr(kMagic.size() + 1)};
  MixtureState state;
  for (const auto field : kRunFields) state.*field = in.Number();
  while (!in.ran_out && !in.rest.empty()) {
    Checkpoint();
    const std::string_view name = in.Bytes(in.Number());
    SourceState source;
    for (const auto field : kSourceFields) source.*field = in.Number();
    source.credit = static_cast<int64_t>(in.Number());
    const bool in_order = state.sources.empty() || state.sources.rbegin()->first < name;
    if (!in_order || !utf8::IsValid(name) || !IsPossible(source)) return Damaged();
    state.sources.emplace_hint(state.sources.end(), name, source);
  }
  if (in.ran_out) return Damaged();
  return state;
}

absl::StatusOr<MixtureState> MixtureState::Resume(std::string_view checkpoint,
                                                  const MixtureSpec& spec) {
  MixtureState start = StartOf(spec);
  if (checkpoint.empty()) return start;
  TF_ASSIGN_OR_RETURN(MixtureState saved, Parse(checkpoint));
  if (saved.tokenizer != start.tokenizer) return Differs("another tokenizer");
  if (saved.layout != start.layout)
    return Differs("another layout: its packing, collation or skip_unlabelled differs");
  if (saved.seed != start.seed) return Differs("another shuffle_seed");
  return saved;
}

absl::Status MixtureState::Adopt(const MixtureSpec& spec, const Sources& listed) {
  for (size_t i = 0; i < listed.size(); ++i) {
    Checkpoint();
    if (!listed[i]) continue;
    const SourceSpec& source = spec.sources[i];
    const SourceState fresh = StartOf(source, *listed[i]);
    TF_RETURN_IF_ERROR(
        Compare(sources.emplace(source.name, fresh).first->second, fresh, source.name));
  }
  return absl::OkStatus();
}

}  // namespace tokenfeed
