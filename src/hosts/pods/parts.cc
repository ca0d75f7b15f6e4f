#include "hosts/pods/parts.h"

#include "api/codec.h"
#include "api/names.h"
#include "lib/base/format.h"

namespace quorate::hosts::pods {
namespace {

constexpr const char* kMemberAnnotation = "quorate.dev/member";
constexpr const char* kFormatAnnotation = "quorate.dev/format";
constexpr const char* kFormat = "1";

}  // namespace

json::value render_member(const api::Metadata& cluster, const std::string& name, const api::MemberSpec& spec) {
  return json::object{{"metadata", owned_metadata(cluster, name, kClusters, cluster)}, {"spec", api::to_json(spec)}};
}

json::value render_credentials(const Parts& parts) {
  const api::Metadata& member = parts.member.metadata;
  return render_secret(owned_metadata(parts.cluster, member.name, kMembers, member), parts.credentials);
}

json::object claim_metadata(const Parts& parts) {
  const api::MemberSpec& spec = parts.member.spec;
  json::object metadata = lasting_metadata(parts.cluster, spec.machine ? parts.member.metadata.name : spec.claim);
  json::object& annotations = metadata["annotations"].as_object();
  annotations[kFormatAnnotation] = kFormat;
  annotations[kMemberAnnotation] = json::canonical(api::to_json(parts.member.spec));
  return metadata;
}

json::object epoch_metadata(const Parts& parts) {
  return {{"labels", json::object{{api::kEpochLabel, std::to_string(parts.member.spec.epoch)}}}};
}

json::value render_claim(const Parts& parts) {
  const api::Storage& storage = parts.member.spec.storage;
  const json::object requests{{"storage", api::format_quantity(storage.size)}};
  json::object spec{{"resources", json::object{{"requests", requests}}}};
  spec["accessModes"].emplace_array().emplace_back("ReadWriteOnce");
  if (storage.class_name) spec["storageClassName"] = *storage.class_name;
  return json::object{{"metadata", claim_metadata(parts)}, {"spec", std::move(spec)}};
}

Result<api::MemberSpec> read_claim(const json::value& claim) {
  const auto stored = json::parse(kube::annotation_of(claim, kMemberAnnotation));
  if (stored && kube::annotation_of(claim, kFormatAnnotation) == kFormat) {
    auto spec = api::read_member_spec(*stored);
    if (spec &&
        (spec->machine ? api::member_name(spec->cluster, spec->ordinal) : spec->claim) == kube::name_of(claim)) {
      return spec;
    }
  }
  return Error{Code::UnreadableClaim, "",
               format("the {0} {1} may hold this cluster's data, and its annotation {2} is missing, altered or from a "
                      "newer Quorate: restore it, or label the {0} {3}=true",
                      json::text(claim, "/kind") == "Machine" ? "Machine" : "claim", kube::name_of(claim),
                      kMemberAnnotation, api::kSetAsideLabel)};
}

bool is_set_aside(const json::value& claim) { return kube::label_of(claim, api::kSetAsideLabel) == "true"; }

}  // namespace quorate::hosts::pods
