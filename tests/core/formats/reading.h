#pragma once

#include <map>
#include <string>

#include "core/formats/load.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace tokenfeed {

// The description of a folder with these files, by name.
inline absl::StatusOr<TokenizerSpec> ReadFolder(const std::map<std::string, std::string>& files) {
  const TempFolder folder;
  for (const auto& [name, content] : files) folder.Write(name, content);
  return ReadTokenizerSpec(folder.path());
}

// A tokenizer.json with the tokens "a", "b" and "?", and these members before its model.
inline std::string SmallTokenizer(const std::string& members = "") {
  return "{" + members + (members.empty() ? "" : ",") +
         R"("model": {"type": "WordLevel", "vocab": {"a": 0, "b": 1, "?": 2}, "unk_token": "?"}})";
}

}  // namespace tokenfeed
