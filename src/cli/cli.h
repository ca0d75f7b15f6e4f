#pragma once

namespace quorate::cli {

// Returns the process's exit code.
int run(int argc, char** argv);

}  // namespace quorate::cli
