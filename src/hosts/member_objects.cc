#include "hosts/member_objects.h"

#include "api/codec.h"
#include "api/names.h"
#include "lib/base/format.h"

namespace quorate::hosts {
namespace {

constexpr const char* kMemberAnnotation = "quorate.dev/member";
constexpr const char* kFormatAnnotation = "quorate.dev/format";
constexpr const char* kFormat = "1";

}  // namespace

json::value render_member(const api::Metadata& cluster, const std::string& name, const api::MemberSpec& spec) {
  return json::object{{"metadata", owned_metadata(cluster, name, kClusters, cluster)}, {"spec", api::to_json(spec)}};
}

json::value render_credentials(const MemberObjects& objects) {
  const api::Metadata& member = objects.member.metadata;
  return render_secret(owned_metadata(objects.cluster, member.name, kMembers, member), objects.credentials);
}

json::object claim_metadata(const MemberObjects& objects) {
  const api::MemberSpec& spec = objects.member.spec;
  json::object metadata = lasting_metadata(objects.cluster, spec.machine ? objects.member.metadata.name : spec.claim);
  json::object& annotations = metadata["annotations"].as_object();
  annotations[kFormatAnnotation] = kFormat;
  annotations[kMemberAnnotation] = json::canonical(api::to_json(objects.member.spec));
  return metadata;
}

json::object epoch_metadata(const MemberObjects& objects) {
  return {{"labels", json::object{{api::kEpochLabel, std::to_string(objects.member.spec.epoch)}}}};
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

Status keep_credentials(const kube::Client& client, const MemberObjects& objects) {
  if (const json::value secret = render_credentials(objects); !contains(objects.secret, secret)) {
    // Applying would add a second controller.
    const std::string owner = controller_uid(objects.secret);
    if (!owner.empty() && owner != objects.member.metadata.uid) {
      QUORATE_TRY(remove_seen(client, kube::kSecrets, objects.secret));
    }
    QUORATE_TRY(apply_own(client, kube::kSecrets, secret));
  }
  return {};
}

}  // namespace quorate::hosts
