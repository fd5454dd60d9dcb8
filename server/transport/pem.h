// The content of TLS files. It is checked in memory, so that what was checked is what gets used.

#pragma once

#include <filesystem>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace tokenfeed::server {

// PEM files. With none, connections are in plain text.
struct TlsFiles {
  std::filesystem::path cert;  // One's own certificate, and then any chain.
  std::filesystem::path key;
  std::filesystem::path ca;  // The authorities that the other side's certificate must come from.
};

// The bytes of each of TlsFiles, which are empty where it names no file.
struct Pems {
  std::string cert;
  std::string key;
  std::string ca;

  bool operator==(const Pems&) const = default;
};

absl::StatusOr<Pems> ReadPems(const TlsFiles& files);

// INVALID_ARGUMENT, naming one of `files`, if it does not hold what it should or stops within a PEM
// block, or if the key is not the certificate's. A file that was cut between two certificates
// passes, since nothing shows that more should follow.
absl::Status CheckPems(const Pems& pems, const TlsFiles& files);

}  // namespace tokenfeed::server
