#include "cli/values.h"

#include <protozero/pbf_reader.hpp>

#include "backup/maintenance/work.h"
#include "cli/child.h"
#include "cli/line_diff.h"
#include "lib/base/base64.h"
#include "lib/base/format.h"
#include "lib/base/printable.h"
#include "lib/kube/yaml.h"

namespace quorate::cli {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kProtobufMark = "k8s\0"sv;
constexpr std::string_view kEncryptionMark = "k8s:enc:";

struct Identity {
  std::string api_version;
  std::string kind;
  std::string name;
  std::string ns;
};

std::string_view field_of(std::string_view message, protozero::pbf_tag_type number) {
  protozero::pbf_reader reader(message.data(), message.size());
  if (!reader.next(number, protozero::pbf_wire_type::length_delimited)) return {};
  const protozero::data_view view = reader.get_view();
  return {view.data(), view.size()};
}

// The API server wraps each in a runtime.Unknown, and every kind has its ObjectMeta first.
std::optional<Identity> identify_protobuf(std::string_view value) try {
  if (!value.starts_with(kProtobufMark)) return std::nullopt;
  value.remove_prefix(kProtobufMark.size());
  const std::string_view type = field_of(value, 1);
  const std::string_view metadata = field_of(field_of(value, 2), 1);
  if (field_of(type, 2).empty()) return std::nullopt;
  return Identity{printable(field_of(type, 1)), printable(field_of(type, 2)), printable(field_of(metadata, 1)),
                  printable(field_of(metadata, 3))};
} catch (const protozero::exception&) {
  return std::nullopt;
}

json::object to_json(const Identity& identity) {
  json::object metadata{{"name", identity.name}};
  if (!identity.ns.empty()) metadata["namespace"] = identity.ns;
  return {{"apiVersion", identity.api_version}, {"kind", identity.kind}, {"metadata", std::move(metadata)}};
}

// Such as "aescbc:v1:key1".
std::string provider_of(std::string_view value) {
  if (!value.starts_with(kEncryptionMark)) return "";
  value = value.substr(kEncryptionMark.size(), 200);
  size_t end = 0;
  for (int part = 0; part < 3 && value.find(':', end) != std::string_view::npos; ++part) end = value.find(':', end) + 1;
  return end > 1 ? printable(value.substr(0, end - 1)) : "an unknown provider";
}

std::optional<json::value> as_document(std::string_view value) {
  const size_t first = value.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos || (value[first] != '{' && value[first] != '[')) return std::nullopt;
  auto document = json::parse(value);
  return document ? std::optional(*std::move(document)) : std::nullopt;
}

Result<std::string> ask_auger(std::string_view value) {
  const auto auger = Child::start({"auger", "decode"});
  QUORATE_TRY(auger);
  if ((*auger)->write(value)) (*auger)->end_input();
  std::string text;
  while (const auto line = (*auger)->read_line()) text += *line + '\n';
  QUORATE_TRY((*auger)->finish());
  return printable_lines(text);
}

}  // namespace

Parameters ValueFlags::parameters() {
  return {{"--show-secrets", &shows_secrets, "Show the values of Kubernetes's Secrets too."}};
}

bool ValueFlags::hides(std::string_view key, std::string_view value) const {
  if (shows_secrets || value.starts_with(kEncryptionMark)) return false;
  if (const auto identity = identify_protobuf(value)) return identity->kind == "Secret";
  const auto document = value.find("\"Secret\"") != std::string_view::npos ? as_document(value) : std::nullopt;
  return (document && json::text(*document, "/kind") == "Secret") || key.starts_with("/registry/secrets/");
}

std::string ValueFlags::show(std::string_view key, std::string_view value) const {
  const std::string size = maintenance::describe_size(std::ssize(value));
  if (const std::string provider = provider_of(value); !provider.empty())
    return format("# {}, encrypted at rest by {}. Only the API server can read it.\n", size, provider);
  const auto identity = identify_protobuf(value);
  const std::string outline = identity ? kube::to_yaml(to_json(*identity)) : "";
  if (hides(key, value)) return format("{}# A Secret of {}. --show-secrets shows it.\n", outline, size);
  if (identity) {
    const auto whole = ask_auger(value);
    if (whole) return *whole;
    return format("{}# {} of protobuf. {}\n", outline, size,
                  whole.failed_with(Code::NotFound) ? "With etcd's auger on PATH, all of it is shown."
                                                    : "auger failed: " + whole.error().cause);
  }
  if (const auto document = as_document(value)) return printable_lines(kube::to_yaml(*document));
  if (!is_utf8(value)) return format("# {} that are no text. `quorate get --raw` writes them out.\n", size);
  return printable_lines(value) + (value.ends_with('\n') ? "" : "\n");
}

void ValueFlags::add(json::object& entry, std::string_view key, std::string_view value) const {
  if (const auto identity = identify_protobuf(value)) entry["object"] = to_json(*identity);
  if (const std::string provider = provider_of(value); !provider.empty()) entry["encryptedBy"] = provider;
  if (hides(key, value)) {
    entry["hidden"] = true;
  } else if (is_utf8(value) && !value.starts_with(kProtobufMark)) {
    entry["value"] = value;
  } else {
    entry["valueBase64"] = base64_encode(value);
  }
}

std::string ValueFlags::show_change(std::string_view key, std::optional<std::string_view> before,
                                    std::optional<std::string_view> after) const {
  const std::string old_text = before ? show(key, *before) : "";
  const std::string new_text = after ? show(key, *after) : "";
  if (old_text == new_text && before != after) return "# It differs in what is not shown.\n" + new_text;
  return unified_diff(old_text, new_text);
}

}  // namespace quorate::cli
