#include "lib/kube/client.h"

#include "lib/base/format.h"
#include "lib/kube/exec_plugin.h"
#include "lib/kube/transport.h"
#include "lib/kube/watch_event.h"
#include "lib/net/url.h"

namespace quorate::kube {
namespace {

constexpr Duration kSignInTimeout = 5min;
constexpr std::string_view kJson = "application/json";

void add_query(Call& call, std::string_view name, std::string_view value) {
  if (value.empty()) return;
  std::string& target = call.request.target;
  target += format("{}{}={}", target.find('?') == std::string::npos ? '?' : '&', name, net::escape(value));
}

std::string collection_path(const Resource& resource, const std::string& ns) {
  return format("/{}/{}{}/{}", resource.group.empty() ? "api" : "apis", resource.api_version(),
                resource.namespaced && !ns.empty() ? "/namespaces/" + net::escape(ns) : "", resource.plural);
}

template <typename Options>
Call collection_call(std::string_view verb, const Resource& resource, const Options& options) {
  Call call{.operation = format("{} {}{}", verb, resource.plural, options.ns.empty() ? "" : " in " + options.ns),
            .request = {.target = collection_path(resource, options.ns)}};
  add_query(call, "labelSelector", options.labels);
  add_query(call, "fieldSelector", options.fields);
  return call;
}

bool is_segment(std::string_view name) {
  return !name.empty() && name != "." && name != ".." && name.find('/') == std::string_view::npos;
}

// A missing name would address the whole collection, and a delete would empty it.
Result<Call> object_call(std::string_view verb, const std::string& method, const Resource& resource, const Ref& ref,
                         std::string_view subresource = {}) {
  const std::string suffix = subresource.empty() ? "" : format("/{}", subresource);
  Call call{.operation = format("{} {}{} {}", verb, resource.plural, suffix, ref.key()),
            .request = {.method = method, .target = collection_path(resource, ref.ns)},
            .carries_secret = resource == kSecrets && method != "GET" && method != "DELETE"};
  if (resource.namespaced && !is_segment(ref.ns))
    return Error{Code::Invalid, call.operation, "it needs a valid namespace"};
  if (method == "POST") return call;
  if (!is_segment(ref.name)) return Error{Code::Invalid, call.operation, "it needs a valid name"};
  call.request.target += format("/{}{}", net::escape(ref.name), suffix);
  return call;
}

Call with_body(Call call, std::string_view content_type, const json::value& body) {
  call.request.headers["Content-Type"] = content_type;
  call.request.body = json::dump(body);
  return call;
}

// The server reads an applied object as YAML, which refuses or folds some characters that JSON leaves bare.
std::string escape_for_yaml(std::string_view text) {
  static const auto kEscapes = [] {
    std::map<std::string, std::string> escapes{{"\x7f", "\\u007f"},
                                               {"\u2028", "\\u2028"},
                                               {"\u2029", "\\u2029"},
                                               {"\ufffe", "\\ufffe"},
                                               {"\uffff", "\\uffff"}};
    for (int code = 0x80; code < 0xA0; ++code) escapes[{'\xC2', static_cast<char>(code)}] = format("\\u{:04x}", code);
    return escapes;
  }();
  std::string escaped(text);
  for (const auto& [bare, escape] : kEscapes) {
    for (size_t at = escaped.find(bare); at != std::string::npos; at = escaped.find(bare, at)) {
      escaped.replace(at, bare.size(), escape);
    }
  }
  return escaped;
}

json::value typed(const Resource& resource, json::value object) {
  if (json::object* members = object.if_object()) {
    members->emplace("apiVersion", resource.api_version());
    members->emplace("kind", resource.kind);
  }
  return object;
}

std::string_view content_type_of(PatchType type) {
  switch (type) {
    case PatchType::Strategic: return "application/strategic-merge-patch+json";
    case PatchType::Json: return "application/json-patch+json";
    case PatchType::Merge: break;
  }
  return "application/merge-patch+json";
}

json::object delete_options(const RemoveOptions& options) {
  json::object body{{"apiVersion", "v1"}, {"kind", "DeleteOptions"}};
  json::object& preconditions = body["preconditions"].emplace_object();
  if (!options.uid.empty()) preconditions["uid"] = options.uid;
  if (!options.resource_version.empty()) preconditions["resourceVersion"] = options.resource_version;
  if (options.grace_seconds) body["gracePeriodSeconds"] = *options.grace_seconds;
  switch (options.propagation) {
    case Propagation::Background: body["propagationPolicy"] = "Background"; break;
    case Propagation::Foreground: body["propagationPolicy"] = "Foreground"; break;
    case Propagation::Orphan: body["propagationPolicy"] = "Orphan"; break;
    case Propagation::Default: break;
  }
  return body;
}

// For some kinds, such as Services and Pods, the server returns the object even when it is gone.
bool outlives_deletion(const json::value& answer) {
  return is_being_deleted(answer) && (!json::items(answer, "/metadata/finalizers").empty() ||
                                      json::at(answer, "/metadata/deletionGracePeriodSeconds") != 0);
}

}  // namespace

Result<Client> Client::connect(Config config, const ClientOptions& options) {
  const net::Deadline deadline(config.exec && is_interactive(*config.exec) ? kSignInTimeout : options.timeout);
  auto transport = std::make_shared<Transport>(std::move(config), options);
  QUORATE_TRY(transport->credentials().current(deadline));
  return Client(std::move(transport), options.timeout);
}

Client Client::with_timeout(Duration timeout) const {
  Client copy = *this;
  copy.timeout_ = timeout;
  return copy;
}

Client Client::with_stop(std::stop_token stop) const {
  Client copy = *this;
  copy.stop_ = std::move(stop);
  return copy;
}

Client Client::dry_run() const {
  Client copy = *this;
  copy.dry_run_ = copy.is_strict_ = true;
  return copy;
}

Client Client::strict() const {
  Client copy = *this;
  copy.is_strict_ = true;
  return copy;
}

const std::string& Client::default_namespace() const { return transport_->credentials().config().default_namespace; }

Result<json::value> Client::send(Call call) const {
  if (dry_run_ && call.request.method == "DELETE") return Error{Code::Invalid, call.operation, "it has no dry run"};
  if (dry_run_ && call.request.method != "GET") add_query(call, "dryRun", "All");
  if (is_strict_ && call.request.method != "GET") add_query(call, "fieldValidation", "Strict");
  return transport_->send(std::move(call), net::Deadline(timeout_, stop_));
}

Result<json::value> Client::get(const Resource& resource, const Ref& ref, std::string_view subresource) const {
  auto call = object_call("get", "GET", resource, ref, subresource);
  QUORATE_TRY(call);
  return send(std::move(*call));
}

Result<std::string> Client::get_text(const Resource& resource, const Ref& ref, std::string_view subresource) const {
  auto call = object_call("get", "GET", resource, ref, subresource);
  QUORATE_TRY(call);
  return transport_->fetch(*call, net::Deadline(timeout_, stop_));
}

Result<List> Client::list(const Resource& resource, const ListOptions& options) const {
  std::vector<json::value> items;
  auto version = for_each(resource, options, [&](json::value item) { items.push_back(std::move(item)); });
  QUORATE_TRY(version);
  return List{std::move(items), std::move(*version)};
}

Result<std::string> Client::for_each(const Resource& resource, const ListOptions& options,
                                     const std::function<void(json::value)>& visit) const {
  std::string next_page;
  int page_size = options.page_size;
  while (true) {
    Call call = collection_call("list", resource, options);
    add_query(call, "limit", std::to_string(page_size));
    add_query(call, "continue", next_page);
    auto page = send(call);
    if (page.failed_with(Code::TooLarge) && page_size > 1) {
      page_size /= 2;
      continue;
    }
    QUORATE_TRY(page);
    // Taken for an empty list, it would say that everything is gone.
    if (!page->get_object().contains("items")) return Error{Code::UnexpectedResponse, call.operation, "not a list"};
    if (json::array* items = page->at("items").if_array()) {
      for (json::value& item : *items) visit(typed(resource, std::move(item)));
    }
    next_page = json::text(*page, "/metadata/continue");
    if (next_page.empty()) return resource_version_of(*page);
  }
}

Result<json::value> Client::create(const Resource& resource, json::value object) const {
  auto call = object_call("create", "POST", resource, ref_of(object));
  QUORATE_TRY(call);
  return send(with_body(std::move(*call), kJson, typed(resource, std::move(object))));
}

Result<json::value> Client::update(const Resource& resource, json::value object, std::string_view subresource) const {
  auto call = object_call("update", "PUT", resource, ref_of(object), subresource);
  QUORATE_TRY(call);
  return send(with_body(std::move(*call), kJson, typed(resource, std::move(object))));
}

Result<json::value> Client::apply(const Resource& resource, json::value object, const ApplyOptions& options) const {
  auto call = object_call("apply", "PATCH", resource, ref_of(object), options.subresource);
  QUORATE_TRY(call);
  add_query(*call, "fieldManager", options.field_manager);
  add_query(*call, "force", options.force ? "true" : "false");
  *call = with_body(std::move(*call), "application/apply-patch+yaml", typed(resource, std::move(object)));
  call->request.body = escape_for_yaml(call->request.body);
  return send(std::move(*call));
}

Result<json::value> Client::patch(const Resource& resource, const Ref& ref, PatchType type, const json::value& changes,
                                  std::string_view subresource) const {
  auto call = object_call("patch", "PATCH", resource, ref, subresource);
  QUORATE_TRY(call);
  return send(with_body(std::move(*call), content_type_of(type), changes));
}

Result<json::value> Client::remove(const Resource& resource, const Ref& ref, const RemoveOptions& options) const {
  auto call = object_call("delete", "DELETE", resource, ref);
  QUORATE_TRY(call);
  auto answer = send(with_body(std::move(*call), kJson, delete_options(options)));
  if (answer && !outlives_deletion(*answer)) return json::value();
  return answer;
}

Status Client::watch(const Resource& resource, const WatchOptions& options,
                     const std::function<bool(WatchEvent)>& on_event) const {
  Call call = collection_call("watch", resource, options);
  add_query(call, "watch", "true");
  add_query(call, "allowWatchBookmarks", "true");
  add_query(call, "resourceVersion", options.resource_version);
  add_query(call, "timeoutSeconds", std::to_string(std::chrono::ceil<std::chrono::seconds>(options.timeout).count()));

  Status outcome;
  const auto on_line = [&](std::string_view line) {
    if (line.empty()) return true;
    auto event = read_watch_event(line);
    if (event) return on_event(std::move(*event));
    outcome = Error{event.error().code, call.operation, event.error().cause};
    return false;
  };
  const net::Deadline opening(timeout_, stop_);
  QUORATE_TRY(transport_->stream(call, opening, options.timeout + timeout_, options.idle_timeout, on_line));
  return outcome;
}

}  // namespace quorate::kube
