#include "core/tokenizer/decoders/decoder.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/base/pacing.h"
#include "core/base/status.h"
#include "core/text/utf8.h"
#include "core/tokenizer/decoders/chain.h"
#include "core/tokenizer/lexicon.h"

namespace tokenfeed {

struct DecodeState {
  bool started = false;
  std::vector<StepState> steps;
};

class Decoder::Impl {
 public:
  Impl(DecodeChain chain, const Lexicon& lexicon) : chain_(std::move(chain)), lexicon_(lexicon) {}

  // Works out what the chain's maps make of each token when it is not the first.
  absl::Status MapVocabulary() {
    entries_.resize(lexicon_.id_limit());
    for (TokenId id = 0; id < entries_.size(); ++id) {
      if (!lexicon_.TextOf(id)) continue;
      TF_ASSIGN_OR_RETURN(const std::string text, Map(id, false));
      entries_[id] = {static_cast<uint32_t>(bytes_.size()), static_cast<uint32_t>(text.size()),
                      lexicon_.IsSpecial(id) ? kSpecial : kOrdinary};
      bytes_.Append(text);
    }
    bytes_.Append(StringList::kPadding, 0);
    return absl::OkStatus();
  }

  absl::StatusOr<std::string> Run(std::span<const TokenId> ids, bool skip_special_tokens, bool last,
                                  DecodeState& state) const {
    Checkpoint();
    StringList tokens;
    TF_RETURN_IF_ERROR(Gather(ids, skip_special_tokens ? kOrdinary : kSpecial, state, tokens));
    state.steps.resize(chain_.steps.size());
    StringList next;
    for (size_t i = 0; i < chain_.steps.size(); ++i) {
      next.clear();
      TF_RETURN_IF_ERROR(chain_.steps[i]->Run(tokens, last, state.steps[i], next));
      std::swap(tokens, next);
    }
    std::string text;
    PacedAppend(text, tokens.joined());
    return text;
  }

 private:
  enum Kind : uint32_t { kOrdinary, kSpecial, kAbsent };

  struct Entry {
    uint32_t start = 0;
    uint32_t size : 30 = 0;
    Kind kind : 2 = kAbsent;
  };

  absl::StatusOr<std::string> Map(TokenId id, bool first) const {
    std::string token(*lexicon_.TextOf(id));
    for (const TokenMap& map : chain_.maps) TF_RETURN_IF_ERROR(map(first, token));
    return token;
  }

  absl::Status Gather(std::span<const TokenId> ids, Kind most, DecodeState& state,
                      StringList& tokens) const {
    const auto is_kept = [&](TokenId id) {
      return id < entries_.size() && entries_[id].kind <= most;
    };
    if (!state.started) {
      auto first = ids.begin();
      while (first != ids.end() && !is_kept(*first)) CheckpointNear(++first - ids.begin());
      if (first == ids.end()) return absl::OkStatus();
      TF_ASSIGN_OR_RETURN(const std::string text, Map(*first, true));
      tokens.push_back(text);
      state.started = true;
      ids = {first + 1, ids.end()};
    }
    PacedForEach<4096>(ids, [&](TokenId id) {
      if (is_kept(id)) {
        tokens.PushPadded({&bytes_[entries_[id].start], entries_[id].size});
      } else if (chain_.shows_gaps && lexicon_.IsSpecial(id)) {
        tokens.push_back("");
      }
    });
    return absl::OkStatus();
  }

  DecodeChain chain_;
  const Lexicon& lexicon_;
  std::vector<Entry> entries_;  // By id.
  Buffer<char> bytes_;
};

absl::StatusOr<std::unique_ptr<const Decoder>> Decoder::Compile(
    const std::optional<std::vector<DecoderSpec>>& specs, const Lexicon& lexicon) {
  TF_ASSIGN_OR_RETURN(DecodeChain chain, DecodeChain::Compile(specs));
  auto impl = std::make_unique<Impl>(std::move(chain), lexicon);
  TF_RETURN_IF_ERROR(impl->MapVocabulary());
  return std::unique_ptr<const Decoder>(new Decoder(std::move(impl)));
}

Decoder::Decoder(std::unique_ptr<const Impl> impl) : impl_(std::move(impl)) {}
Decoder::~Decoder() = default;

absl::StatusOr<std::string> Decoder::Decode(std::span<const TokenId> ids,
                                            bool skip_special_tokens) const {
  DecodeState state;
  return impl_->Run(ids, skip_special_tokens, true, state);
}

DecodeStream::DecodeStream(const Decoder& decoder, bool skip_special_tokens)
    : decoder_(*decoder.impl_),
      skip_special_tokens_(skip_special_tokens),
      state_(std::make_unique<DecodeState>()) {}

DecodeStream::~DecodeStream() = default;

absl::Status DecodeStream::SetPrompt(std::span<const TokenId> ids) {
  TF_RETURN_IF_ERROR(Push(ids).status());
  DecodeState ended = *state_;
  TF_ASSIGN_OR_RETURN(prompt_tail_, decoder_.Run({}, skip_special_tokens_, true, ended));
  return absl::OkStatus();
}

absl::StatusOr<std::string> DecodeStream::Push(std::span<const TokenId> ids) {
  TF_ASSIGN_OR_RETURN(std::string text, decoder_.Run(ids, skip_special_tokens_, false, *state_));
  return WithoutPrompt(std::move(text));
}

absl::StatusOr<std::string> DecodeStream::Finish() {
  TF_ASSIGN_OR_RETURN(std::string text, decoder_.Run({}, skip_special_tokens_, true, *state_));
  return WithoutPrompt(std::move(text));
}

std::string DecodeStream::WithoutPrompt(std::string text) {
  const size_t same = std::ranges::mismatch(text, prompt_tail_).in1 - text.begin();
  prompt_tail_.erase(0, same == text.size() ? same : prompt_tail_.size());
  text.erase(0, utf8::Floor(text, same));
  return text;
}

}  // namespace tokenfeed
