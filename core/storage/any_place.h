#pragma once

#include <memory>

#include "core/storage/storage.h"

namespace tokenfeed {

// A storage with no root, which can read whatever this process can: paths as the shell means them,
// and s3:// URLs in any bucket. An object's path is its whole URL.
std::shared_ptr<const Storage> OpenAnyPlace();

}  // namespace tokenfeed
