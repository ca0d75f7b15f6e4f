#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "api/backup.h"
#include "backup/restore/restore.h"
#include "lib/base/json.h"
#include "lib/base/process.h"
#include "lib/net/http_client.h"
#include "support/snapshots.h"

namespace quorate::restore {

using namespace test::snapshots;

// The folder of each etcd that is installed, with its tools; oldest first.
std::vector<std::string> etcd_builds();

// Throws if it does not come true within a generous time.
void eventually(const std::string& what, const std::function<bool()>& is_true);

// What it printed. Throws if it fails.
std::string run_program(const std::vector<std::string>& command);

// etcd's gateway writes an int64 as a string, and etcdctl as a number.
int64_t number_at(const json::value& document, std::string_view path);

// The keys in an answer to a range request.
Rows keys_in(const json::value& answer);

// A real etcd with one member, spoken to through its JSON gateway.
class Etcd {
 public:
  // Starts from a restored data directory, or else empty.
  explicit Etcd(const std::string& build, const std::string& data_directory = "");

  Result<json::value> try_call(const std::string& method, const json::object& request = {}) const;
  json::value call(const std::string& method, const json::object& request = {}) const {
    return must(try_call(method, request));
  }
  void put(const std::string& key, const std::string& value, int64_t lease = 0) const;
  int64_t grant(int64_t ttl) const { return number_at(call("lease/grant", {{"TTL", ttl}}), "/ID"); }

  [[nodiscard]] int64_t revision() const;
  [[nodiscard]] json::value range(int64_t revision = 0) const;
  [[nodiscard]] Rows keys(int64_t revision = 0) const { return keys_in(range(revision)); }
  [[nodiscard]] int64_t granted_ttl(int64_t lease) const;

  [[nodiscard]] const std::string& url() const { return url_; }
  [[nodiscard]] std::string socket() const { return folder_ / "etcd:0"; }

 private:
  const Folder folder_;
  std::string url_;
  std::optional<net::HttpClient> http_;
  std::string log_;
  std::unique_ptr<Process> process_;
};

// A backup, restored and running.
struct Restored {
  Restored(const std::string& build, const std::string& url, const Options& options = {})
      : outcome(must(restore({.url = url}, options, {.tools = build}, folder / "data"))),
        etcd(build, folder / "data") {}

  const Folder folder;
  const Outcome outcome;
  const Etcd etcd;
};

// The real capture, in a process of its own.
class Capture {
 public:
  // Returns once the first full is stored.
  Capture(const Etcd& etcd, const std::string& url);

  void await_all_changes() const;
  void take_full();

 private:
  [[nodiscard]] api::CaptureReport report() const;

  const Etcd& etcd_;
  const Folder folder_;
  api::CaptureOrder order_;
  std::unique_ptr<Process> process_;
};

}  // namespace quorate::restore
