#include "server/runtime/epoch_loads.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "absl/time/clock.h"

#include "core/base/status.h"

namespace tokenfeed::server {

EpochLoad::EpochLoad(std::shared_ptr<Scheduler::Job> job)
    : job_(std::move(job)), state_{.last_news = absl::Now()} {}

EpochLoad::~EpochLoad() {
  const WorkContext::Scope uncharged(nullptr);
  job_->Stop(absl::CancelledError("nobody waits for the data set"));
}

class EpochLoads::Runner final : public Supervisor {
 public:
  Runner(EpochLoads& owner, std::weak_ptr<EpochLoad> load, Worker& worker)
      : owner_(owner), load_(std::move(load)), worker_(worker) {}

  void Run(const std::string& key, const EpochSpec& spec, ServedTokenizer& served) {
    auto result = worker_.Run([&] {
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
    return worker_.ForEach(count, slice);
  }

  void Report(Progress progress) override {
    const std::shared_ptr<EpochLoad> load = load_.lock();
    if (!load) return;
    const absl::MutexLock lock(&load->mutex_);
    if (std::exchange(load->state_.progress, progress) != progress) {
      load->state_.last_news = absl::Now();
    }
  }

 private:
  EpochLoads& owner_;
  std::weak_ptr<EpochLoad> load_;
  Worker& worker_;
};

EpochLoads::EpochLoads(DatasetFolders folders, Scheduler& scheduler, Account::Lender& lender)
    : folders_(std::move(folders)), scheduler_(scheduler), lender_(lender) {}

absl::StatusOr<std::shared_ptr<const EpochLoad>> EpochLoads::Join(const EpochSpec& spec,
                                                                  ServedTokenizer& served) {
  const std::string key = spec.Key();
  // The copy may be large, so the caller pays for it. What follows must not be refused halfway.
  EpochSpec copy = spec;
  const WorkContext::Scope uncharged(nullptr);

  const absl::MutexLock lock(&mutex_);
  const auto known = under_way_.find(key);
  if (known != under_way_.end()) {
    if (auto load = known->second.lock()) return load;
  } else if (under_way_.size() >= kMaxAtOnce) {
    return Error(absl::StatusCode::kUnavailable,
                 "the server is overloaded: it is loading %d different epochs", kMaxAtOnce);
  }
  const auto job = std::make_shared<Scheduler::Job>(scheduler_, Account::Open(lender_));
  auto load = std::make_shared<EpochLoad>(job);
  under_way_[key] = load;
  job->ExpectLong();
  job->Post([this, weak = std::weak_ptr(load), key, spec = std::move(copy),
             &served](Worker& worker) { Runner(*this, weak, worker).Run(key, spec, served); });
  return load;
}

absl::Duration EpochLoads::longest_silence() const {
  const absl::Time now = absl::Now();
  absl::Time oldest = now;
  const absl::MutexLock lock(&mutex_);
  for (const auto& [key, weak] : under_way_) {
    if (const auto load = weak.lock()) oldest = std::min(oldest, load->state().last_news);
  }
  return now - oldest;
}

}  // namespace tokenfeed::server
