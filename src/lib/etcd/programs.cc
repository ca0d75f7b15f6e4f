#include "lib/etcd/programs.h"

#include <unistd.h>

#include <filesystem>
#include <sstream>

#include "lib/base/format.h"

namespace quorate::etcd {

namespace fs = std::filesystem;

Result<std::string> locate_program(const std::string& name) {
  if (name.find('/') != std::string::npos) return fs::absolute(name).string();
  const char* variable = std::getenv("PATH");
  std::istringstream folders(format("{}:/usr/local/bin:/usr/bin", variable != nullptr ? variable : ""));
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::string path = folder + "/" + name;
    std::error_code ignored;
    if (folder.starts_with('/') && fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0) return path;
  }
  return Error{Code::NotFound, "find " + name, "there is no such program on PATH, in /usr/local/bin or in /usr/bin"};
}

}  // namespace quorate::etcd
