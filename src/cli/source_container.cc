#include "cli/source_container.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "cli/source_flags.h"
#include "hosts/objects.h"
#include "lib/base/format.h"
#include "lib/kube/yaml.h"
#include "lib/net/url.h"

namespace quorate::cli {
namespace {

using Variables = std::map<std::string, std::string>;

// As Kubernetes and a shell would.
std::string expanded(const std::string& text, const Variables& variables) {
  std::vector<std::pair<std::string, std::string>> changes;
  for (const auto& [name, value] : variables) {
    for (std::string spelling : {format("$({})", name), format("${{{}}}", name), "$" + name})
      changes.emplace_back(std::move(spelling), value);
  }
  return absl::StrReplaceAll(text, changes);
}

// Images add variables of their own under the same prefix, such as ETCD_ROOT_PASSWORD.
void take_variable(std::string_view name, const std::string& value, api::Flags& flags) {
  constexpr std::string_view kPrefix = "ETCD_";
  if (!name.starts_with(kPrefix) || value.empty()) return;
  std::string flag = net::lower_case(name.substr(kPrefix.size()));
  std::ranges::replace(flag, '_', '-');
  if (fate_of(flag) != FlagFate::NoFlag) flags[flag] = value;
}

void take_words(const std::vector<std::string>& words, api::Flags& flags) {
  for (size_t index = 0; index < words.size(); ++index) {
    const std::string& word = words[index];
    const size_t sign = word.find('=');
    std::string value = sign == std::string::npos ? "" : word.substr(sign + 1);
    if (!word.starts_with('-')) {
      take_variable(word.substr(0, sign), value, flags);
      continue;
    }
    const std::string flag = word.substr(0, sign).substr(word.starts_with("--") ? 2 : 1);
    if (fate_of(flag) == FlagFate::NoFlag) continue;
    if (sign == std::string::npos)
      value = index + 1 < words.size() && !words[index + 1].starts_with('-') ? words[++index] : "true";
    flags[flag] = value;
  }
}

std::string text_of(const json::value& value) {
  if (!value.is_array()) return value.is_string() ? json::text(value, "") : json::dump(value);
  std::vector<std::string> items;
  for (const json::value& item : value.get_array()) items.push_back(text_of(item));
  return join(items, ",");
}

void take_config(const json::object& config, const std::string& prefix, api::Flags& flags) {
  for (const auto& [key, value] : config) {
    const std::string flag = prefix + std::string(key);
    if (value.is_object() && flag.ends_with("-transport-security")) {
      take_config(value.get_object(), flag.starts_with("peer") ? "peer-" : "", flags);
    } else if (!value.is_object() && !text_of(value).empty() && !value.is_null() && fate_of(flag) != FlagFate::NoFlag) {
      flags[flag] = text_of(value) + (takes_duration(flag) && value.is_number() ? "ns" : "");
    }
  }
}

}  // namespace

const json::value& SourceContainer::spec() const {
  for (const json::value& each : json::items(stateful_set_, "/spec/template/spec/containers")) {
    if (json::text(each, "/name") == "etcd") return each;
  }
  return json::at(stateful_set_, "/spec/template/spec/containers/0");
}

Result<SourceContainer::Entries> SourceContainer::entries_of(const kube::Resource& kind,
                                                             const std::string& name) const {
  const auto object = read_(kind, name);
  if (!object) return Error{object.error().code, format("the {} {}", kind.kind, name), object.error().cause};
  return kind == kube::kSecrets ? hosts::read_secret(*object) : json::strings(*object, "/data");
}

SourceContainer::Entries SourceContainer::variables_in(const std::string& pod, std::vector<std::string>& unread) const {
  Entries variables{{"HOSTNAME", pod}};
  const auto referred_to_by = [&](const json::value& holder, const char* config_map, const char* secret) {
    const bool is_secret = !json::at(holder, secret).is_null();
    const json::value& reference = json::at(holder, is_secret ? secret : config_map);
    if (reference.is_null()) return Entries();
    auto entries = entries_of(is_secret ? kube::kSecrets : kube::kConfigMaps, json::text(reference, "/name"));
    if (!entries && !(entries.failed_with(Code::NotFound) && json::flag(reference, "/optional")))
      unread.push_back(entries.error().message());
    if (!entries) return Entries();
    if (const std::string key = json::text(reference, "/key"); !key.empty())
      std::erase_if(*entries, [&](const auto& it) { return it.first != key; });
    return *std::move(entries);
  };
  for (const json::value& source : json::items(spec(), "/envFrom")) {
    for (const auto& [key, value] : referred_to_by(source, "/configMapRef", "/secretRef"))
      variables[json::text(source, "/prefix") + key] = value;
  }
  const Entries fields{{"metadata.name", pod}, {"metadata.namespace", kube::namespace_of(stateful_set_)}};
  for (const json::value& variable : json::items(spec(), "/env")) {
    const std::string name = json::text(variable, "/name");
    const json::value& source = json::at(variable, "/valueFrom");
    if (source.is_null()) variables[name] = expanded(json::text(variable, "/value"), variables);
    for (const auto& [key, value] : referred_to_by(source, "/configMapKeyRef", "/secretKeyRef"))
      variables[name] = value;
    if (const auto field = fields.find(json::text(source, "/fieldRef/fieldPath")); field != fields.end())
      variables[name] = field->second;
  }
  return variables;
}

// The command may be a shell's script, given inline or as a file.
std::vector<std::string> SourceContainer::command_line(const Entries& variables) const {
  std::vector<std::string> words;
  for (const char* list : {"/command", "/args"}) {
    for (const json::value& item : json::items(spec(), list)) {
      const std::string word = json::text(item, "");
      const bool is_value_of_flag = !words.empty() && words.back().starts_with("--");
      const Result<std::string> script = word.starts_with('/') && !is_value_of_flag ? file(word) : word;
      const std::string text = expanded(script ? *script : word, variables);
      if (text.starts_with("--") && text.find(" -") == std::string::npos) {
        words.push_back(text);
        continue;
      }
      for (const absl::string_view line : absl::StrSplit(text, '\n')) {
        for (const absl::string_view part : absl::StrSplit(line, absl::ByAnyChar(" \t\r;"), absl::SkipEmpty())) {
          if (part.front() == '#') break;
          if (part != "\\") words.push_back(absl::StrReplaceAll(part, {{"\"", ""}, {"'", ""}}));
        }
      }
    }
  }
  return words;
}

SourceContainer::Settings SourceContainer::settings_in(const std::string& pod) const {
  Settings settings;
  const Entries variables = variables_in(pod, settings.unread);
  for (const auto& [name, value] : variables) take_variable(name, value, settings.flags);
  take_words(command_line(variables), settings.flags);
  const auto path = settings.flags.extract("config-file");
  if (!path) return settings;

  const auto text = file(path.mapped());
  const Result<json::value> config = text ? kube::parse_yaml(*text) : text.error();
  if (!config) {
    settings.unread.push_back(format("the config file {}: {}", path.mapped(), config.error().message()));
    return settings;
  }
  // With a config file, etcd ignores all flags and variables.
  settings.flags.clear();
  if (config->is_object()) take_config(config->get_object(), "", settings.flags);
  return settings;
}

Result<std::string> SourceContainer::file_in_volume(const json::value& volume, const std::string& path) const {
  json::array sources = json::items(volume, "/projected/sources");
  sources.push_back(volume);
  for (const json::value& source : sources) {
    const bool is_secret = !json::at(source, "/secret").is_null();
    const json::value& reference = json::at(source, is_secret ? "/secret" : "/configMap");
    const json::array& items = json::items(reference, "/items");
    const auto* const item =
        std::ranges::find(items, path, [](const json::value& it) { return json::text(it, "/path"); });
    if (reference.is_null() || (!items.empty() && item == items.end())) continue;
    const auto entries = entries_of(is_secret ? kube::kSecrets : kube::kConfigMaps,
                                    json::text(reference, "/name") + json::text(reference, "/secretName"));
    QUORATE_TRY(entries);
    const auto entry = entries->find(items.empty() ? path : json::text(*item, "/key"));
    if (entry != entries->end()) return entry->second;
  }
  return Error{Code::NotFound, "", "it comes from no ConfigMap or Secret"};
}

Result<std::string> SourceContainer::file(const std::string& path) const {
  json::value volume;
  std::string within;
  size_t longest = 0;
  for (const json::value& mount : json::items(spec(), "/volumeMounts")) {
    std::string folder = json::text(mount, "/mountPath");
    if (folder.ends_with('/')) folder.pop_back();
    if (!(path + "/").starts_with(folder + "/") || folder.size() < longest) continue;
    longest = folder.size();
    within = json::text(mount, "/subPath") + path.substr(folder.size());
    within.erase(0, within.find_first_not_of('/'));
    for (const json::value& each : json::items(stateful_set_, "/spec/template/spec/volumes")) {
      if (json::at(each, "/name") == json::at(mount, "/name")) volume = each;
    }
  }
  return file_in_volume(volume, within);
}

}  // namespace quorate::cli
