#include "core/cache/held_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace tokenfeed {

absl::StatusOr<HeldFile> HeldFile::Open(std::string path, int flags) {
  const BlockingCall waiting;
  HeldFile file{.path = std::move(path)};
  const int number = open(file.path.c_str(), flags | O_CLOEXEC | O_NOFOLLOW, 0666);
  if (number < 0) return CacheError(errno);
  file.descriptor = Descriptor(number);
  struct stat status{};
  if (fstat(number, &status) != 0) return CacheError(errno);
  file.inode = status.st_ino;
  return file;
}

bool HeldFile::TryLock(int kind) const {
  const BlockingCall waiting;
  return flock(descriptor.get(), kind | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

bool HeldFile::HasItsName() const {
  const BlockingCall waiting;
  struct stat named{};
  return stat(path.c_str(), &named) == 0 && named.st_ino == inode;
}

void HeldFile::Remove() const {
  const BlockingCall waiting;
  if (HasItsName()) unlink(path.c_str());
}

absl::Status CacheError(int number) {
  const bool is_full = number == ENOSPC || number == EDQUOT;
  return {is_full ? absl::StatusCode::kResourceExhausted : absl::StatusCode::kFailedPrecondition,
          std::generic_category().message(number)};
}

}  // namespace tokenfeed
