#pragma once

#include <functional>
#include <map>
#include <string>

#include "lib/base/time.h"
#include "lib/kube/client.h"

namespace quorate::hosts {

// Reads of objects that are not worth a watch, such as Nodes and users' Secrets. For one thread at a time.
class Lookups {
 public:
  explicit Lookups(kube::Client client) : client_(std::move(client)) {}
  // For when there is no API server: these are all the objects that there are.
  explicit Lookups(std::vector<json::value> objects) : objects_(std::move(objects)) {}

  // Null if there is none. While the API server does not answer, the last answer stands, unless `max_age`
  // is zero.
  Result<json::value> get(const kube::Resource& resource, const kube::Ref& ref, Time now, Duration max_age);
  // Keeps no more of it than its labels. One that is absent is soon asked for again.
  Result<json::value> labels_of(const kube::Resource& resource, const kube::Ref& ref, Time now, Duration max_age);
  // An array, which is empty if the kind is not installed.
  Result<json::value> list(const kube::Resource& resource, const kube::ListOptions& options, Time now,
                           Duration max_age);
  // The message of the object's newest warning Event; empty if there is none.
  std::string last_warning(const json::value& object, Time now);

 private:
  struct Entry {
    Time read_at;
    json::value object;
  };

  Result<json::value> remember(const std::string& key, Time now, Duration max_age,
                               const std::function<Result<json::value>()>& read);

  std::optional<kube::Client> client_;
  std::vector<json::value> objects_;
  std::map<std::string, Entry> entries_;
};

}  // namespace quorate::hosts
