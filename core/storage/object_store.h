#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

#include "core/storage/storage.h"

namespace tokenfeed {

// Whether it starts with a scheme such as s3://.
bool IsUrl(std::string_view text);

// The objects below s3://BUCKET/PREFIX. The endpoint, the region and the credentials come from the
// usual AWS variables and files. A pattern is relative to the prefix, or a URL below it. `label`
// is as for Storage::At.
absl::StatusOr<std::shared_ptr<const Storage>> OpenObjectStore(const std::string& url,
                                                               std::string label);

// Calls `attempt` again while it is UNAVAILABLE, with pauses that pass checkpoints, for two
// minutes.
absl::Status Persevere(absl::FunctionRef<absl::Status()> attempt);

}  // namespace tokenfeed
