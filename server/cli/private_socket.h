#pragma once

#include <sys/types.h>

#include <filesystem>
#include <memory>
#include <thread>

#include "absl/status/statusor.h"

#include "server/transport/address.h"

namespace tokenfeed::server {

// The address of a server that serves only its parent process (--private-to). The socket is in a
// new folder that only this user can enter, and that the destructor removes.
class PrivateSocket {
 public:
  // Fails unless `parent` is this process's parent. Starts a thread that, once the parent has ended
  // for any reason, removes the folder and ends this process.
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
