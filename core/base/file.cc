#include "core/base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>

#include "absl/cleanup/cleanup.h"

#include "core/base/status.h"

namespace tokenfeed {
namespace {

absl::Status SystemError(const std::filesystem::path& path, int number = errno) {
  return absl::ErrnoToStatus(number, path.string());
}

absl::Status TooLarge(const std::filesystem::path& path, size_t max_bytes) {
  return InvalidArgument("%s: the file is larger than the limit of %d bytes", path.string(),
                         max_bytes);
}

}  // namespace

absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path, size_t max_bytes) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return SystemError(path);
  const absl::Cleanup close_file = [file] { close(file); };
  struct stat facts{};
  if (fstat(file, &facts) != 0) return SystemError(path);
  if (std::cmp_greater(facts.st_size, max_bytes)) return TooLarge(path, max_bytes);

  // With room to spare, the read that finds the end needs no larger buffer.
  std::string content(facts.st_size + 4096, '\0');
  size_t size = 0;
  while (const ssize_t count = read(file, &content[size], content.size() - size)) {
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return SystemError(path);
    size += count;
    if (size > max_bytes) return TooLarge(path, max_bytes);
    if (size == content.size()) content.resize(2 * size);
  }
  content.resize(size);
  return content;
}

absl::Status WriteFileAtomically(const std::filesystem::path& path, std::string_view content) {
  std::error_code error;
  if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path(), error);
  if (error) return SystemError(path.parent_path(), error.value());

  const std::string draft = SafeFormat("%s.%08x.tmp", path.string(), std::random_device()());
  const int file = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (file < 0) return SystemError(path);
  const absl::Cleanup discard_draft = [&] {
    close(file);
    unlink(draft.c_str());
  };
  while (!content.empty()) {
    const ssize_t count = write(file, content.data(), content.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return SystemError(path);
    content.remove_prefix(count);
  }
  if (fsync(file) != 0 || rename(draft.c_str(), path.c_str()) != 0) return SystemError(path);
  return absl::OkStatus();
}

}  // namespace tokenfeed
