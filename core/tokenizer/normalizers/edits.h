// Normalizers that add, cut or replace a given text.

#pragma once

#include <memory>

#include "absl/status/statusor.h"

#include "core/tokenizer/normalizers/normalizer.h"

namespace tokenfeed {

std::unique_ptr<const Normalizer> MakePrepend(const normalizer_spec::Prepend& spec);
std::unique_ptr<const Normalizer> MakeStrip(const normalizer_spec::Strip& spec);
absl::StatusOr<std::unique_ptr<const Normalizer>> MakeReplace(const normalizer_spec::Replace& spec);

}  // namespace tokenfeed
