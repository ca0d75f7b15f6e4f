#include "integration/restore/etcd.h"

#include <algorithm>
#include <iostream>
#include <random>

#include "api/backup_codec.h"
#include "lib/base/base64.h"
#include "lib/base/files.h"
#include "lib/net/deadline.h"
#include "support/lab_programs.h"

namespace quorate::restore {
namespace {

namespace fs = std::filesystem;

// Random, so that several runs can share a machine.
std::string new_address() {
  std::random_device random;
  return format("127.{}.{}.{}", 1 + random() % 250, random() % 250, 1 + random() % 250);
}

std::string bytes_at(const json::value& document, std::string_view path) {
  return must(base64_decode(json::text(document, path)));
}

}  // namespace

std::vector<std::string> etcd_builds() {
  std::map<std::string, std::string> by_banner;
  for (const std::string& folder : test::etcd_folders()) {
    by_banner[run_program({folder + "/etcd", "--version"})] = folder;
  }
  std::vector<std::string> builds;
  builds.reserve(by_banner.size());
  for (const auto& [banner, build] : by_banner) builds.push_back(build);
  return builds;
}

void eventually(const std::string& what, const std::function<bool()>& is_true) {
  for (const net::Deadline deadline(2min); !is_true(); net::sleep_for(20ms, {})) {
    if (!deadline.check()) throw std::runtime_error("waited in vain for " + what);
  }
}

std::string run_program(const std::vector<std::string>& command) {
  std::string output;
  const auto process = must(Process::start(command, "/", [&](std::string_view line) { output += line; }));
  eventually(command.front(), [&] { return process->ending().has_value(); });
  if (process->ending() != "exited with status 0") throw std::runtime_error(command.front() + " failed: " + output);
  return output;
}

int64_t number_at(const json::value& document, std::string_view path) {
  const std::string text = json::text(document, path);
  return text.empty() ? json::integer(document, path) : std::stoll(text);
}

Rows keys_in(const json::value& answer) {
  Rows keys;
  for (const json::value& entry : json::items(answer, "/kvs")) {
    keys[bytes_at(entry, "/key")] =
        summarize({"", number_at(entry, "/create_revision"), number_at(entry, "/mod_revision"),
                   number_at(entry, "/version"), bytes_at(entry, "/value"), number_at(entry, "/lease")});
  }
  return keys;
}

Etcd::Etcd(const std::string& build, const std::string& data_directory) {
  const std::string address = new_address();
  url_ = format("http://{}:22379", address);
  http_ = must(net::HttpClient::create({.url = url_}));
  process_ = must(
      Process::start({build + "/etcd", "--data-dir=" + (data_directory.empty() ? folder_ / "data" : data_directory),
                      "--unsafe-no-fsync", "--heartbeat-interval=10", "--election-timeout=100",
                      "--listen-client-urls=" + url_ + ",unix://etcd:0", "--advertise-client-urls=" + url_,
                      format("--listen-peer-urls=http://{}:22380", address)},
                     folder_.path(), [this](std::string_view line) { log_ += line; }));
  eventually("etcd to serve", [&] {
    if (process_->ending()) throw std::runtime_error("etcd ended: " + log_);
    return try_call("kv/range", {{"key", "AA=="}}).ok();
  });
}

Result<json::value> Etcd::try_call(const std::string& method, const json::object& request) const {
  const auto response = http_->send({.method = "POST", .target = "/v3/" + method, .body = json::dump(request)}, 1min);
  QUORATE_TRY(response);
  if (!response->ok()) return Error{Code::EtcdError, method, response->body};
  return json::parse(response->body);
}

void Etcd::put(const std::string& key, const std::string& value, int64_t lease) const {
  call("kv/put", {{"key", base64_encode(key)}, {"value", base64_encode(value)}, {"lease", std::to_string(lease)}});
}

int64_t Etcd::revision() const { return number_at(call("kv/range", {{"key", "AA=="}}), "/header/revision"); }

json::value Etcd::range(int64_t revision) const {
  return call("kv/range", {{"key", "AA=="}, {"range_end", "AA=="}, {"revision", revision}});
}

int64_t Etcd::granted_ttl(int64_t lease) const {
  return number_at(call("lease/timetolive", {{"ID", std::to_string(lease)}}), "/grantedTTL");
}

Capture::Capture(const Etcd& etcd, const std::string& url)
    : etcd_(etcd),
      order_{.id = "first",
             .store = {.url = url},
             .owner = "test/demo",
             .owner_uid = "uid",
             .epoch = 1,
             .full_schedule = "0 0 1 1 *",
             .delta_period = 100ms,
             .retention = 24h} {
  must(write_file_durably(folder_ / "order", api::encode(order_)));
  process_ = must(Process::start({fs::read_symlink("/proc/self/exe"), "capture", folder_.path(), etcd.socket()}, "/",
                                 [](std::string_view line) { std::cerr << line; }));
  eventually("the first full", [&] { return report().last_full.has_value(); });
}

api::CaptureReport Capture::report() const {
  const auto text = read_file(folder_ / "report");
  return text ? must(api::decode<api::CaptureReport>(*text)) : api::CaptureReport();
}

void Capture::await_all_changes() const {
  const int64_t revision = etcd_.revision();
  eventually("a delta", [&] { return report().newest.value_or(api::Point()).revision >= revision; });
}

void Capture::take_full() {
  order_.id = order_.snapshot_request = pki::random_hex(4);
  must(write_file_durably(folder_ / "order", api::encode(order_)));
  eventually("a full", [&] { return report().answered_request == order_.snapshot_request; });
}

}  // namespace quorate::restore
