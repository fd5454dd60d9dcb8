#include "core/base/sha256.h"

#include <utility>

#include "gtest/gtest.h"

namespace tokenfeed {
namespace {

TEST(Sha256, GivesTheStandardDigestHoweverTheBytesAreCut) {
  EXPECT_EQ(Sha256Of("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  Sha256 digest;
  for (const char* part : {"a", "", "bc"}) digest.Add(part);
  EXPECT_EQ(std::move(digest).Finish(), Sha256Of("abc"));
}

}  // namespace
}  // namespace tokenfeed
