#include "api/codec.h"
#include "api/fields.h"
#include "api/node.h"
#include "lib/base/base64.h"
#include "lib/base/format.h"

// An installer may be of an earlier release than the operator, so these only grow.
namespace quorate::api {

constexpr auto names(Of<NodeOrder::Kind>) { return std::array{"Survey", "Provide", "Replace", "Remove"}; }

void fields(Of<NodeOrder>, auto& field) {
  field("kind", &NodeOrder::kind, "");
  field("cluster", &NodeOrder::cluster, "");
  field("namespace", &NodeOrder::namespace_name, "");
  field("dataDirectory", &NodeOrder::data_directory, "");
  field("manifestDirectory", &NodeOrder::manifest_directory, "");
  field("clientPort", &NodeOrder::client_port, "");
  field("patience", &NodeOrder::patience, "");
  field("member", &NodeOrder::member, "");
  field("manifest", &NodeOrder::manifest, "");
  field("digest", &NodeOrder::digest, "");
  field("observer", &NodeOrder::observer, "");
  field("generation", &NodeOrder::generation, "");
  field("setAside", &NodeOrder::set_aside, "");
}

void fields(Of<Resident>, auto& field) {
  field("member", &Resident::member, "");
  field("ordinal", &Resident::ordinal, "");
  field("epoch", &Resident::epoch, "");
  field("clusterID", &Resident::cluster_id, "");
  field("etcdName", &Resident::etcd_name, "");
  field("address", &Resident::address, "");
  field("peerTLS", &Resident::peer_tls, "");
  field("dataDirectory", &Resident::data_directory, "");
  field("volumeID", &Resident::volume_id, "");
  field("version", &Resident::version, "");
  field("image", &Resident::image, "");
  field("kubeadm", &Resident::kubeadm, "");
  field("authority", &Resident::authority, "");
  field("flags", &Resident::flags, "");
}

void fields(Of<Refusal>, auto& field) {
  field("digest", &Refusal::digest, "");
  field("generation", &Refusal::generation, "");
  field("at", &Refusal::at, "");
  field("complaint", &Refusal::last_error, "");
}

void fields(Of<NodeReport>, auto& field) {
  field("resident", &NodeReport::resident, "");
  field("problem", &NodeReport::problem, "");
  field("installed", &NodeReport::installed, "");
  field("stamp", &NodeReport::stamp, "");
  field("refusal", &NodeReport::refusal, "");
}

namespace {

template <typename T>
Result<T> read_record(const Result<json::value>& document, const char* name) {
  QUORATE_TRY(document);
  T value;
  std::vector<std::string> invalid;
  if (!document->is_object()) invalid.emplace_back(name);
  read_into(*document, value, name, invalid);
  if (!invalid.empty()) return Error{Code::InvalidRecord, "", format("cannot read {}", join(invalid))};
  return value;
}

}  // namespace

// In base64, since the kubelet rewrites dollar signs in a container's arguments.
std::string encode_order(const NodeOrder& order) {
  json::value document = write_value(order);
  document.as_object()["spec"] = to_json(order.spec);
  return base64_encode(json::canonical(document));
}

Result<NodeOrder> decode_order(std::string_view text) {
  const auto bytes = base64_decode(text);
  if (!bytes) return Error{Code::InvalidRecord, "", "the order is not in base64"};
  const auto document = json::parse(*bytes);
  auto order = read_record<NodeOrder>(document, "order");
  QUORATE_TRY(order);
  auto spec = read_member_spec(json::at(*document, "/spec"));
  QUORATE_TRY(spec);
  order->spec = *std::move(spec);
  return order;
}

std::string encode_report(const NodeReport& report) { return json::canonical(write_value(report)); }

Result<NodeReport> decode_report(std::string_view text) { return read_record<NodeReport>(json::parse(text), "report"); }

}  // namespace quorate::api
