#include "agent/executables.h"

#include <filesystem>

#include "agent/agent.h"
#include "lib/base/format.h"
#include "lib/base/process.h"
#include "lib/etcd/programs.h"
#include "lib/net/deadline.h"

namespace quorate::agent {
namespace {

namespace fs = std::filesystem;

constexpr Duration kVersionLimit = 30s;

}  // namespace

Result<EtcdExecutable> find_etcd(const std::string& name, Events& events) {
  const auto path = etcd::locate_program(name);
  QUORATE_TRY(path);
  std::string banner;
  const auto process = Process::start({*path, "--version"}, "/", [&](std::string_view line) { banner += line; });
  QUORATE_TRY(process);
  const net::Deadline deadline(kVersionLimit);
  while (!(*process)->ending() && deadline.check() && !events.told_to_stop()) events.wait(deadline.remaining());
  (*process)->kill();

  const auto version = etcd::version_in_banner(banner);
  if (!version) {
    const std::string first_line = shorten(banner.substr(0, banner.find('\n')), 200);
    return Error{Code::EtcdError, format("ask {} for its version", *path), format("it said \"{}\"", first_line)};
  }
  return EtcdExecutable{*path, *version, *etcd::parse_series(*version)};
}

Status install_executable(const std::string& destination) {
  // A rename also replaces a copy that is running.
  const std::string draft = destination + ".new";
  std::error_code error;
  fs::remove(draft, error);
  fs::copy_file("/proc/self/exe", draft, error);
  if (!error) fs::permissions(draft, static_cast<fs::perms>(0755), error);
  if (!error) fs::rename(draft, destination, error);
  if (error) return Error{Code::FileError, "install " + destination, error.message()};
  return {};
}

}  // namespace quorate::agent
