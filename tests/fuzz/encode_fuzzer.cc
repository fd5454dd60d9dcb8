// Any text, with a tokenizer that the first byte picks: every instruction set against the scalar
// kernels, and each scanner against its pattern in Oniguruma.

#include <algorithm>
#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "hwy/targets.h"

#include "core/formats/load.h"
#include "core/text/utf8.h"
#include "core/tokenizer/encoder.h"
#include "core/tokenizer/pre_tokenizers/scalar_splitters.h"
#include "core/tokenizer/pre_tokenizers/scanners/families.h"
#include "tests/core/solo_encoder.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/properties.h"

namespace tokenfeed {
namespace {

struct Twins {
  std::unique_ptr<const Scanner> scanner;
  std::unique_ptr<const Splitter> pattern;
};

struct Subject {
  std::shared_ptr<const Tokenizer> tokenizer;
  std::vector<Twins> twins;
};

Subject Load(const std::filesystem::path& file) {
  Subject subject{LoadTokenizer(file).value()};
  const TokenizerSpec spec = ReadTokenizerSpec(file).value();
  for (const PreTokenizerSpec& step : spec.pre_tokenizers) {
    const auto* split = std::get_if<pre_tokenizer_spec::Split>(&step);
    if (split == nullptr) continue;
    for (const auto recognize :
         {scanners::RecognizeGpt2, scanners::RecognizeCl100k, scanners::RecognizeO200k,
          scanners::RecognizeDeepSeek, scanners::RecognizeDigitGroups}) {
      if (auto scanner = recognize(split->pattern.text)) {
        subject.twins.push_back(
            {std::move(scanner), MakePatternSplitter({split->pattern}).value()});
      }
    }
  }
  return subject;
}

std::vector<Subject> LoadAll() {
  const std::set<std::filesystem::path> files(
      std::filesystem::directory_iterator(TOKENFEED_SEEDS "/tokenizers"), {});
  std::vector<Subject> subjects(files.size());
  std::ranges::transform(files, subjects.begin(), Load);
  return subjects;
}

WordList Split(const Splitter& splitter, std::string_view text) {
  SplitScratch scratch;
  WordList words;
  Require(splitter.Split(text, 0, scratch, words).ok());
  return words;
}

// With the kernels of one instruction set. Empty if the text is refused.
TokenColumns Encode(int64_t target, const Tokenizer& tokenizer, std::string_view text) {
  hwy::SetSupportedTargetsForTest(target);
  EncodeOptions options = kAllColumns;
  options.offset_unit = OffsetUnit::kCodePoints;
  TokenColumns columns;
  SoloEncoder(tokenizer, kSmallCacheBytes).Encode(text, options, columns).IgnoreError();
  return columns;
}

}  // namespace

void Fuzz(std::string_view input) {
  static const std::vector<Subject> subjects = LoadAll();
  // From the best down to the one that has only the scalar kernels.
  static const std::vector<int64_t> targets = hwy::SupportedAndGeneratedTargets();
  Require(targets.back() == HWY_EMU128 || targets.back() == HWY_SCALAR);

  const Subject& subject = subjects[TakeByte(input) % subjects.size()];
  std::string valid;
  utf8::AppendLossy(input, valid);
  // Unlike a string, this has nothing after its end that may be read.
  const std::vector<char> bytes(valid.begin(), valid.end());
  const std::string_view text(bytes.data(), bytes.size());

  const TokenColumns wanted = Encode(targets.back(), *subject.tokenizer, text);
  for (size_t i = targets.size() - 1; i-- > 0;) {
    Require(Encode(targets[i], *subject.tokenizer, text) == wanted);
  }
  CheckTokenizer(*subject.tokenizer, text);

  if (text.empty()) return;
  for (const auto& [scanner, pattern] : subject.twins) {
    const WordList ours = Split(*scanner, text);
    const WordList theirs = Split(*pattern, text);
    Require(std::ranges::equal(ours.starts, theirs.starts));
    Require(std::ranges::equal(ours.ends, theirs.ends));
  }
}

}  // namespace tokenfeed
