#include "core/storage/storage.h"

#include <climits>
#include <utility>

#include "core/base/status.h"
#include "core/base/work_context.h"
#include "core/storage/folder.h"
#include "core/storage/object_store.h"

namespace tokenfeed {

bool FileStamp::IsSettled(absl::Time now) const {
  return absl::FromUnixNanos(changed_ns) + (is_coarse() ? kCoarseTick : absl::Milliseconds(50)) <
         now;
}

absl::StatusOr<std::shared_ptr<const Storage>> Storage::At(const std::string& root,
                                                           std::string label) {
  if (IsUrl(root)) return OpenObjectStore(root, std::move(label));
  return Folder::Confined(root, std::move(label));
}

absl::Status Storage::Add(const std::string& pattern, Stamps& stamps) const {
  if (pattern.empty() || pattern.size() >= PATH_MAX || pattern.find('\0') != std::string::npos) {
    return InvalidArgument("%s is not a path", Quoted(pattern));
  }
  absl::StatusOr<Found> found = Find(pattern, /*is_glob=*/false, stamps);
  if (HasWildcard(pattern) && !absl::IsUnavailable(found.status()) &&
      found.value_or(Found::kNothing) != Found::kFile) {
    found = Find(pattern, /*is_glob=*/true, stamps);
  }
  if (!found.ok() || *found == Found::kFile) return found.status();
  if (*found == Found::kFolder) {
    TF_ASSIGN_OR_RETURN(const Found tables,
                        Find(pattern + "/data-*-of-*.arrow", /*is_glob=*/true, stamps));
    if (tables == Found::kFile) return absl::OkStatus();
  }
  TF_RETURN_IF_ERROR(CheckRoot());
  return Error(absl::StatusCode::kNotFound, "%s matches no file%s%s%s", Quoted(pattern),
               label_.empty() ? "" : " under ", label_,
               *found == Found::kFolder
                   ? "; for the files in a folder, add /*, or name one split of saved data sets"
                   : "");
}

absl::StatusOr<std::vector<DataFile>> Storage::List(std::span<const std::string> patterns) const {
  if (patterns.empty()) return InvalidArgument("the data set has no files");
  Stamps stamps;
  for (const std::string& pattern : patterns) {
    TF_RETURN_IF_ERROR(Add(pattern, stamps));
    if (stamps.size() > kMaxFiles) return TooManyFiles(pattern);
  }
  std::vector<DataFile> files;
  files.reserve(stamps.size());
  while (!stamps.empty()) {
    Checkpoint();  // A million would take too long to destroy at once.
    const auto file = stamps.extract(stamps.begin());
    files.push_back({std::move(file.key()), file.mapped()});
  }
  return files;
}

absl::Status Storage::LeadsOutside(const std::string& path) const {
  return Error(absl::StatusCode::kPermissionDenied, "%s leads outside %s", Quoted(path), label_);
}

absl::Status TooManyFiles(const std::string& pattern) {
  return InvalidArgument("%s takes the data set past %d files", Quoted(pattern),
                         Storage::kMaxFiles);
}

absl::Status Changed(const std::string& path) {
  return Error(absl::StatusCode::kAborted, "%s changed while it was being read", path);
}

}  // namespace tokenfeed
