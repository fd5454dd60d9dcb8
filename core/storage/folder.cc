#include "core/storage/folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>

#include "core/base/allocation.h"
#include "core/base/status.h"
#include "core/base/work_context.h"
#include "core/storage/waiting.h"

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

absl::Status LinksOutside(const std::string& path, const std::string& label) {
  return Error(absl::StatusCode::kPermissionDenied,
               "%s leads outside %s through a link; for a Hugging Face cache, whose files are "
               "links, the root must be the folder of all its repositories",
               Quoted(path), label);
}

std::string Join(const std::string& folder, const std::string& name) {
  if (folder == ".") return name;
  return folder == "/" ? folder + name : folder + "/" + name;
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

// Removes and returns the first element of a set, at a checkpoint. A million of them would
// take too long to destroy at once.
auto TakeFirst(auto& tree) {
  Checkpoint();
  return tree.extract(tree.begin());
}

}  // namespace

absl::StatusOr<size_t> DescriptorFile::ReadAt(uint64_t offset, std::span<char> out) {
  const BlockingCall waiting;
  const int file = descriptor_.get();
  ssize_t count =
      TEMP_FAILURE_RETRY(pread(file, out.data(), out.size(), start_ + static_cast<off_t>(offset)));
  if (count < 0 && errno == ESPIPE) count = TEMP_FAILURE_RETRY(read(file, out.data(), out.size()));
  if (count < 0) return absl::ErrnoToStatus(errno, "reading");
  return count;
}

class Folder::ListedFile final : public DescriptorFile {
 public:
  ListedFile(Descriptor descriptor, const Folder& folder, DataFile listed)
      : DescriptorFile(std::move(descriptor)), folder_(folder), listed_(std::move(listed)) {}

  absl::Status CheckUnchanged() override {
    const absl::StatusOr<struct stat> facts = FactsOf(folder_.Resolve(listed_.path, O_PATH));
    if (absl::IsResourceExhausted(facts.status())) return facts.status();
    return facts.ok() && !StampOf(*facts).Contradicts(listed_.stamp) ? absl::OkStatus()
                                                                     : Changed(listed_.path);
  }

 private:
  const Folder& folder_;
  DataFile listed_;
};

absl::StatusOr<std::shared_ptr<const Storage>> Folder::Confined(const fs::path& root,
                                                                std::string label) {
  std::error_code error;
  fs::path real = fs::canonical(root, error);
  if (error) return absl::ErrnoToStatus(error.value(), root.string());
  std::shared_ptr<const Folder> folder(
      new Folder(fs::absolute(root).lexically_normal(), std::move(real), std::move(label)));
  TF_RETURN_IF_ERROR(WithContext(root.string(), folder->Resolve(".", O_RDONLY).status()));
  return folder;
}

std::shared_ptr<const Storage> Folder::Anywhere() {
  return std::shared_ptr<const Storage>(new Folder({}, {}, ""));
}

absl::StatusOr<Descriptor> Folder::Resolve(const std::string& path, int flags) const {
  const BlockingCall waiting;
  // The root is opened each time, so that it may be replaced or mounted anew.
  const Descriptor root(is_confined() ? open(real_.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC) : -1);
  int file = root.is_open() ? OpenBeneath(root, path, flags) : -1;
  if (!is_confined()) file = open(path.c_str(), flags | O_CLOEXEC);
  if (file < 0 && errno == EXDEV) {
    // The kernel refuses every absolute link, even one to a place beneath the root.
    std::error_code ignored;
    const fs::path target = fs::canonical(real_ / path, ignored).lexically_relative(real_);
    if (LeadsOut(target)) return LinksOutside(path, label());
    file = OpenBeneath(root, target, flags);
  }
  if (file >= 0) return Descriptor(file);
  const int number = errno;
  if (number == EXDEV) return LinksOutside(path, label());
  if (number == ENOSYS) {
    return Error(absl::StatusCode::kUnimplemented,
                 "a folder can be the %s only with the system call openat2, which Linux before 5.6 "
                 "and older releases of gVisor lack; an object store needs none",
                 label());
  }
  return absl::ErrnoToStatus(number == ENOTDIR || number == ELOOP ? ENOENT : number, Quoted(path));
}

// Adds the paths in `folder` that one part of a glob matches. For ** those are the folder and all
// that lie below it, but not through links, which could go round.
absl::Status Folder::Match(const std::string& folder, const std::string& part,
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
  return TooManyFiles(part);
}

// The paths that `pattern` may mean, not all of which need exist.
absl::StatusOr<Folder::Paths> Folder::Expand(const std::string& pattern, bool is_glob) const {
  fs::path relative = is_confined() ? fs::path(pattern).lexically_normal() : fs::path(pattern);
  if (is_confined() && relative.is_absolute()) {
    const fs::path from_given = relative.lexically_relative(given_);
    relative = LeadsOut(from_given) ? relative.lexically_relative(real_) : from_given;
  }
  if (is_confined() && LeadsOut(relative)) return LeadsOutside(pattern);
  if (is_glob && relative.filename() == "**") relative /= "*";

  Paths paths = {"."};
  for (const fs::path& part : relative) {
    for (Paths folders = std::exchange(paths, {}); !folders.empty();) {
      const std::string folder = std::move(TakeFirst(folders).value());
      if (is_glob && HasWildcard(part.native())) {
        TF_RETURN_IF_ERROR(Match(folder, part, paths));
      } else {
        paths.insert(Join(folder, part));
      }
    }
  }
  return paths;
}

absl::StatusOr<Storage::Found> Folder::Find(const std::string& pattern, bool is_glob,
                                            Stamps& stamps) const {
  TF_ASSIGN_OR_RETURN(Paths paths, Expand(pattern, is_glob));
  Found best = Found::kNothing;
  while (!paths.empty()) {
    const std::string path = std::move(TakeFirst(paths).value());
    const absl::StatusOr<struct stat> facts = FactsOf(Resolve(path, O_PATH));
    // A path that does not exist is skipped. A dangling link is an error, as data may be missing.
    if (absl::IsNotFound(facts.status()) && !Resolve(path, O_PATH | O_NOFOLLOW).ok()) continue;
    TF_RETURN_IF_ERROR(facts.status());
    if (S_ISDIR(facts->st_mode)) {
      best = std::max(best, Found::kFolder);
      continue;
    }
    if (!S_ISREG(facts->st_mode)) return InvalidArgument("%s is not a plain file", Quoted(path));
    stamps[path] = StampOf(*facts);
    best = Found::kFile;
  }
  return best;
}

absl::StatusOr<std::unique_ptr<InputFile>> Folder::Open(const DataFile& file) const {
  // It may have become a pipe since it was listed.
  absl::StatusOr<Descriptor> descriptor = Resolve(file.path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  if (!descriptor.ok())
    return absl::IsNotFound(descriptor.status()) ? Changed(file.path) : descriptor.status();
  return std::make_unique<ListedFile>(*std::move(descriptor), *this, file);
}

}  // namespace tokenfeed
