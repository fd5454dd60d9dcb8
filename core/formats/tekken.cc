#include "core/formats/tekken.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"

#include "core/formats/added_tokens.h"
#include "core/formats/enclosure.h"
#include "core/formats/tiktoken.h"
#include "core/text/byte_alphabet.h"

namespace tokenfeed {
namespace {

// Those of the first versions, whose files list none.
constexpr std::string_view kFirstSpecialTokens =
    "<unk> <s> </s> [INST] [/INST] [AVAILABLE_TOOLS] [/AVAILABLE_TOOLS] [TOOL_RESULTS] "
    "[/TOOL_RESULTS] [TOOL_CALLS] [IMG] <pad> [IMG_BREAK] [IMG_END] [PREFIX] [MIDDLE] [SUFFIX] "
    "[SYSTEM_PROMPT] [/SYSTEM_PROMPT] [TOOL_CONTENT]";

void ReadSpecialTokens(const Json& list, size_t count, TokenizerSpec& spec) {
  std::vector<std::string> spellings(count);
  if (list.is_set()) {
    list.ForEachItem([&](const Json& item) {
      const JsonObject token = item.Object();
      const uint64_t rank = token["rank"].Uint();
      if (rank >= count || !spellings[rank].empty()) {
        token["rank"].Fail("%d is taken, or not below default_num_special_tokens", rank);
      } else {
        spellings[rank] = token["token_str"].String();
      }
    });
  } else {
    spellings = ItemsOf(kFirstSpecialTokens);
    spellings.resize(count);
  }
  for (TokenId id = 0; id < count; ++id) {
    if (spellings[id].empty()) spellings[id] = absl::StrFormat("<SPECIAL_%d>", id);
    spec.added_tokens.push_back({.content = std::move(spellings[id]), .special = true, .id = id});
  }
}

// The file may list more ranks than the model uses.
void ReadRanks(const Json& list, size_t first_id, size_t id_limit, Vocabulary& vocabulary) {
  size_t id = first_id;
  list.ForEachItem([&](const Json& item) {
    if (id >= id_limit) return;
    const JsonObject token = item.Object();
    if (token["rank"].Uint() != id - first_id) token["rank"].Fail("expected %d", id - first_id);
    std::string bytes;
    const bool is_sound = absl::Base64Unescape(token["token_bytes"].String(), &bytes);
    const std::string text = byte_alphabet::Spell(bytes);
    if (!is_sound || vocabulary.Find(text) || !vocabulary.Add(text, id++).ok()) {
      token["token_bytes"].Fail("expected a new token in Base64");
    }
  });
  if (id < id_limit) list.Fail("%d tokens are too few for default_vocab_size", id - first_id);
}

}  // namespace

bool IsTekken(const JsonObject& root) {
  return root["config"].kind() == Json::Kind::kObject && root["vocab"].kind() == Json::Kind::kArray;
}

void ReadTekken(const JsonObject& root, TokenizerSpec& spec) {
  constexpr size_t kMaxSpecialTokens = 1 << 16;
  const JsonObject config = root["config"].Object();
  const size_t specials = config["default_num_special_tokens"].Uint(kMaxSpecialTokens);
  ReadSpecialTokens(root["special_tokens"], specials, spec);
  ReadRanks(root["vocab"], specials, config["default_vocab_size"].Uint(kIdLimit), spec.vocabulary);
  if (const absl::Status status = AddTiktokenModel(spec); !status.ok()) {
    root["vocab"].Fail("%s", status.message());
  }
  if (const absl::Status status = AddTiktokenStages(config["pattern"].String(), spec);
      !status.ok()) {
    config["pattern"].Fail("%s", status.message());
  }
  spec.roles = {.pad = "<pad>", .bos = "<s>", .eos = "</s>", .unk = "<unk>"};
}

absl::Status ApplySettingsToTekken(Settings& settings, TokenizerSpec& spec) {
  if (settings.family != FamilyOfClass("LlamaTokenizer")) settings.family = nullptr;
  AddConfiguredTokens(settings, nullptr, {}, spec);
  if (settings.family != nullptr) return EncloseAsFamily(settings, *settings.family, spec);
  if (!settings.add_bos_token) {
    spec.warnings.emplace_back(
        "no <s> is put before a text, though Mistral's models expect one: set add_bos_token in a "
        "tokenizer_config.json beside the file to choose");
  }
  return AddEnclosingTokens(settings, spec);
}

}  // namespace tokenfeed
