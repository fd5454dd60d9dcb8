// Converts the requests for data sets and mixtures to the core's types. A bad option is
// INVALID_ARGUMENT, and the error names it.

#pragma once

#include "absl/status/statusor.h"

#include "core/dataset/epoch_spec.h"
#include "core/dataset/share.h"
#include "core/mixture/mixture_spec.h"
#include "server/runtime/catalog.h"
#include "server/runtime/limits.h"
#include "tokenfeed/v1/service.pb.h"

namespace tokenfeed::server {

absl::StatusOr<EpochSpec> ReadEpochSpec(const v1::ReadDatasetRequest& request,
                                        const ServedTokenizer& served, const Limits& limits);
// The caller must still call MixtureSpec::Check on the result.
absl::StatusOr<MixtureSpec> ReadMixtureSpec(const v1::ReadMixtureRequest& request,
                                            const ServedTokenizer& served, const Limits& limits);

absl::StatusOr<Share> ReadShare(const v1::ReadDatasetRequest& request);
absl::StatusOr<Share> ReadShare(const v1::ReadMixtureRequest& request);

}  // namespace tokenfeed::server
