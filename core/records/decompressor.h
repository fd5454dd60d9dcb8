#pragma once

#include <memory>
#include <span>

#include "absl/status/status.h"

#include "core/records/file_format.h"

namespace tokenfeed {

// Unpacks any number of gzip members, zstd frames, or xz or bzip2 streams that follow one another,
// and verifies their checksums. The window or dictionary that an archive asks for is charged to the
// work after the step that allocates it, which is before more than a block of it has been touched.
class Decompressor {
 public:
  // Null for Compression::kNone.
  static std::unique_ptr<Decompressor> For(Compression compression);

  Decompressor() = default;
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;
  virtual ~Decompressor() = default;

  // Takes from the front of `in` and fills the front of `out`, and shortens both by as much. `in`
  // is empty only at the end of the file. Damage is INVALID_ARGUMENT, and a lack of memory
  // std::bad_alloc.
  virtual absl::Status Step(std::span<char>& in, std::span<char>& out) = 0;

  // Whether the file may end here.
  bool complete() const { return complete_; }

 protected:
  void set_complete(bool complete) { complete_ = complete; }

 private:
  bool complete_ = false;
};

}  // namespace tokenfeed
