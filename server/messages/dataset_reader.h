// From a ReadDatasetRequest to the core's terms. A bad option is INVALID_ARGUMENT, by name.

#pragma once

#include "absl/status/statusor.h"

#include "core/dataset/epoch_spec.h"
#include "core/dataset/share.h"
#include "tokenfeed/v1/service.pb.h"

namespace tokenfeed::server {

absl::StatusOr<EpochSpec> ReadEpochSpec(const v1::ReadDatasetRequest& request,
                                        const Tokenizer& tokenizer);

absl::StatusOr<Share> ReadShare(const v1::ReadDatasetRequest& request);

}  // namespace tokenfeed::server
