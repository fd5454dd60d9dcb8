#include "server/cli/private_socket.h"

#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <string>
#include <system_error>
#include <utility>

#include "core/base/status.h"
#include "server/runtime/ticker.h"

namespace tokenfeed::server {

absl::StatusOr<std::unique_ptr<PrivateSocket>> PrivateSocket::Create(pid_t parent) {
  if (getppid() != parent) {
    return InvalidArgument("--private-to is %d, but the parent process is %d", parent, getppid());
  }
  constexpr size_t kMaxParentBytes = 80;  // A socket's whole path may have 107.
  std::error_code error;
  std::string folder =
      std::filesystem::absolute(std::filesystem::temp_directory_path(error), error);
  if (error || folder.size() > kMaxParentBytes) folder = "/tmp";
  folder += "/tokenfeed-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return absl::ErrnoToStatus(errno, Quoted(folder));
  return std::unique_ptr<PrivateSocket>(new PrivateSocket(parent, folder));
}

PrivateSocket::PrivateSocket(pid_t parent, std::filesystem::path folder)
    : folder_(std::move(folder)) {
  // The new thread must not take the signals that the main one will wait for.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  // PR_SET_PDEATHSIG would fire as soon as the parent's starting thread ends, and a pipe would be
  // kept open by the parent's forks.
  watch_ = StartTicker(absl::Milliseconds(200), [this, parent] {
    if (getppid() == parent) return;
    RemoveFolder();
    std::_Exit(0);
  });
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

PrivateSocket::~PrivateSocket() { RemoveFolder(); }

void PrivateSocket::RemoveFolder() const {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

}  // namespace tokenfeed::server
