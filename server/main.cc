#include <cstdio>
#include <cstdlib>

#include "server/cli/command_line.h"

int main(int argc, char** argv) {
  const int code = tokenfeed::server::RunCommandLine(argc, argv);
  std::fflush(nullptr);
  std::_Exit(code);
}
