#include "core/hub/options.h"

#include <cstdlib>

#include "gtest/gtest.h"

#include "tests/support/files.h"

namespace tokenfeed::hub {
namespace {

// No other test in this program reads these variables, so they are not restored.
class EnvironmentTest : public testing::Test {
 protected:
  EnvironmentTest() {
    for (const char* name :
         {"HF_ENDPOINT", "HF_HOME", "HF_HUB_CACHE", "HF_HUB_DISABLE_IMPLICIT_TOKEN",
          "HF_HUB_OFFLINE", "HF_TOKEN", "HF_TOKEN_PATH", "HUGGINGFACE_HUB_CACHE",
          "HUGGING_FACE_HUB_TOKEN", "TRANSFORMERS_OFFLINE", "XDG_CACHE_HOME"}) {
      unsetenv(name);
    }
    setenv("HOME", home_.path().c_str(), 1);
  }

  static Options With(const char* name, const char* value) {
    setenv(name, value, 1);
    return Options::FromEnvironment();
  }

  TempFolder home_;
};

TEST_F(EnvironmentTest, TheMostSpecificVariablePlacesTheCache) {
  EXPECT_EQ(With("HF_HOME", "").cache, home_.path() / ".cache/huggingface/hub");
  EXPECT_EQ(With("XDG_CACHE_HOME", "~/x").cache, home_.path() / "x/huggingface/hub");
  EXPECT_EQ(With("HF_HOME", "~/hf").cache, home_.path() / "hf/hub");
  EXPECT_EQ(With("HF_HUB_CACHE", "~/models").cache, home_.path() / "models");
}

TEST_F(EnvironmentTest, TheTokenComesFromTheVariableOrElseTheFile) {
  EXPECT_EQ(Options::FromEnvironment().token, "");
  home_.Write(".cache/huggingface/token", "saved\r\n");
  EXPECT_EQ(Options::FromEnvironment().token, "saved");
  EXPECT_TRUE(Options::FromEnvironment().token_is_stored);
  home_.Write("secret", "mounted");
  EXPECT_EQ(With("HF_TOKEN_PATH", "~/secret").token, "mounted");
  EXPECT_EQ(With("HF_TOKEN", " given\n").token, "given");
  EXPECT_FALSE(Options::FromEnvironment().token_is_stored);
  EXPECT_EQ(With("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1").token, "");
}

TEST_F(EnvironmentTest, ReadsEndpointSwitchesAndTimeouts) {
  EXPECT_EQ(With("HF_ENDPOINT", "https://mirror.example/").endpoint, "https://mirror.example");
  EXPECT_TRUE(With("HF_HUB_OFFLINE", "Yes").offline);
  EXPECT_FALSE(With("HF_HUB_OFFLINE", "0").offline);
  EXPECT_EQ(With("HF_HUB_DOWNLOAD_TIMEOUT", "60").download_timeout.count(), 60);
  EXPECT_EQ(With("HF_HUB_ETAG_TIMEOUT", "9999999999").metadata_timeout, std::chrono::days(1));
}

}  // namespace
}  // namespace tokenfeed::hub
