#pragma once

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

// Where `kubelab install` has put the programs that the tests run.
namespace quorate::test {

inline std::filesystem::path lab_path(const std::string& name) {
  const char* tools = std::getenv("KUBELAB_TOOLS");
  const auto path = std::filesystem::absolute(tools != nullptr ? tools : "/var/cache/kubelab") / name;
  if (!std::filesystem::exists(path)) {
    throw std::runtime_error(path.string() + " is missing: run tests/lab/kubelab install");
  }
  return path;
}

// For a test that names no build: the series of Quorate's default release, unless $QUORATE_TEST_ETCD names another.
inline std::string default_etcd() {
  const char* chosen = std::getenv("QUORATE_TEST_ETCD");
  return chosen != nullptr ? chosen : "3.6";
}

// One build of each minor version, oldest first.
inline constexpr std::array kEachMinor{"3.4.23", "3.5", "3.6", "3.7"};

// Takes the name of one of the lab's builds: a series for its newest release, or an old release such as "3.4.23".
inline std::filesystem::path etcd_folder(const std::string& build = default_etcd()) {
  return lab_path("etcd/" + build);
}
inline std::string etcd_path(const std::string& build = default_etcd()) { return etcd_folder(build) / "etcd"; }

// The folder of each of the lab's builds, and of those under $KUBELAB_ETCD_BUILDS.
inline std::vector<std::string> etcd_folders() {
  std::vector<std::string> folders;
  const auto look_in = [&](const std::filesystem::path& parent) {
    for (const auto& entry : std::filesystem::directory_iterator(std::filesystem::absolute(parent))) {
      if (std::filesystem::exists(entry.path() / "etcd")) folders.push_back(entry.path());
    }
  };
  look_in(lab_path("etcd"));
  if (const char* more = std::getenv("KUBELAB_ETCD_BUILDS")) look_in(more);
  std::ranges::sort(folders);
  return folders;
}

}  // namespace quorate::test
