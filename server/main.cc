#include "server/cli/command_line.h"

int main(int argc, char** argv) { return tokenfeed::server::RunCommandLine(argc, argv); }
