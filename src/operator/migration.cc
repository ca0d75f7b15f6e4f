#include "operator/migration.h"

#include <algorithm>

#include "lib/base/format.h"
#include "lib/base/trimmed.h"

namespace quorate::operate {
namespace {

constexpr Duration kMaxAge = 3s;

Result<hosts::SecretData> entries_of(const View& view, hosts::Lookups& lookups,
                                     const std::optional<api::SecretRef>& ref) {
  if (!ref) return hosts::SecretData();
  const auto secret = lookups.get(kube::kSecrets, {view.seen.metadata.namespace_name, ref->name}, view.now, kMaxAge);
  QUORATE_TRY(secret);
  if (secret->is_null())
    return Error{Code::SecretUnusable, "", format("the Secret {} does not exist: create it", ref->name)};
  return hosts::read_secret(*secret);
}

Result<api::SourceAccess> access_of(const View& view, hosts::Lookups& lookups, const api::Join& join) {
  const auto tls = entries_of(view, lookups, join.tls_secret_ref);
  QUORATE_TRY(tls);
  const auto auth = entries_of(view, lookups, join.auth_secret_ref);
  QUORATE_TRY(auth);
  return read_source_access(join.endpoints, *tls, *auth);
}

}  // namespace

Result<api::SourceAccess> read_source_access(std::vector<std::string> endpoints, hosts::SecretData tls,
                                             hosts::SecretData auth) {
  api::SourceAccess access{.endpoints = std::move(endpoints),
                           .user = auth.contains("username") ? trimmed(auth["username"]) : "root",
                           .password = trimmed(auth["password"])};
  if (access.password.empty()) access.password = trimmed(auth["etcd-root-password"]);
  for (const auto& [key, target] :
       {std::pair("ca.crt", &access.trusted_pem), {"tls.crt", &access.certificate_pem}, {"tls.key", &access.key_pem}}) {
    if (tls[key].empty()) continue;
    const auto pem = target == &access.key_pem ? pki::normalize_key(tls[key]) : pki::normalize_certificates(tls[key]);
    if (!pem) return Error{Code::SecretUnusable, "", format("its {} cannot be read: {}", key, pem.error().cause)};
    *target = *pem;
  }
  if (!(access.certificate_pem + access.key_pem).empty() &&
      !pki::check_pair({access.certificate_pem, access.key_pem})) {
    return Error{Code::SecretUnusable, "", "its tls.key is not the key of its tls.crt"};
  }
  return access;
}

void observe_migration(View& view, Memory& memory, Freshness freshness) {
  plan::Observation& seen = view.seen;
  const std::optional<api::Join>& join = seen.spec.bootstrap.join;
  if (!join || (seen.status.bootstrapped && !seen.status.migration)) return memory.source.reset();
  const auto access = access_of(view, memory.lookups, *join);
  if (!access) {
    seen.source_problem = access.error().message();
    return;
  }
  view.source_access = *access;

  if (freshness == Freshness::Live || !memory.source || view.now - memory.source->at >= kMaxAge) {
    memory.source.reset();
    // One that serves is not cut off.
    const auto caller = std::ranges::max_element(
        seen.members, {}, [](const plan::Member& it) { return std::pair(it.report.has_value(), it.host.ready); });
    if (caller == seen.members.end() || !caller->report) return;
    auto report = memory.agents.connection(caller->name)->call_source(*access);
    if (!report && !report.failed_with(Code::SourceUnreachable)) return;
    memory.source.emplace(SourceSighting{wall_clock(), caller->name, std::move(report)});
  }
  const auto& [at, member, report] = *memory.source;
  view.source_caller = member;
  if (report) seen.source = *report;
  if (!report) seen.source_problem = report.error().message();
}

}  // namespace quorate::operate
