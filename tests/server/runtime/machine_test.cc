#include "server/runtime/machine.h"

#include "gtest/gtest.h"

#include "tests/support/files.h"

namespace tokenfeed::server {
namespace {

TEST(CgroupCpuQuota, IsTheTightestOnTheWayUp) {
  const TempFolder root;
  EXPECT_EQ(CgroupCpuQuota(root.path()), std::nullopt);
  root.Write("proc/self/cgroup", "0::/pod/box\n");
  root.Write("sys/fs/cgroup/pod/box/cpu.max", "max 100000\n");
  EXPECT_EQ(CgroupCpuQuota(root.path()), std::nullopt);
  root.Write("sys/fs/cgroup/cpu.max", "800000 100000\n");
  root.Write("sys/fs/cgroup/pod/cpu.max", "250000 100000\n");
  EXPECT_EQ(CgroupCpuQuota(root.path()), 3);
}

TEST(CgroupCpuQuota, ReadsVersionOne) {
  const TempFolder root;
  root.Write("proc/self/cgroup", "5:memory:/box\n4:cpu,cpuacct:/box\n");
  root.Write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  root.Write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(CgroupCpuQuota(root.path()), std::nullopt);
  root.Write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
  EXPECT_EQ(CgroupCpuQuota(root.path()), 1);
}

TEST(CgroupMemoryLimit, IsTheTightestOnTheWayUpInEitherVersion) {
  const TempFolder root;
  root.Write("proc/self/cgroup", "5:memory:/box\n0::/pod/box\n");
  root.Write("sys/fs/cgroup/pod/box/memory.max", "max\n");
  EXPECT_EQ(CgroupMemoryLimit(root.path()), std::nullopt);
  root.Write("sys/fs/cgroup/pod/memory.max", "8589934592\n");
  root.Write("sys/fs/cgroup/memory/box/memory.limit_in_bytes", "9223372036854771712\n");
  EXPECT_EQ(CgroupMemoryLimit(root.path()), uint64_t{8} << 30);
  root.Write("sys/fs/cgroup/memory/memory.limit_in_bytes", "1000000000\n");
  EXPECT_EQ(CgroupMemoryLimit(root.path()), 1'000'000'000);
}

}  // namespace
}  // namespace tokenfeed::server
