#include "core/dataset/data_root.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <cerrno>
#include <climits>
#include <cstring>
#include <map>
#include <memory>

#include "core/base/allocation.h"
#include "core/base/status.h"
#include "core/base/work_context.h"
#include "core/dataset/waiting.h"

namespace tokenfeed {
namespace {

namespace fs = std::filesystem;

// Returns -1 and sets errno, to EXDEV for a path that leaves `folder`.
int OpenBeneath(const Descriptor& folder, const fs::path& path, int flags) {
  open_how how{.flags = static_cast<uint64_t>(flags | O_CLOEXEC),
               .resolve = RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS};
  int64_t file = 0;
  do {
    file = syscall(SYS_openat2, folder.get(), path.c_str(), &how, sizeof(how));
  } while (file < 0 && errno == EAGAIN);  // A rename got in the way of the check.
  return static_cast<int>(file);
}

bool LeadsOut(const fs::path& relative) { return relative.empty() || *relative.begin() == ".."; }

absl::Status Outside(const std::string& path) {
  return Error(absl::StatusCode::kPermissionDenied, "%s leads outside --data-root", Quoted(path));
}

absl::Status TooMany(const std::string& pattern) {
  return InvalidArgument("%s takes the data set past %d files", Quoted(pattern),
                         DataRoot::kMaxFiles);
}

bool HasWildcard(const std::string& text) { return text.find_first_of("*?[") != std::string::npos; }

std::string Join(const std::string& folder, const std::string& name) {
  return folder == "." ? name : folder + "/" + name;
}

absl::StatusOr<struct stat> FactsOf(absl::StatusOr<Descriptor> file) {
  if (!file.ok()) return file.status();
  struct stat facts{};
  const BlockingCall waiting;
  if (fstat(file->get(), &facts) != 0) return absl::ErrnoToStatus(errno, "fstat");
  return facts;
}

FileStamp StampOf(const struct stat& facts) {
  const auto nanoseconds = [](timespec time) {
    return static_cast<int64_t>(static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec);
  };
  return {facts.st_ino, static_cast<uint64_t>(facts.st_size), nanoseconds(facts.st_mtim),
          nanoseconds(facts.st_ctim)};
}

bool IsRealFolder(DIR* parent, const char* name) {
  const BlockingCall waiting;
  struct stat facts{};
  return fstatat(dirfd(parent), name, &facts, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(facts.st_mode);
}

// Removes and returns the first element of a set or map, at a checkpoint. A million of them would
// take too long to destroy at once.
auto TakeFirst(auto& tree) {
  Checkpoint();
  return tree.extract(tree.begin());
}

}  // namespace

absl::StatusOr<DataRoot> DataRoot::Open(const fs::path& folder) {
  std::error_code error;
  fs::path real = fs::canonical(folder, error);
  if (error) return absl::ErrnoToStatus(error.value(), folder.string());
  DataRoot root(fs::absolute(folder).lexically_normal(), std::move(real));
  TF_RETURN_IF_ERROR(WithContext(folder.string(), root.Resolve(".", O_RDONLY).status()));
  return root;
}

absl::StatusOr<Descriptor> DataRoot::Resolve(const std::string& path, int flags) const {
  const BlockingCall waiting;
  // The root is opened each time, so that it may be replaced or mounted anew.
  const Descriptor root(open(real_.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  int file = root.is_open() ? OpenBeneath(root, path, flags) : -1;
  if (file < 0 && errno == EXDEV) {
    // The kernel refuses every absolute link, even one to a place beneath the root.
    std::error_code ignored;
    const fs::path target = fs::canonical(real_ / path, ignored).lexically_relative(real_);
    if (LeadsOut(target)) return Outside(path);
    file = OpenBeneath(root, target, flags);
  }
  if (file >= 0) return Descriptor(file);
  const int number = errno;
  if (number == EXDEV) return Outside(path);
  if (number == ENOSYS) return absl::UnimplementedError("data sets need openat2, of Linux 5.6");
  return absl::ErrnoToStatus(number == ENOTDIR ? ENOENT : number, Quoted(path));
}

// Adds the paths in `folder` that one part of a glob matches. For ** those are the folder and all
// that lie below it, but not through links, which could go round.
absl::Status DataRoot::Match(const std::string& folder, const std::string& part,
                             Paths& matches) const {
  const bool descends = part == "**";
  if (descends && !matches.insert(folder).second) return absl::OkStatus();
  absl::StatusOr<Descriptor> opened = Resolve(folder, O_RDONLY | O_DIRECTORY);
  if (!opened.ok()) return absl::IsNotFound(opened.status()) ? absl::OkStatus() : opened.status();
  // The C library has a buffer for each open folder, and ** holds one open at every depth.
  Reservation buffer;
  buffer.Resize(32 << 10);
  const std::unique_ptr<DIR, int (*)(DIR*)> entries(
      Blocking([&] { return fdopendir(opened->get()); }), closedir);
  if (!entries) return absl::ErrnoToStatus(errno, Quoted(folder));
  opened->Release();
  while (matches.size() <= kMaxFiles) {
    Checkpoint();
    errno = 0;
    const dirent* entry = Blocking([&] { return readdir(entries.get()); });
    if (entry == nullptr) return absl::ErrnoToStatus(errno, Quoted(folder));
    const std::string name = entry->d_name;
    if (name == "." || name == "..") continue;
    if (name != part && fnmatch(part.c_str(), name.c_str(), FNM_PERIOD) != 0) continue;
    if (!descends) {
      matches.insert(Join(folder, name));
    } else if (IsRealFolder(entries.get(), entry->d_name)) {
      TF_RETURN_IF_ERROR(Match(Join(folder, name), part, matches));
    }
  }
  return TooMany(part);
}

// The paths that `pattern` may mean, not all of which need exist.
absl::StatusOr<DataRoot::Paths> DataRoot::Expand(const std::string& pattern) const {
  if (pattern.empty() || pattern.size() >= PATH_MAX || pattern.find('\0') != std::string::npos) {
    return InvalidArgument("%s is not a path", Quoted(pattern));
  }
  fs::path relative = fs::path(pattern).lexically_normal();
  if (relative.is_absolute()) {
    const fs::path from_given = relative.lexically_relative(given_);
    relative = LeadsOut(from_given) ? relative.lexically_relative(real_) : from_given;
  }
  if (LeadsOut(relative)) return Outside(pattern);
  if (relative.filename() == "**") relative /= "*";

  Paths paths = {"."};
  for (const fs::path& part : relative) {
    for (Paths folders = std::exchange(paths, {}); !folders.empty();) {
      const std::string folder = std::move(TakeFirst(folders).value());
      if (HasWildcard(part)) {
        TF_RETURN_IF_ERROR(Match(folder, part, paths));
      } else {
        paths.insert(Join(folder, part));
      }
    }
  }
  return paths;
}

absl::StatusOr<std::vector<DataFile>> DataRoot::List(std::span<const std::string> patterns) const {
  if (patterns.empty()) return InvalidArgument("the data set has no files");
  std::map<std::string, FileStamp> stamps;
  for (const std::string& pattern : patterns) {
    TF_ASSIGN_OR_RETURN(Paths paths, Expand(pattern));
    bool found_file = false;
    bool found_folder = false;
    while (!paths.empty()) {
      const std::string path = std::move(TakeFirst(paths).value());
      const absl::StatusOr<struct stat> facts = FactsOf(Resolve(path, O_PATH));
      // A link to nothing may stand for data that is missing.
      if (absl::IsNotFound(facts.status()) && !Resolve(path, O_PATH | O_NOFOLLOW).ok()) continue;
      TF_RETURN_IF_ERROR(facts.status());
      if (S_ISDIR(facts->st_mode)) {
        found_folder = true;
        continue;
      }
      if (!S_ISREG(facts->st_mode)) return InvalidArgument("%s is not a plain file", Quoted(path));
      stamps[path] = StampOf(*facts);
      found_file = true;
    }
    if (!found_file) {
      return Error(absl::StatusCode::kNotFound, "%s matches no file under --data-root%s",
                   Quoted(pattern), found_folder ? "; for the files in a folder, add /*" : "");
    }
    if (stamps.size() > kMaxFiles) return TooMany(pattern);
  }
  std::vector<DataFile> files;
  files.reserve(stamps.size());
  while (!stamps.empty()) {
    const auto file = TakeFirst(stamps);
    files.push_back({std::move(file.key()), file.mapped()});
  }
  return files;
}

absl::StatusOr<Descriptor> DataRoot::OpenFile(const DataFile& file) const {
  // It may have become a pipe since it was listed.
  return Resolve(file.path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
}

absl::Status DataRoot::CheckUnchanged(std::span<const DataFile> files) const {
  for (const DataFile& file : files) {
    const absl::StatusOr<struct stat> facts = FactsOf(Resolve(file.path, O_PATH));
    Checkpoint();
    if (!facts.ok() || StampOf(*facts) != file.stamp) {
      return Error(absl::StatusCode::kAborted, "%s changed while it was being read", file.path);
    }
  }
  return absl::OkStatus();
}

}  // namespace tokenfeed
