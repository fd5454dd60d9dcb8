#include "server/runtime/cpu_count.h"

#include <sched.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <string>
#include <thread>

namespace tokenfeed::server {
namespace {

namespace fs = std::filesystem;

// No quota is "max" in version 2 of cgroups, and -1 in version 1.
std::optional<size_t> QuotaOf(const fs::path& group) {
  int64_t quota = 0;
  int64_t period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return (quota + period - 1) / period;
}

}  // namespace

std::optional<size_t> CgroupCpuQuota(const fs::path& root) {
  std::optional<size_t> tightest;
  const auto consider = [&](const fs::path& group) {
    if (const auto quota = QuotaOf(group)) tightest = std::min(*quota, tightest.value_or(*quota));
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

size_t UsableCpus() {
  cpu_set_t set;
  // The call fails on a machine with more CPUs than the set has bits.
  const size_t cpus = sched_getaffinity(0, sizeof(set), &set) == 0
                          ? CPU_COUNT(&set)
                          : std::thread::hardware_concurrency();
  return std::min(cpus, CgroupCpuQuota("/").value_or(cpus));
}

}  // namespace tokenfeed::server
