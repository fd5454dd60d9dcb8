// How much of the machine this process may use.

#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>

namespace tokenfeed::server {

// The CPUs that this process can keep busy, given its affinity and its cgroup's quota.
size_t UsableCpus();
// The machine's memory, or its cgroup's limit if that is less.
uint64_t UsableMemory();

// The tightest limits of this process's cgroup and those above it. `root` is where /proc and /sys
// are. The quota is rounded up to whole CPUs.
std::optional<uint64_t> CgroupCpuQuota(const std::filesystem::path& root);
std::optional<uint64_t> CgroupMemoryLimit(const std::filesystem::path& root);

}  // namespace tokenfeed::server
