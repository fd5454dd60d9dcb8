#include "server/runtime/cpu_count.h"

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

}  // namespace
}  // namespace tokenfeed::server
