#include "cli/stateful_source.h"

#include <algorithm>
#include <array>
#include <sstream>

#include "api/names.h"
#include "api/owned_flags.h"
#include "hosts/objects.h"
#include "lib/base/format.h"
#include "lib/net/url.h"

namespace quorate::cli {
namespace {

// Members that differ in these elect badly, or refuse what others accept.
constexpr auto kTuning = std::to_array<const char*>(
    {"heartbeat-interval", "election-timeout", "snapshot-count", "max-request-bytes", "max-txn-ops"});

}  // namespace

const json::value& StatefulSource::container() const {
  for (const json::value& each : json::items(stateful_set, "/spec/template/spec/containers")) {
    if (json::text(each, "/name") == "etcd") return each;
  }
  return json::at(stateful_set, "/spec/template/spec/containers/0");
}

std::map<std::string, std::string> StatefulSource::flags() const {
  constexpr std::string_view kPrefix = "ETCD_";
  std::map<std::string, std::string> found;
  for (const json::value& variable : json::items(container(), "/env")) {
    const std::string name = json::text(variable, "/name");
    if (!name.starts_with(kPrefix) || json::text(variable, "/value").empty()) continue;
    std::string flag = net::lower_case(std::string_view(name).substr(kPrefix.size()));
    std::ranges::replace(flag, '_', '-');
    found[flag] = json::text(variable, "/value");
  }
  // The command may be a shell's script.
  std::stringstream line;
  for (const char* list : {"/command", "/args"}) {
    for (const json::value& word : json::items(container(), list)) line << json::text(word, "") << ' ';
  }
  std::string pending;
  for (std::string word; line >> word;) {
    std::erase_if(word, [](char letter) { return letter == '"' || letter == '\''; });
    const size_t sign = word.find('=');
    if (!word.starts_with("--")) {
      if (!pending.empty()) found[std::exchange(pending, {})] = word;
    } else if (sign == std::string::npos) {
      pending = word.substr(2);
    } else {
      pending.clear();
      found[word.substr(2, sign - 2)] = word.substr(sign + 1);
    }
  }
  return found;
}

int StatefulSource::client_port() const {
  const std::string urls = flags()["listen-client-urls"];
  const auto url = net::parse_url(std::string_view(urls).substr(0, urls.find(',')));
  return url ? url->port : api::kClientPort;
}

std::vector<std::string> StatefulSource::pods() const {
  std::vector<std::string> names(json::integer(stateful_set, "/spec/replicas"));
  int64_t ordinal = json::integer(stateful_set, "/spec/ordinals/start");
  for (std::string& name : names) name = format("{}-{}", kube::name_of(stateful_set), ordinal++);
  return names;
}

std::string StatefulSource::address_of(const std::string& pod) const {
  return format("{}.{}.{}.svc", pod, json::text(stateful_set, "/spec/serviceName"), kube::namespace_of(stateful_set));
}

std::vector<json::value> StatefulSource::client_services() const {
  std::vector<json::value> plain;
  std::vector<json::value> headless;
  for (const json::value& service : services) {
    const json::value& selector = json::at(service, "/spec/selector");
    if (selector.is_null() || !hosts::contains(json::at(stateful_set, "/spec/template/metadata/labels"), selector))
      continue;
    const bool is_for_clients = std::ranges::any_of(json::items(service, "/spec/ports"), [&](const json::value& port) {
      return json::integer(port, "/port") == client_port() || json::integer(port, "/targetPort") == client_port() ||
             json::text(port, "/name") == "client";
    });
    if (is_for_clients) (json::text(service, "/spec/clusterIP") == "None" ? headless : plain).push_back(service);
  }
  return plain.empty() ? headless : plain;
}

json::object StatefulSource::spec() const {
  std::map<std::string, std::string> given = flags();
  const auto is_number = [](const std::string& text) {
    return !text.empty() && text.find_first_not_of("0123456789") == std::string::npos;
  };
  json::object options;
  if (is_number(given["quota-backend-bytes"]) && given["quota-backend-bytes"] != "0")
    options["quota"] = given["quota-backend-bytes"];
  options["autoCompaction"] =
      api::auto_compaction_of(given["auto-compaction-mode"], given["auto-compaction-retention"]);
  json::object tuning;
  for (const char* flag : kTuning) {
    if (is_number(given[flag])) tuning[flag] = given[flag];
  }
  if (!tuning.empty()) options["flags"] = std::move(tuning);

  json::object host;
  if (const json::value& claim = json::at(stateful_set, "/spec/volumeClaimTemplates/0/spec"); !claim.is_null()) {
    json::object& storage = host["storage"].emplace_object();
    storage["size"] = json::at(claim, "/resources/requests/storage");
    if (const std::string name = json::text(claim, "/storageClassName"); !name.empty()) storage["className"] = name;
  }
  const json::value& resources = json::at(container(), "/resources");
  if (resources.is_object() && !resources.get_object().empty()) host["resources"] = resources;
  constexpr size_t kMost = 7;
  return {
      {"replicas", std::min(pods().size() | 1U, kMost)}, {"hosts", json::object{{"pods", host}}}, {"etcd", options}};
}

}  // namespace quorate::cli
