#include "operator/control_ca.h"

#include "lib/pki/digest.h"

namespace quorate::operate {
namespace {

// Its expiry would lock the operator out just when certificates need renewing.
constexpr Duration kControlCaLifetime = std::chrono::days(36500);
constexpr Duration kControlCaBackdating = 24h;

}  // namespace

Result<ControlCa> ControlCa::make(const api::Metadata& cluster, Time now) {
  const auto ca = pki::make_ca(cluster.name + " control", now - kControlCaBackdating, now + kControlCaLifetime);
  if (!ca) return ca.error();
  const auto caller = pki::issue(*ca, {.common_name = "quorate",
                                       .client = true,
                                       .not_before = now - kControlCaBackdating,
                                       .not_after = now + kControlCaLifetime});
  if (!caller) return caller.error();
  const auto jwt_key = pki::make_key();
  if (!jwt_key) return jwt_key.error();
  return ControlCa{*ca, *caller, pki::random_hex(32), *jwt_key};
}

std::optional<ControlCa> ControlCa::read(const json::value& secret) {
  hosts::SecretData stored = hosts::read_secret(secret);
  ControlCa control{
      {stored["ca.crt"], stored["ca.key"]}, {stored["tls.crt"], stored["tls.key"]}, stored["seed"], stored["jwt.key"]};
  if (control.data().at("checksum") != stored["checksum"]) return std::nullopt;
  return control;
}

hosts::SecretData ControlCa::data() const {
  hosts::SecretData data{{"format", "1"},         {"ca.crt", ca.certificate},
                         {"ca.key", ca.key},      {"tls.crt", caller.certificate},
                         {"tls.key", caller.key}, {"seed", seed},
                         {"jwt.key", jwt_key}};
  const std::string checksum = pki::sha256(json::canonical(json::from_strings(data)));
  data["checksum"] = checksum;
  return data;
}

std::string ControlCa::token_for(const std::string& member) const { return pki::hmac_sha256(seed, member); }

hosts::SecretData ControlCa::credentials_for(const std::string& member) const {
  return {{"token", token_for(member)}, {"ca.crt", ca.certificate}};
}

}  // namespace quorate::operate
