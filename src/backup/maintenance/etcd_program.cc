#include "backup/maintenance/etcd_program.h"

#include "lib/base/format.h"
#include "lib/base/process.h"
#include "lib/etcd/programs.h"
#include "lib/net/deadline.h"

namespace quorate::maintenance {

Result<EtcdProgram> EtcdProgram::find(const std::string& name, const std::stop_token& stop) {
  const auto path = etcd::locate_program(name);
  if (!path) return Error{Code::NoEtcd, path.error().operation, path.error().cause};
  std::string banner;
  const auto process = Process::start({*path, "--version"}, "/", [&](std::string_view line) { banner += line; });
  QUORATE_TRY(process);
  const net::Deadline deadline(1min, stop);
  while (!(*process)->ending()) {
    QUORATE_TRY(deadline.check());
    net::sleep_for(5ms, stop);
  }
  const auto version = etcd::version_in_banner(banner);
  if (!version) {
    return Error{Code::NoEtcd, format("ask {} for its version", *path),
                 format("it said \"{}\"", shorten(banner.substr(0, banner.find('\n')), 200))};
  }
  return EtcdProgram{*path, *version, *etcd::parse_series(*version)};
}

Status EtcdProgram::can_run(const std::string& cluster_version) const {
  const auto wanted = etcd::parse_series(cluster_version);
  // A cluster says 3.0 in its first moments, until all its members have told their versions.
  if (!wanted || *wanted == etcd::Series{3, 0}) return {};
  const etcd::Series next{wanted->major, wanted->minor + 1};
  if (series == *wanted || series == next) return {};
  return Error{Code::WrongVersion, "",
               format("the data is that of an etcd {} cluster, which etcd {} cannot run: use {} or {}", wanted->text(),
                      version, wanted->text(), next.text())};
}

}  // namespace quorate::maintenance
