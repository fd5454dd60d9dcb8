#include "server/runtime/machine.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <thread>

namespace tokenfeed::server {
namespace {

namespace fs = std::filesystem;

using Limit = std::optional<uint64_t>;

// No quota is "max" in version 2 of cgroups, and -1 in version 1.
Limit CpuQuotaOf(const fs::path& group) {
  int64_t quota = 0;
  int64_t period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return (quota + period - 1) / period;
}

// No limit is "max" in version 2, and more than any machine has in version 1.
Limit MemoryLimitOf(const fs::path& group) {
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    if (uint64_t bytes = 0; std::ifstream(group / name) >> bytes) return bytes;
  }
  return std::nullopt;
}

Limit Tightest(const fs::path& root, Limit (*limit_of)(const fs::path&)) {
  Limit tightest;
  const auto consider = [&](const fs::path& group) {
    if (const Limit limit = limit_of(group)) tightest = std::min(*limit, tightest.value_or(*limit));
  };
  // Each line is ID:CONTROLLERS:PATH, and the hierarchy is mounted under its controllers' names.
  std::ifstream lines(root / "proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string path;
  while (getline(lines, id, ':') && getline(lines, controllers, ':') && getline(lines, path)) {
    fs::path group = root / "sys/fs/cgroup" / controllers;
    consider(group);
    for (const fs::path& name : fs::path(path).relative_path()) consider(group /= name);
  }
  return tightest;
}

}  // namespace

Limit CgroupCpuQuota(const fs::path& root) { return Tightest(root, CpuQuotaOf); }
Limit CgroupMemoryLimit(const fs::path& root) { return Tightest(root, MemoryLimitOf); }

size_t UsableCpus() {
  cpu_set_t set;
  // The call fails on a machine with more CPUs than the set has bits.
  const size_t cpus = sched_getaffinity(0, sizeof(set), &set) == 0
                          ? CPU_COUNT(&set)
                          : std::thread::hardware_concurrency();
  return std::min(cpus, CgroupCpuQuota("/").value_or(cpus));
}

uint64_t UsableMemory() {
  const uint64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return std::min(bytes, CgroupMemoryLimit("/").value_or(bytes));
}

}  // namespace tokenfeed::server
