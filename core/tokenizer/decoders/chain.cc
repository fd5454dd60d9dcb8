#include "core/tokenizer/decoders/chain.h"

#include <array>
#include <utility>

#include "core/base/pacing.h"
#include "core/base/status.h"
#include "core/text/byte_alphabet.h"
#include "core/text/pattern.h"
#include "core/text/utf8.h"

namespace tokenfeed {
namespace {

namespace spec = decoder_spec;

// A TokenMap that cannot fail.
template <typename Change>
TokenMap Always(Change change) {
  return [change = std::move(change)](bool first, std::string& token) {
    change(first, token);
    return absl::OkStatus();
  };
}

// Undoes the spaces that splitting English at punctuation brings in.
void CleanUp(std::string& token) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 11> kFixes = {{
      {" .", "."},
      {" ?", "?"},
      {" !", "!"},
      {" ,", ","},
      {" ' ", "'"},
      {" n't", "n't"},
      {" 'm", "'m"},
      {" do not", " don't"},
      {" 's", "'s"},
      {" 've", "'ve"},
      {" 're", "'re"},
  }};
  for (const auto& [from, to] : kFixes) ReplaceAll(from, to, token);
}

TokenMap PatternMap(std::shared_ptr<const Pattern> pattern, std::string content) {
  return [pattern = std::move(pattern), content = std::move(content)](bool, std::string& token) {
    std::string result;
    size_t done = 0;
    TF_RETURN_IF_ERROR(pattern->ForEachMatch(token, [&](Span match) {
      PacedAppend(result, std::string_view(token).substr(done, match.start - done));
      PacedAppend(result, content);
      done = match.end;
    }));
    PacedAppend(result, std::string_view(token).substr(done));
    token = std::move(result);
    return absl::OkStatus();
  };
}

class ChainBuilder {
 public:
  // `next_joins`: whether a plain join, or nothing, follows this decoder.
  absl::Status Add(const DecoderSpec& decoder, bool next_joins) {
    next_joins_ = next_joins;
    std::visit(*this, decoder);
    return status_;
  }

  void operator()(const spec::Bpe& bpe) { AddStep(SuffixStep(bpe.suffix, next_joins_)); }

  void operator()(const spec::ByteFallback& /*fallback*/) {
    AddStep(ByteFallbackStep(next_joins_));
  }

  void operator()(const spec::ByteLevel& /*byte_level*/) {
    AddMap(Always([](bool, std::string& token) {
      if (auto bytes = byte_alphabet::Unspell(token)) token = *std::move(bytes);
    }));
    joined_ = true;
    chain_.steps.push_back(RepairUtf8Step());
  }

  void operator()(const spec::Ctc& ctc) {
    AddStep(DropRepeatsStep());
    AddMap(Always([ctc](bool, std::string& token) {
      ReplaceAll(ctc.pad_token, "", token);
      if (!ctc.cleanup) return;
      CleanUp(token);
      ReplaceAll(ctc.word_delimiter_token, " ", token);
    }));
    AddStep(DropEmptyStep());
  }

  void operator()(const spec::Fuse& /*fuse*/) { joined_ = true; }

  void operator()(const spec::Metaspace& metaspace) {
    const std::string marker = utf8::Encode(metaspace.replacement);
    const char* in_first = metaspace.prepend_scheme == PrependScheme::kNever ? " " : "";
    if (joined_) {
      chain_.steps.push_back(ReplaceTextStep(marker, in_first));
      return;
    }
    AddMap(Always([=](bool first, std::string& token) {
      ReplaceAll(marker, first ? in_first : " ", token);
    }));
  }

  void operator()(const spec::Replace& replace) { status_ = AddReplace(replace); }

  void operator()(const spec::SentencePiece& sentencepiece) {
    AddStep(SentencePieceStep(sentencepiece));
    chain_.shows_gaps = true;  // A control piece ends a run of bytes.
    joined_ = true;
  }

  void operator()(const spec::Strip& strip) {
    if (joined_) {
      chain_.steps.push_back(StripTextStep(utf8::Encode(strip.content), strip.start, strip.stop));
      return;
    }
    AddMap(Always([strip, content = utf8::Encode(strip.content)](bool, std::string& token) {
      std::string_view rest = token;
      for (uint64_t i = 0; i < strip.start && rest.starts_with(content); ++i) {
        rest.remove_prefix(content.size());
      }
      for (uint64_t i = 0; i < strip.stop && rest.ends_with(content); ++i) {
        rest.remove_suffix(content.size());
      }
      token = std::string(rest);
    }));
  }

  void operator()(const spec::WordPiece& word_piece) {
    AddMap(Always([word_piece](bool first, std::string& token) {
      if (!first && token.starts_with(word_piece.prefix)) {
        token.erase(0, word_piece.prefix.size());
      } else if (!first) {
        token.insert(0, 1, ' ');
      }
      if (word_piece.cleanup) CleanUp(token);
    }));
  }

  DecodeChain Finish() && { return std::move(chain_); }

 private:
  absl::Status AddReplace(const spec::Replace& replace) {
    if (joined_ && !replace.pattern.is_regex && !replace.pattern.text.empty()) {
      chain_.steps.push_back(ReplaceTextStep(replace.pattern.text, replace.content));
      return absl::OkStatus();
    }
    TF_ASSIGN_OR_RETURN(auto pattern, Pattern::Compile(replace.pattern));
    AddMap(PatternMap(std::move(pattern), replace.content));
    return absl::OkStatus();
  }

  void AddMap(TokenMap map) {
    if (!joined_ && chain_.steps.empty()) {
      chain_.maps.push_back(std::move(map));
    } else {
      AddStep(MapStep(std::move(map)));
    }
  }

  void AddStep(std::unique_ptr<const DecodeStep> step) {
    chain_.steps.push_back(joined_ ? WholeTextStep(std::move(step)) : std::move(step));
  }

  DecodeChain chain_;
  absl::Status status_;
  bool joined_ = false;
  bool next_joins_ = false;
};

}  // namespace

absl::StatusOr<DecodeChain> DecodeChain::Compile(
    const std::optional<std::vector<DecoderSpec>>& specs) {
  if (!specs) {
    return DecodeChain{{Always([](bool first, std::string& token) {
      if (!first) token.insert(0, 1, ' ');
    })}};
  }
  ChainBuilder builder;
  for (size_t i = 0; i < specs->size(); ++i) {
    const bool next_joins =
        i + 1 == specs->size() || std::holds_alternative<spec::Fuse>((*specs)[i + 1]);
    TF_RETURN_IF_ERROR(builder.Add((*specs)[i], next_joins));
  }
  return std::move(builder).Finish();
}

}  // namespace tokenfeed
