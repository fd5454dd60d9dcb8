// Encodes, decodes, collates and packs some texts with the installed library.
//
// usage: consumer TOKENIZER TEXT...

#include <tokenfeed/tokenfeed.h>

#include <cstdlib>
#include <iostream>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace {

template <typename T>
T OrExit(absl::StatusOr<T> result) {
  if (!result.ok()) {
    std::cerr << result.status() << '\n';
    std::exit(1);
  }
  return *std::move(result);
}

// The elements of a tensor of the default type, int32, that holds ids.
std::span<const tokenfeed::TokenId> Ids(const tokenfeed::Tensor& tensor) {
  return {reinterpret_cast<const tokenfeed::TokenId*>(tensor.data.data()),
          tensor.data.size() / sizeof(tokenfeed::TokenId)};
}

void Print(std::string_view name, const tokenfeed::Tensor& tensor) {
  std::cout << name << ' ' << tensor.shape[0] << 'x' << tensor.shape[1];
  for (const tokenfeed::TokenId id : Ids(tensor)) std::cout << ' ' << id;
  std::cout << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const auto tokenizer = OrExit(tokenfeed::LoadTokenizer(argv[1]));
  const std::vector<tokenfeed::Input> texts(argv + 2, argv + argc);

  tokenfeed::InlineExecutor executor;
  tokenfeed::BatchEncoder encoder(tokenizer, /*threads=*/1, /*cache_bytes=*/1 << 20);
  std::vector<tokenfeed::EncodedInput> inputs;
  for (auto& input : OrExit(encoder.Encode(texts, {}, executor))) {
    inputs.push_back(OrExit(std::move(input)));
  }

  const auto collator = OrExit(tokenfeed::Collator::Create({.pad_id = 0}, {}));
  const auto padded = OrExit(collator.Collate(OrExit(collator.Plan(inputs)).Cut(), executor));
  Print("padded", padded.tensors[0]);

  const auto packer = OrExit(tokenfeed::Packer::Create(
      {.max_length = 32, .strategy = tokenfeed::PackingStrategy::kFirstFit, .pad_id = 0}, {}));
  auto packing = OrExit(packer.Plan(inputs, [](uint64_t /*bytes*/) { return absl::OkStatus(); }));
  Print("packed", OrExit(packer.Write(std::move(packing.rows), executor)).tensors[0]);

  const auto first_row = Ids(padded.tensors[0]).first(inputs[0].length());
  std::cout << OrExit(tokenizer->decoder().Decode(first_row, /*skip_special_tokens=*/true)) << '\n';
}
