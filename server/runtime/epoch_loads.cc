#include "server/runtime/epoch_loads.h"

#include <functional>
#include <utility>

#include "server/runtime/guarded.h"

namespace tokenfeed::server {

class EpochLoads::Runner final : public Supervisor {
 public:
  Runner(EpochLoads& owner, std::weak_ptr<EpochLoad> load)
      : owner_(owner), load_(std::move(load)) {}

  void Run(const std::string& key, const EpochSpec& spec, ServedTokenizer& served) {
    auto result = Guarded([&]() -> absl::StatusOr<std::shared_ptr<const Epoch>> {
      TF_RETURN_IF_ERROR(CheckWanted());
      return LoadEpoch(spec, std::bind_front(&ServedTokenizer::Encode, &served), owner_.folders_,
                       *this);
    });
    const std::shared_ptr<EpochLoad> load = load_.lock();
    {
      // A later call must look at the files again. If this load was given up, the key may be
      // another's by now.
      const absl::MutexLock lock(&owner_.mutex_);
      if (load || owner_.under_way_[key].expired()) owner_.under_way_.erase(key);
    }
    if (!load) return;
    const absl::MutexLock lock(&load->mutex_);
    load->state_.result.emplace(std::move(result));
  }

  absl::Status ForEach(size_t count, absl::FunctionRef<void(size_t)> slice) override {
    // This thread stands in for one of the workers.
    return owner_.pool_.ForEach(
        count, slice, [this] { return CheckWanted(); }, owner_.workers_ - 1);
  }

  absl::Status CheckWanted() override {
    if (!load_.expired() && !owner_.stopping_) return absl::OkStatus();
    return absl::CancelledError("nobody waits for the data set");
  }

  void Report(Progress progress) override {
    const std::shared_ptr<EpochLoad> load = load_.lock();
    if (!load) return;
    const absl::MutexLock lock(&load->mutex_);
    load->state_.progress = progress;
  }

 private:
  EpochLoads& owner_;
  std::weak_ptr<EpochLoad> load_;
};

EpochLoads::EpochLoads(DatasetFolders folders, WorkerPool& pool, size_t workers)
    : folders_(std::move(folders)), pool_(pool), workers_(workers) {}

EpochLoads::~EpochLoads() { stopping_ = true; }

std::shared_ptr<const EpochLoad> EpochLoads::Join(const EpochSpec& spec, ServedTokenizer& served) {
  const std::string key = spec.Key();
  const absl::MutexLock lock(&mutex_);
  std::weak_ptr<EpochLoad>& known = under_way_[key];
  if (auto load = known.lock()) return load;
  auto load = std::make_shared<EpochLoad>();
  known = load;
  threads_.Post(Lane::kLarge,
                [this, known, key, spec, &served] { Runner(*this, known).Run(key, spec, served); });
  return load;
}

}  // namespace tokenfeed::server
