#include "server/runtime/catalog.h"

#include "core/formats/load.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace tokenfeed::server {
namespace {

class CatalogTest : public testing::Test {
 protected:
  static NamedTokenizer Named(const char* name, const char* fixture) {
    return Must(NamedTokenizer::Create(name, Must(LoadTokenizer(Fixture(fixture)))));
  }

  Metrics metrics_;
  Catalog catalog_{1, {.total = 1 << 20, .least = 1 << 16, .most = 1 << 16}, metrics_};
  Catalog::View view_{catalog_};
};

TEST_F(CatalogTest, ANameThatIsNotLoadedNeverGivesWayToAnotherDefault) {
  catalog_.List(std::vector<std::string>{"a", "b"});
  catalog_.Put(Named("b", "wordpiece"));
  EXPECT_THAT(view_.Find(""), FailsWith(absl::StatusCode::kUnavailable, "is loading"));
  catalog_.Fail("a");
  EXPECT_THAT(view_.Find(""), FailsWith(absl::StatusCode::kNotFound, "did not load"));
  EXPECT_EQ(Must(view_.Find("b"))->name(), "b");
}

TEST_F(CatalogTest, NamesOfOneTokenizerShareItsCachesAndAViewKeepsWhatItFound) {
  std::vector named(2, Named("a", "byte_bpe"));
  named[1].name = "b";
  catalog_.Serve(named);
  catalog_.ShareCaches();
  EXPECT_EQ(catalog_.cache_bytes(), 1 << 16);
  EXPECT_TRUE(catalog_.TakeHasGrown());
  catalog_.ShareCaches();
  EXPECT_FALSE(catalog_.TakeHasGrown());

  const std::weak_ptr tokenizer = named[0].tokenizer;
  ASSERT_OK(view_.Find("a"));
  named = {Named("a", "wordpiece")};
  catalog_.Serve(named);
  EXPECT_EQ(&view_.found()->tokenizer(), tokenizer.lock().get());
  EXPECT_EQ(&Must(view_.Find("a"))->tokenizer(), named[0].tokenizer.get());
  EXPECT_TRUE(tokenizer.expired());
}

}  // namespace
}  // namespace tokenfeed::server
