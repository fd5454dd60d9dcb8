#include "server/runtime/data_loads.h"

#include <algorithm>
#include <utility>

#include "absl/time/clock.h"

#include "core/base/status.h"

namespace tokenfeed::server {
namespace {

bool Never(const void* /*result*/) { return false; }

}  // namespace

DataLoad::DataLoad(std::shared_ptr<Scheduler::Job> job,
                   std::shared_ptr<const ServedTokenizer> served)
    : served_(std::move(served)), job_(std::move(job)), state_{.last_news = absl::Now()} {}

DataLoad::~DataLoad() {
  const WorkContext::Scope uncharged(nullptr);
  job_->Stop(absl::CancelledError("nobody waits for the data set"));
}

class DataLoads::Runner final : public Supervisor {
 public:
  Runner(DataLoads& owner, std::weak_ptr<DataLoad> load, Worker& worker)
      : owner_(owner), load_(std::move(load)), worker_(worker) {}

  void Run(const Work& work, ServedTokenizer& served) {
    auto result = worker_.Run([&] {
      const Encoders encoders{std::bind_front(&ServedTokenizer::Encode, &served),
                              std::bind_front(&ServedTokenizer::Measure, &served)};
      return work({*owner_.storage_, *owner_.cache_, encoders, *this});
    });
    {
      const absl::MutexLock lock(&owner_.mutex_);
      --owner_.running_;
    }
    const std::shared_ptr<DataLoad> load = load_.lock();
    if (!load) return;
    const absl::MutexLock lock(&load->mutex_);
    load->state_.result = std::move(result);
  }

  absl::Status ForEach(size_t count, absl::FunctionRef<void(size_t)> slice) override {
    return worker_.ForEach(count, slice);
  }

  void Report(Progress progress) override {
    const std::shared_ptr<DataLoad> load = load_.lock();
    if (!load) return;
    const absl::MutexLock lock(&load->mutex_);
    if (std::exchange(load->state_.progress, progress) != progress) {
      load->state_.last_news = absl::Now();
    }
  }

 private:
  DataLoads& owner_;
  std::weak_ptr<DataLoad> load_;
  Worker& worker_;
};

DataLoads::DataLoads(std::shared_ptr<const Storage> storage, std::unique_ptr<CacheFolder> cache,
                     Scheduler& scheduler, Account::Lender& lender)
    : storage_(std::move(storage)),
      cache_(std::move(cache)),
      scheduler_(scheduler),
      lender_(lender) {}

absl::StatusOr<Loading<Epoch>> DataLoads::Join(const EpochSpec& spec, ServedTokenizer& served) {
  TF_ASSIGN_OR_RETURN(auto load,
                      Join("epoch " + spec.Key(), served, std::bind_front(LoadEpoch, spec), Never));
  return Loading<Epoch>{std::move(load)};
}

absl::StatusOr<Loading<Sources>> DataLoads::Join(const std::shared_ptr<const MixtureSpec>& spec,
                                                 ServedTokenizer& served) {
  const auto work = [spec](const LoadContext& context) {
    return ListSources(context.storage, *spec);
  };
  TF_ASSIGN_OR_RETURN(auto load, Join("sources " + SourcesKey(*spec), served, work, Never));
  return Loading<Sources>{std::move(load)};
}

absl::StatusOr<Loading<SourceWindow>> DataLoads::Join(const std::shared_ptr<const Source>& source,
                                                      WindowId id, ServedTokenizer& served) {
  const auto work = [source, id](const LoadContext& context) {
    return SourceWindow::Load(*source, id, context);
  };
  const auto is_intact = [](const void* window) {
    return !static_cast<const SourceWindow*>(window)->tokens().is_damaged();
  };
  TF_ASSIGN_OR_RETURN(auto load, Join("window " + source->KeyOf(id), served, work, is_intact));
  return Loading<SourceWindow>{std::move(load)};
}

// `work`, which may be large, has already been charged to the caller's account. Nothing here is
// charged, so that a refused allocation cannot leave a load half registered.
absl::StatusOr<std::shared_ptr<const DataLoad>> DataLoads::Join(const std::string& what,
                                                                ServedTokenizer& served, Work work,
                                                                IsReusable is_reusable) {
  const WorkContext::Scope uncharged(nullptr);
  // A result points into its tokenizer, so only calls that keep the very same one may share it.
  const std::string key =
      absl::StrFormat("%p %p %s", &served.tokenizer(), &served.chat_format(), what);
  // Declared before the lock, so that if this is the last owner, the load is destroyed after the
  // mutex is released.
  std::shared_ptr<DataLoad> known;
  const absl::MutexLock lock(&mutex_);
  if (const auto found = loads_.find(key); found != loads_.end()) known = found->second.lock();
  if (known) {
    const DataLoad::State state = known->state();
    if (!state.has_ended() || (state.result.ok() && is_reusable(state.result->get()))) return known;
  }
  if (running_ >= kMaxAtOnce) {
    return Error(absl::StatusCode::kUnavailable,
                 "the server is overloaded: it is loading %d different epochs or windows",
                 kMaxAtOnce);
  }
  if (loads_.size() >= prune_at_) {
    absl::erase_if(loads_, [](const auto& entry) { return entry.second.expired(); });
    prune_at_ = 2 * loads_.size() + 64;
  }
  const auto job = std::make_shared<Scheduler::Job>(scheduler_, Account::Open(lender_));
  auto load = std::make_shared<DataLoad>(job, served.shared_from_this());
  loads_[key] = load;
  ++running_;
  job->ExpectLong();
  job->Post([this, weak = std::weak_ptr(load), work = std::move(work),
             kept = served.shared_from_this()](Worker& worker) {
    Runner(*this, weak, worker).Run(work, *kept);
  });
  return load;
}

absl::Duration DataLoads::longest_silence() const {
  const absl::Time now = absl::Now();
  absl::Time oldest = now;
  const absl::MutexLock lock(&mutex_);
  for (const auto& [key, weak] : loads_) {
    const auto load = weak.lock();
    if (!load) continue;
    const DataLoad::State state = load->state();
    if (!state.has_ended()) oldest = std::min(oldest, state.last_news);
  }
  return now - oldest;
}

}  // namespace tokenfeed::server
