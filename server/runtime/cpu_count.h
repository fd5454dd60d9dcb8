#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>

namespace tokenfeed::server {

// The CPUs that this process can keep busy, given its affinity and its cgroup's quota.
size_t UsableCpus();

// The tightest CPU quota of this process's cgroup and those above it, rounded up to whole CPUs.
// `root` is where /proc and /sys are.
std::optional<size_t> CgroupCpuQuota(const std::filesystem::path& root);

}  // namespace tokenfeed::server
