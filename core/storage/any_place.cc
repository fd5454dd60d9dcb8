#include "core/storage/any_place.h"

#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "core/base/status.h"
#include "core/base/work_context.h"
#include "core/storage/folder.h"
#include "core/storage/object_store.h"
#include "core/storage/waiting.h"

namespace tokenfeed {

class AnyPlace final : public Storage {
 public:
  absl::StatusOr<std::unique_ptr<InputFile>> Open(const DataFile& file) const override {
    if (!IsUrl(file.path)) return disk_->Open(file);
    const std::string root = BucketOf(file.path);
    TF_ASSIGN_OR_RETURN(const auto bucket, Connect(root));
    return bucket->Open({file.path.substr(root.size()), file.stamp});
  }

 private:
  // "s3://BUCKET/"
  static std::string BucketOf(const std::string& url) {
    return url.substr(0, url.find('/', url.find("://") + 3)) + "/";
  }

  absl::StatusOr<Found> Find(const std::string& pattern, bool is_glob,
                             Stamps& stamps) const override {
    if (!IsUrl(pattern)) return disk_->Find(pattern, is_glob, stamps);
    const std::string root = BucketOf(pattern);
    if (!root.starts_with("s3://")) {
      return InvalidArgument("%s cannot be read: download its files, as only s3:// URLs can",
                             Quoted(root.substr(0, root.find("://") + 3)));
    }
    if (pattern.size() <= root.size()) return Found::kFolder;
    TF_ASSIGN_OR_RETURN(const auto bucket, Connect(root));
    Stamps objects;
    TF_ASSIGN_OR_RETURN(const Found found, bucket->Find(pattern, is_glob, objects));
    while (!objects.empty()) {
      Checkpoint();
      auto object = objects.extract(objects.begin());
      object.key().insert(0, root);
      stamps.insert(std::move(object));
    }
    return found;
  }

  absl::StatusOr<std::shared_ptr<const Storage>> Connect(const std::string& root) const {
    const UninterruptedCall uninterrupted;
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<const Storage>& bucket = buckets_[root];
    if (!bucket) {
      TF_ASSIGN_OR_RETURN(bucket, OpenObjectStore(root, /*label=*/root));
    }
    return bucket;
  }

  const std::shared_ptr<const Storage> disk_ = Folder::Anywhere();
  mutable std::mutex mutex_;
  mutable std::map<std::string, std::shared_ptr<const Storage>> buckets_;
};

std::shared_ptr<const Storage> OpenAnyPlace() { return std::make_shared<AnyPlace>(); }

}  // namespace tokenfeed
