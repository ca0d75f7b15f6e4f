#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "api/flags.h"
#include "lib/base/json.h"
#include "lib/kube/resource.h"

namespace quorate::cli {

// What the etcd container of a StatefulSet finds when it starts: its variables, its files, and so etcd's settings.
class SourceContainer {
 public:
  // Reads a ConfigMap or a Secret of the StatefulSet's namespace.
  using Reader = std::function<Result<json::value>(const kube::Resource&, const std::string& name)>;

  struct Settings {
    api::Flags flags;                 // a variable that has no known value stays as it was written
    std::vector<std::string> unread;  // sources of settings that could not be read, each with the cause
  };

  SourceContainer(json::value stateful_set, Reader read)
      : stateful_set_(std::move(stateful_set)), read_(std::move(read)) {}

  [[nodiscard]] const json::value& stateful_set() const { return stateful_set_; }
  [[nodiscard]] const json::value& spec() const;
  [[nodiscard]] Settings settings_in(const std::string& pod) const;
  // Fails with NotFound unless a ConfigMap or a Secret is mounted there.
  [[nodiscard]] Result<std::string> file(const std::string& path) const;

 private:
  using Entries = std::map<std::string, std::string>;

  [[nodiscard]] Result<Entries> entries_of(const kube::Resource& kind, const std::string& name) const;
  [[nodiscard]] Entries variables_in(const std::string& pod, std::vector<std::string>& unread) const;
  [[nodiscard]] std::vector<std::string> command_line(const Entries& variables) const;
  [[nodiscard]] Result<std::string> file_in_volume(const json::value& volume, const std::string& path) const;

  json::value stateful_set_;
  Reader read_;
};

}  // namespace quorate::cli
