#pragma once

#include <memory>

#include "core/tokenizer/normalizers/normalizer.h"

namespace tokenfeed {

// All of BERT's steps in one pass, except that ASCII capitals are left for MakeAsciiLowercase.
std::unique_ptr<const Normalizer> MakeBertNormalizer(const normalizer_spec::Bert& spec);

}  // namespace tokenfeed
