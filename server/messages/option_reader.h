// From the API's options to the core's, with their defaults. A bad one is INVALID_ARGUMENT, by
// name.

#pragma once

#include <initializer_list>
#include <utility>

#include "absl/status/statusor.h"

#include "core/base/status.h"
#include "core/collation/collator.h"
#include "core/feed/batch_plan.h"
#include "core/packing/packer.h"
#include "core/tokenizer/tokenizer.h"
#include "tokenfeed/v1/service.pb.h"

namespace tokenfeed::server {

// What `value` of an enum means, when `meanings` lists them from 0 on.
template <typename T>
absl::StatusOr<T> ReadEnum(const char* option, int value, std::initializer_list<T> meanings) {
  if (value >= 0 && std::cmp_less(value, meanings.size())) return meanings.begin()[value];
  return InvalidArgument("%s has the unknown value %d", option, value);
}

// For a result with `fields`, which one of the functions below has read from the same options.
absl::StatusOr<EncodeOptions> ReadEncodeOptions(const v1::EncodeOptions& options, FieldSet fields);

// For CountTokens, whose result has no fields.
absl::StatusOr<FieldSet> ReadCountFields(const v1::EncodeOptions& options);

// For Encode, whose defaults are its own.
absl::StatusOr<Collator> ReadEncodeCollator(const v1::EncodeRequest& request,
                                            const TokenizerInfo& info);

absl::StatusOr<Collator> ReadCollator(const v1::CollationOptions& collation,
                                      const v1::EncodeOptions& options,
                                      const v1::TensorOptions& tensors, const TokenizerInfo& info);

absl::StatusOr<Packer> ReadPacker(const v1::PackingOptions& packing,
                                  const v1::EncodeOptions& options,
                                  const v1::TensorOptions& tensors, const TokenizerInfo& info);

absl::StatusOr<BatchPlan> ReadBatchPlan(const v1::BatchPlan& plan, const TokenizerInfo& info);

}  // namespace tokenfeed::server
