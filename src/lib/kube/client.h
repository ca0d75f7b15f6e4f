#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "lib/base/json.h"
#include "lib/base/result.h"
#include "lib/base/time.h"
#include "lib/kube/config.h"
#include "lib/kube/resource.h"

namespace quorate::kube {

struct Call;
class Transport;

struct ClientOptions {
  std::string user_agent = "kube-client";  // up to its first slash, also the field manager of updates and patches
  Duration timeout = 15s;                  // of one call or page, with its retries
  Duration token_file_refresh = 60s;
};

struct ListOptions {
  std::string ns;  // empty is every namespace
  std::string labels;
  std::string fields;
  int page_size = 100;
};

struct List {
  std::vector<json::value> items;
  std::string resource_version;
};

struct ApplyOptions {
  std::string field_manager;
  bool force = true;
  std::string subresource;
};

enum class PatchType { Merge, Strategic, Json };

enum class Propagation { Default, Background, Foreground, Orphan };

struct RemoveOptions {
  std::string uid;  // the preconditions; a mismatch is a Conflict
  std::string resource_version;
  Propagation propagation = Propagation::Default;
  std::optional<int64_t> grace_seconds;
};

struct WatchOptions {
  std::string ns;
  std::string labels;
  std::string fields;
  std::string resource_version;
  Duration timeout = 5min;       // the server ends the watch then
  Duration idle_timeout = 2min;  // it mostly sends a bookmark each minute, so longer silence may be a dead line
};

struct WatchEvent {
  enum class Type { Added, Modified, Deleted, Bookmark };
  Type type;
  json::value object;
};

// The Kubernetes API. Calls block, and are thread-safe; copies are cheap and share their connections.
//
// An error's code is the reason of the server's Status (NotFound, Conflict, AlreadyExists, Forbidden,
// Invalid, Expired, ...), or ApiUnreachable, CredentialsUnavailable, TooLarge or Cancelled. A call is
// repeated until its timeout if the server asks for that, and a few times if it is a read or was never sent.
// Objects that are sent may leave out apiVersion and kind; objects that are returned always have them.
class Client {
 public:
  // Loads the credentials, but does not call the server yet.
  static Result<Client> connect(Config config, const ClientOptions& options = {});

  [[nodiscard]] Client with_timeout(Duration timeout) const;
  // Calls of the copy end with Cancelled once `stop` is requested.
  [[nodiscard]] Client with_stop(std::stop_token stop) const;
  // The server checks the copy's creations, updates and patches, also for unknown fields, and stores none.
  [[nodiscard]] Client dry_run() const;
  // Its writes fail for a field that the API server does not know, and would otherwise drop in silence.
  [[nodiscard]] Client strict() const;
  [[nodiscard]] const std::string& default_namespace() const;

  Result<json::value> get(const Resource& resource, const Ref& ref, std::string_view subresource = {}) const;
  // For what is not JSON, such as "log?container=etcd". `subresource` is already escaped.
  Result<std::string> get_text(const Resource& resource, const Ref& ref, std::string_view subresource) const;
  Result<List> list(const Resource& resource, const ListOptions& options = {}) const;
  // Holds one page at a time. Returns the list's resourceVersion.
  Result<std::string> for_each(const Resource& resource, const ListOptions& options,
                               const std::function<void(json::value)>& visit) const;

  // These take the namespace and name from the object's metadata.
  Result<json::value> create(const Resource& resource, json::value object) const;
  Result<json::value> update(const Resource& resource, json::value object, std::string_view subresource = {}) const;
  Result<json::value> apply(const Resource& resource, json::value object, const ApplyOptions& options) const;

  Result<json::value> patch(const Resource& resource, const Ref& ref, PatchType type, const json::value& changes,
                            std::string_view subresource = {}) const;
  // Returns the object while finalizers or a grace period hold it, and null if it is gone.
  Result<json::value> remove(const Resource& resource, const Ref& ref, const RemoveOptions& options = {}) const;

  // One watch, with bookmarks. Succeeds when the server ends it or `on_event` returns false.
  Status watch(const Resource& resource, const WatchOptions& options,
               const std::function<bool(WatchEvent)>& on_event) const;

 private:
  Client(std::shared_ptr<Transport> transport, Duration timeout)
      : transport_(std::move(transport)), timeout_(timeout) {}
  Result<json::value> send(Call call) const;

  std::shared_ptr<Transport> transport_;
  Duration timeout_;
  std::stop_token stop_;
  bool dry_run_ = false;
  bool is_strict_ = false;
};

}  // namespace quorate::kube
