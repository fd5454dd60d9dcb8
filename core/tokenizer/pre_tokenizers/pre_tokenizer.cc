#include "core/tokenizer/pre_tokenizers/pre_tokenizer.h"

#include <optional>
#include <utility>

#include "core/base/status.h"
#include "core/text/unicode.h"
#include "core/text/utf8.h"
#include "core/tokenizer/pre_tokenizers/class_splitter.h"
#include "core/tokenizer/pre_tokenizers/scalar_splitters.h"
#include "core/tokenizer/pre_tokenizers/scanners/families.h"

namespace tokenfeed {
namespace {

namespace spec = pre_tokenizer_spec;

CutRule RuleFor(unicode::Property property, SplitBehavior behavior) {
  return {unicode::RangesOf(property), behavior};
}

std::unique_ptr<const Scanner> RecognizeScanner(const spec::Split& split) {
  if (!split.pattern.is_regex) return nullptr;
  const bool isolates = split.behavior == SplitBehavior::kIsolated;
  if (isolates || (split.behavior == SplitBehavior::kRemoved && split.invert)) {
    for (const auto recognize :
         {scanners::RecognizeGpt2, scanners::RecognizeCl100k, scanners::RecognizeO200k}) {
      if (auto scanner = recognize(split.pattern.text)) return scanner;
    }
  }
  if (!isolates) return nullptr;
  if (auto scanner = scanners::RecognizeDeepSeek(split.pattern.text)) return scanner;
  return scanners::RecognizeDigitGroups(split.pattern.text);
}

// The rule for isolating runs of a class that is nothing but ranges, such as [一-龥぀-ゟ]+.
std::optional<CutRule> RecognizeRanges(const spec::Split& split) {
  std::string_view regex = split.pattern.text;
  if (!split.pattern.is_regex || split.behavior != SplitBehavior::kIsolated ||
      !regex.starts_with('[') || regex.find_first_of("[]^\\&", 1) != regex.size() - 2 ||
      !regex.ends_with("]+")) {
    return std::nullopt;
  }
  std::u32string chars;
  for (size_t at = 1; at < regex.size() - 2; at += utf8::SizeOf(regex[at])) {
    chars.push_back(utf8::CharAt(regex, at).code);
  }
  if (chars.empty() || chars.size() % 3 != 0) return std::nullopt;
  std::vector<unicode::CodeRange> ranges;
  for (size_t i = 0; i < chars.size(); i += 3) {
    if (chars[i] == '-' || chars[i + 1] != '-' || chars[i] > chars[i + 2]) return std::nullopt;
    ranges.push_back({chars[i], chars[i + 2]});
  }
  return CutRule(std::move(ranges), SplitBehavior::kContiguous);
}

// Collects steps, and fuses neighbouring cut rules into one pass.
class StepBuilder {
 public:
  void operator()(const spec::Bert& /*bert*/) {
    Add(RuleFor(unicode::kWhitespace, SplitBehavior::kRemoved));
    Add(RuleFor(unicode::kBertPunctuation, SplitBehavior::kIsolated));
  }

  void operator()(const spec::ByteLevel& byte_level) {
    if (byte_level.add_prefix_space) Add(Respelling{Respelling::Kind::kPrefix, " "});
    if (byte_level.use_regex) Add(scanners::RecognizeGpt2(scanners::kGpt2Pattern));
    Add(Respelling{Respelling::Kind::kBytes});
  }

  void operator()(const spec::CharDelimiterSplit& split) {
    Add(CutRule({{split.delimiter, split.delimiter}}, SplitBehavior::kRemoved));
  }

  void operator()(const spec::Digits& digits) {
    Add(RuleFor(unicode::kNumeric,
                digits.individual_digits ? SplitBehavior::kIsolated : SplitBehavior::kContiguous));
  }

  void operator()(const spec::FixedLength& fixed) {
    AddOrFail(MakeFixedLengthSplitter(fixed.length));
  }

  void operator()(const spec::Metaspace& metaspace) {
    const std::string marker = utf8::Encode(metaspace.replacement);
    if (metaspace.prepend_scheme == PrependScheme::kFirst) {
      Add(Respelling{Respelling::Kind::kFirstPrefix, marker});
    }
    if (metaspace.split) {
      Add(CutRule({{' ', ' '}, {metaspace.replacement, metaspace.replacement}},
                  SplitBehavior::kMergedWithNext));
    }
    // After the split, only the first word can lack a marker.
    if (metaspace.prepend_scheme == PrependScheme::kAlways) {
      Add(Respelling{Respelling::Kind::kPrefix, marker});
    }
    Add(Respelling{Respelling::Kind::kMarkSpaces, marker});
  }

  void operator()(const spec::Punctuation& punctuation) {
    Add(RuleFor(unicode::kBertPunctuation, punctuation.behavior));
  }

  void operator()(const spec::Split& split) {
    if (auto scanner = RecognizeScanner(split)) {
      Add(std::move(scanner));
    } else if (auto rule = RecognizeRanges(split)) {
      Add(*std::move(rule));
    } else {
      AddOrFail(MakePatternSplitter(split));
    }
  }

  void operator()(const spec::UnicodeScripts& /*scripts*/) { Add(MakeScriptSplitter()); }

  void operator()(const spec::Whitespace& /*whitespace*/) {
    Add(RuleFor(unicode::kWhitespace, SplitBehavior::kRemoved));
    Add(RuleFor(unicode::kWord, SplitBehavior::kContiguous));
  }

  void operator()(const spec::WhitespaceSplit& /*split*/) {
    Add(RuleFor(unicode::kWhitespace, SplitBehavior::kRemoved));
  }

  absl::StatusOr<std::vector<PreTokenizerStep>> Finish() && {
    TF_RETURN_IF_ERROR(status_);
    FlushRule();
    return std::move(steps_);
  }

 private:
  void Add(PreTokenizerStep step) {
    FlushRule();
    steps_.push_back(std::move(step));
  }

  void Add(CutRule rule) {
    std::optional<CutRule> fused = rule_ ? rule_->Then(rule) : std::nullopt;
    if (!fused) FlushRule();
    rule_ = fused ? std::move(fused) : std::move(rule);
  }

  void AddOrFail(absl::StatusOr<std::unique_ptr<const Splitter>> splitter) {
    status_.Update(splitter.status());
    if (splitter.ok()) Add(*std::move(splitter));
  }

  void FlushRule() {
    if (rule_) steps_.emplace_back(std::make_unique<const ClassSplitter>(*rule_));
    rule_.reset();
  }

  std::vector<PreTokenizerStep> steps_;
  std::optional<CutRule> rule_;
  absl::Status status_;
};

}  // namespace

absl::StatusOr<std::vector<PreTokenizerStep>> CompilePreTokenizers(
    std::span<const PreTokenizerSpec> specs) {
  StepBuilder builder;
  for (const PreTokenizerSpec& spec : specs) std::visit(builder, spec);
  return std::move(builder).Finish();
}

}  // namespace tokenfeed
