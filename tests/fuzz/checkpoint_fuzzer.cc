// A mixture's checkpoint, less its checksum. It must be refused, or be written back as it was, and
// then its credits must deal rows.

#include <string>
#include <vector>

#include "core/cache/hash64.h"
#include "core/mixture/checkpoint.h"
#include "core/mixture/interleaver.h"
#include "tests/fuzz/fuzzer.h"

namespace tokenfeed {

void Fuzz(std::string_view input) {
  const uint64_t checksum = Hash64(input);
  const std::string bytes =
      std::string(input).append(reinterpret_cast<const char*>(&checksum), sizeof(checksum));
  const absl::StatusOr<MixtureState> state = MixtureState::Parse(bytes);
  if (!state.ok()) {
    Require(absl::IsInvalidArgument(state.status()) || absl::IsFailedPrecondition(state.status()));
    return;
  }
  Require(state->Serialize() == bytes);
  std::vector<Interleaver::Member> members;
  for (const auto& [name, source] : state->sources) {
    Require(source.passes() >= 0);
    members.push_back({members.size(), static_cast<double>(source.rows) + 1, source.credit});
  }
  for (Interleaver interleaver(members); !interleaver.members().empty(); interleaver.Remove(0)) {
    Require(interleaver.Choose() < interleaver.members().size());
    interleaver.Take(interleaver.Choose());
  }
}

}  // namespace tokenfeed
