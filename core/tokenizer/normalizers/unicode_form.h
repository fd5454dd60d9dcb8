#pragma once

#include <memory>

#include "core/tokenizer/normalizers/normalizer.h"

namespace tokenfeed {

std::unique_ptr<const Normalizer> MakeUnicodeForm(normalizer_spec::UnicodeForm form);

}  // namespace tokenfeed
