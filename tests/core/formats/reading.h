#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/formats/load.h"
#include "tests/core/solo_encoder.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace tokenfeed {

// The description of a folder with these files, by name.
inline absl::StatusOr<TokenizerSpec> ReadFolder(const std::map<std::string, std::string>& files) {
  const TempFolder folder;
  for (const auto& [name, content] : files) folder.Write(name, content);
  return ReadTokenizerSpec(folder.path());
}

// The ids of a text with the special tokens around it, by the tokenizer in a folder of these files.
inline std::vector<TokenId> IdsIn(const std::map<std::string, std::string>& files,
                                  std::string_view text) {
  const auto tokenizer = Must(Tokenizer::Create(Must(ReadFolder(files))));
  TokenColumns columns;
  EXPECT_OK(SoloEncoder(*tokenizer, 1 << 16).Encode(text, {}, columns));
  std::vector<TokenId> ids;
  for (const FrameItem& item : tokenizer->FrameFor(false, true).items()) {
    if (item.kind == FrameItem::Kind::kSpecial) {
      ids.push_back(item.id);
    } else {
      ids.insert(ids.end(), columns.ids.begin(), columns.ids.end());
    }
  }
  return ids;
}

// A tokenizer.json with the tokens "a", "b" and "?", and these members before its model.
inline std::string SmallTokenizer(const std::string& members = "") {
  return "{" + members + (members.empty() ? "" : ",") +
         R"("model": {"type": "WordLevel", "vocab": {"a": 0, "b": 1, "?": 2}, "unk_token": "?"}})";
}

}  // namespace tokenfeed
