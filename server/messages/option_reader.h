// Converts the API's options to the core's, and fills in their defaults. A bad option is
// INVALID_ARGUMENT, and the error names it.

#pragma once

#include <initializer_list>
#include <utility>

#include "absl/status/statusor.h"

#include "core/base/status.h"
#include "core/collation/collator.h"
#include "core/feed/batch_options.h"
#include "core/packing/packer.h"
#include "core/tokenizer/tokenizer.h"
#include "tokenfeed/v1/service.pb.h"

namespace tokenfeed::server {

// Returns `meanings[value]`, the core's equivalent of a value of an API enum. The first entry is
// thus the default, for the value 0.
template <typename T>
absl::StatusOr<T> ReadEnum(const char* option, int value, std::initializer_list<T> meanings) {
  if (value >= 0 && std::cmp_less(value, meanings.size())) return meanings.begin()[value];
  return InvalidArgument("%s has the unknown value %d", option, value);
}

// Returns the options with which to tokenize so that the reply can have `fields`. Those come from
// one of the functions below, given the same `options`.
absl::StatusOr<EncodeOptions> ReadEncodeOptions(const v1::EncodeOptions& options, FieldSet fields);

// For calls that return no per-token fields, such as CountTokens. Returns the empty set, or an
// error if `options` ask for a field.
absl::StatusOr<FieldSet> ReadCountFields(const v1::EncodeOptions& options);

// As ReadCollator, but with Encode's defaults: no padding, and only the ids.
absl::StatusOr<Collator> ReadEncodeCollator(const v1::EncodeRequest& request,
                                            const TokenizerInfo& info);

absl::StatusOr<Collator> ReadCollator(const v1::CollationOptions& collation,
                                      const v1::EncodeOptions& options,
                                      const v1::TensorOptions& tensors, const TokenizerInfo& info);

absl::StatusOr<Packer> ReadPacker(const v1::PackingOptions& packing,
                                  const v1::EncodeOptions& options,
                                  const v1::TensorOptions& tensors, const TokenizerInfo& info);

absl::StatusOr<BatchOptions> ReadBatchOptions(const v1::BatchPlan& plan, const TokenizerInfo& info);

}  // namespace tokenfeed::server
