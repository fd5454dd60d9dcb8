#include "core/records/scan.h"

#include <new>

#include "tests/support/dataset_fixture.h"

namespace tokenfeed {
namespace {

TEST(Scan, FinishesNoPieceOnceABlockIsLost) {
  class Forgiving final : public Executor {
    absl::Status ForEach(size_t count, absl::FunctionRef<void(size_t)> slice) override {
      for (size_t i = 0; i < count; ++i) {
        try {
          slice(i);
        } catch (const std::bad_alloc&) {
          continue;
        }
      }
      return absl::OkStatus();
    }
  } executor;
  const TempFolder folder;
  folder.Write("a.txt", "one\n");
  const auto storage = Must(Storage::At(folder.path(), "the root"));
  const std::vector<DataFile> files = Must(storage->List(std::vector<std::string>{"*"}));
  const FilePiece piece{files.data(), {Syntax::kText}};
  const auto failing = []() -> BlockProcessor {
    return
        [](size_t /*piece*/, const RecordBlock& /*block*/) -> InOrder { throw std::bad_alloc(); };
  };
  const auto finish = [](size_t /*piece*/) { return absl::InternalError("it was finished"); };
  EXPECT_EQ(Scan({*storage, {&piece, 1}, {}, failing, finish}, executor).code(),
            absl::StatusCode::kCancelled);
}

}  // namespace
}  // namespace tokenfeed
