// The stages of tokenizer.json on either side of the model. Each function flattens sequences, and
// records its errors in the document.

#pragma once

#include <vector>

#include "core/formats/json.h"
#include "core/tokenizer/spec.h"

namespace tokenfeed {

std::vector<NormalizerSpec> ReadNormalizers(const Json& json);
std::vector<PreTokenizerSpec> ReadPreTokenizers(const Json& json);
std::vector<PostProcessorSpec> ReadPostProcessors(const Json& json);
std::vector<DecoderSpec> ReadDecoders(const Json& json);

}  // namespace tokenfeed
