#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"

#include "core/base/buffer.h"
#include "core/dataset/cache_folder.h"
#include "core/dataset/data_root.h"

namespace tokenfeed {

// The digests that a list of files had under each of their stamps, kept in the cache so that
// unchanged files need not be read.
class DigestMemo {
 public:
  // The arguments must outlive the memo. The files were listed after `listed`.
  DigestMemo(const CacheFolder& folder, std::span<const DataFile> files, absl::Time listed);

  // Stands for the files' paths and sizes.
  const std::string& key() const { return key_; }

  // A digest for each file, empty where it is not known. Nothing at all if files of these paths and
  // sizes were never read.
  std::vector<std::string> Load();

  absl::Status Save(std::span<const std::string> digests);

 private:
  struct Entry {
    uint64_t file = 0;
    FileStamp stamp;
    std::array<char, 64> digest = {};
  };

  const CacheFolder& folder_;
  std::span<const DataFile> files_;
  absl::Time listed_;
  std::string key_;
  Buffer<Entry> others_;  // For other stamps, such as those that another server sees.
};

}  // namespace tokenfeed
