#include <memory>

#include "agent/agent.h"
#include "cli/commands.h"

namespace quorate::cli {

Command install_command() {
  const auto destination = std::make_shared<std::string>();
  return {"install",
          "Copy this executable to a file, as each member's init container does.",
          {{"destination", destination.get(), "The file to write.", true}},
          [destination] { return agent::install_executable(*destination); }};
}

}  // namespace quorate::cli
