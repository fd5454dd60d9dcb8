// One token for each word.

#include "core/tokenizer/models/fallbacks.h"
#include "core/tokenizer/models/model.h"

namespace tokenfeed {
namespace {

class WordLevel final : public Model {
 public:
  WordLevel(const model_spec::WordLevel& spec, const Vocabulary& vocabulary)
      : vocabulary_(vocabulary), unknown_id_(vocabulary.Find(spec.unk_token)) {}

  absl::Status Split(std::string_view word, ModelScratch& /*scratch*/,
                     Buffer<Piece>& pieces) const override {
    const Span whole{0, static_cast<uint32_t>(word.size())};
    const std::optional<TokenId> id = vocabulary_.Find(word);
    if (!id) return AppendUnknown(unknown_id_, whole, pieces);
    pieces.push_back({*id, whole});
    return absl::OkStatus();
  }

  std::optional<TokenId> unknown_id() const override { return unknown_id_; }

 private:
  const Vocabulary& vocabulary_;
  std::optional<TokenId> unknown_id_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<const Model>> MakeModel(const model_spec::WordLevel& spec,
                                                       const Vocabulary& vocabulary) {
  return std::make_unique<const WordLevel>(spec, vocabulary);
}

}  // namespace tokenfeed
