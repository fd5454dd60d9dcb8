#pragma once

#include <sys/types.h>

#include <filesystem>
#include <memory>
#include <thread>

#include "absl/status/statusor.h"

#include "server/transport/address.h"

namespace tokenfeed::server {

// Where a server listens that belongs to its parent process. The socket lies in a new folder that
// only this user can enter, and which goes with this object.
class PrivateSocket {
 public:
  // Once `parent` has ended, however it did, a thread removes the folder and ends this process.
  static absl::StatusOr<std::unique_ptr<PrivateSocket>> Create(pid_t parent);
  ~PrivateSocket();

  Address address() const { return {.path = folder_ / "socket"}; }

 private:
  PrivateSocket(pid_t parent, std::filesystem::path folder);

  void RemoveFolder() const;

  const std::filesystem::path folder_;
  std::jthread watch_;
};

}  // namespace tokenfeed::server
