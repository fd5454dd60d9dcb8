#include "core/formats/load.h"

#include <optional>
#include <string>
#include <utility>

#include "core/base/status.h"
#include "core/formats/correction.h"
#include "core/formats/file_names.h"
#include "core/formats/format.h"
#include "core/formats/main_file.h"
#include "core/formats/roles.h"
#include "core/formats/sentencepiece.h"
#include "core/formats/settings.h"
#include "core/formats/tiktoken.h"
#include "core/formats/tokenizer_files.h"
#include "core/formats/tokenizer_json.h"
#include "core/formats/vocab_json.h"
#include "core/formats/vocab_txt.h"

namespace tokenfeed {
namespace {

namespace fs = std::filesystem;

// The file is read first, as TokenizerFiles::Read has better errors for common mistakes, such as a
// Git LFS pointer.
absl::Status RefuseUnknownFormat(TokenizerFiles& files) {
  return files.Read(files.main(), file_name::kTokenizerJson, [](const std::string&) {
    return InvalidArgument(
        "this is no tokenizer.json, tekken.json, SentencePiece model, tiktoken ranks, vocab.json "
        "or vocab.txt");
  });
}

void ForgetClassOfAnotherFormat(Format format, Settings& settings, TokenizerSpec& spec) {
  if (settings.family != nullptr && settings.family->format() == format) return;
  settings.family = nullptr;
  if (settings.class_name.empty()) return;
  spec.warnings.push_back(absl::StrFormat(
      "how %s uses this file is not known, so the ids may differ from those of transformers: to be "
      "sure, make a tokenizer.json with "
      "AutoTokenizer.from_pretrained(FOLDER).save_pretrained(FOLDER)",
      Quoted(settings.class_name)));
}

absl::Status ReadFormat(Format format, TokenizerFiles& files, Settings& settings,
                        TokenizerSpec& spec) {
  if (format == Format::kJson) return ReadTokenizerJson(files, settings, spec);
  ForgetClassOfAnotherFormat(format, settings, spec);
  if (format == Format::kTiktoken) return ReadTiktoken(files, spec);
  // The plain fingerprint of the remaining formats stands for the token that was overridden, so an
  // override counts as a correction. See correction.h.
  if (settings.has_overridden_token) files.MarkCorrected();
  if (format == Format::kSentencePiece) return ReadSentencePiece(files, settings, spec);
  return format == Format::kVocabJson ? ReadVocabJson(files, settings, spec)
                                      : ReadVocabTxt(files, settings, spec);
}

void ReadSides(Format format, const Settings& settings, TokenizerSpec& spec) {
  const bool has_class = format != Format::kJson || !IgnoresClass(settings.model_type);
  const std::string_view tokenizer_class =
      settings.family == nullptr ? settings.class_name : settings.family->name();
  spec.pads_left = settings.padding_side ? settings.padding_side == "left"
                                         : has_class && PadsLeft(tokenizer_class);
  spec.truncates_left = settings.truncation_side == "left";
}

std::string FingerprintOf(Format format, const Settings& settings, TokenizerFiles& files) {
  if (files.is_corrected()) {
    const std::string_view family = settings.family == nullptr ? "" : settings.family->name();
    files.SetDigest("corrections", absl::StrFormat("family=%s;", family));
  } else if (format == Format::kJson || format == Format::kTiktoken) {
    files.SetDigest(file_name::kAddedTokens, "");  // It has added nothing.
  }
  return files.Fingerprint();
}

}  // namespace

absl::StatusOr<TokenizerSpec> ReadTokenizerSpec(const fs::path& path) {
  TF_ASSIGN_OR_RETURN(const fs::path main, FindMainFile(path));
  TokenizerFiles files(main);
  const std::optional<Format> format = FormatOfFile(main);
  if (!format) return RefuseUnknownFormat(files);
  if (format == Format::kGguf) return RefuseGguf(main);

  TF_ASSIGN_OR_RETURN(Settings settings, Settings::Read(files));
  TokenizerSpec spec;
  TF_RETURN_IF_ERROR(ReadFormat(*format, files, settings, spec));
  TF_RETURN_IF_ERROR(ReadRoles(files, spec));
  CorrectRoles(files, settings, spec);
  ReadSides(*format, settings, spec);
  spec.fingerprint = FingerprintOf(*format, settings, files);
  return spec;
}

absl::StatusOr<std::shared_ptr<const Tokenizer>> LoadTokenizer(const fs::path& path) {
  TF_ASSIGN_OR_RETURN(const fs::path main, FindMainFile(path));
  TF_ASSIGN_OR_RETURN(TokenizerSpec spec, ReadTokenizerSpec(main));
  auto tokenizer = Tokenizer::Create(std::move(spec));
  if (!tokenizer.ok()) return WithContext(main.string(), tokenizer.status());
  return tokenizer;
}

}  // namespace tokenfeed
