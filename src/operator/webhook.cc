#include "operator/webhook.h"

#include "lib/base/base64.h"
#include "lib/base/format.h"
#include "lib/base/log.h"
#include "lib/net/deadline.h"
#include "lib/pki/pki.h"
#include "operator/protection.h"

namespace quorate::operate {
namespace {

constexpr const char* kSecretName = "quorate-webhook";
constexpr Duration kLifetime = std::chrono::days(365);
constexpr Duration kCheckInterval = 10s;
constexpr Duration kAfterWebhookError = 500ms;
// Within the 5 s that the API server waits.
constexpr Duration kTimeToAnswer = 3s;

}  // namespace

Status Webhook::start() {
  auto server = net::HttpServer::start({.port = static_cast<uint16_t>(options_.webhook_port), .tls = true},
                                       [this](const net::Request& request) { return answer(request); });
  if (!server) return server.error();
  server_ = std::move(*server);
  keeper_ = std::jthread([this](const std::stop_token& stop) { keep_certificate(stop); });
  return {};
}

net::Response Webhook::answer(const net::Request& request) const {
  if (request.path() != "/validate") return {.status = 404};
  const auto admission = json::parse(request.body);
  if (!admission) return {.status = 400, .body = "not an AdmissionReview\n"};
  const json::value verdict = review(*admission, [this](const kube::Ref& cluster) {
    return client_.with_timeout(kTimeToAnswer).get(hosts::kClusters, cluster);
  });
  return {.headers = {{"content-type", "application/json"}}, .body = json::dump(verdict)};
}

void Webhook::keep_certificate(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    const Status refreshed = refresh(client_.with_stop(stop));
    const bool lost_a_race = refreshed.failed_with(Code::Conflict) || refreshed.failed_with(Code::AlreadyExists);
    if (!refreshed && !lost_a_race && !stop.stop_requested()) Log().warn(refreshed.error().message());
    const bool hurries = lost_a_race || !ready_;
    net::sleep_for(hurries ? kAfterWebhookError : kCheckInterval, stop);
  }
}

// Trust comes first, so that the API server never meets a certificate that it does not know.
Status Webhook::refresh(const kube::Client& client) {
  auto data = shared_certificate(client);
  if (!data) return data.error();
  QUORATE_TRY(publish_trust(client, (*data)["ca.crt"]));
  if (served_ != (*data)["tls.crt"]) QUORATE_TRY(server_->set_certificate((*data)["tls.crt"], (*data)["tls.key"]));
  served_ = (*data)["tls.crt"];
  ready_ = true;
  return {};
}

Result<hosts::SecretData> Webhook::shared_certificate(const kube::Client& client) const {
  const auto secret = client.get(kube::kSecrets, {namespace_, kSecretName});
  if (!secret && !secret.failed_with(Code::NotFound)) return secret.error();
  hosts::SecretData data = secret ? hosts::read_secret(*secret) : hosts::SecretData{};
  const std::string host = format("{}.{}.svc", options_.webhook_service, namespace_);
  const Time now = wall_clock();
  const bool lasts =
      pki::check_pair({data["tls.crt"], data["tls.key"]}) &&
      pki::verify(data["tls.crt"], data["ca.crt"], {.at = now + kLifetime / 3, .server = true, .names = {host}});
  if (lasts) return data;

  const auto made = pki::make_self_signed({.common_name = kSecretName,
                                           .names = {host},
                                           .server = true,
                                           .not_before = now - 1h,
                                           .not_after = now + kLifetime});
  if (!made) return made.error();
  // Other replicas serve the old one until their next check.
  const auto old = pki::normalize_certificates(served_.empty() ? data["tls.crt"] : served_);
  data = {{"tls.crt", made->certificate}, {"tls.key", made->key}, {"ca.crt", made->certificate + (old ? *old : "")}};
  json::object metadata{{"name", kSecretName}, {"namespace", namespace_}};
  if (secret) metadata["resourceVersion"] = kube::resource_version_of(*secret);
  const json::value renewed = hosts::render_secret(std::move(metadata), data);
  QUORATE_TRY(secret ? client.update(kube::kSecrets, renewed) : client.create(kube::kSecrets, renewed));
  return data;
}

Status Webhook::publish_trust(const kube::Client& client, const std::string& bundle) const {
  const kube::Ref ref{"", options_.webhook_configuration};
  const auto configuration = client.get(kube::kValidatingWebhooks, ref);
  if (!configuration) return configuration.error();
  const std::string encoded = base64_encode(bundle);
  json::array changes;
  const json::array& webhooks = json::items(*configuration, "/webhooks");
  for (size_t index = 0; index < webhooks.size(); ++index) {
    if (json::text(webhooks[index], "/clientConfig/caBundle") == encoded) continue;
    changes.emplace_back(
        json::object{{"op", "add"}, {"path", format("/webhooks/{}/clientConfig/caBundle", index)}, {"value", encoded}});
  }
  if (changes.empty()) return {};
  return client.patch(kube::kValidatingWebhooks, ref, kube::PatchType::Json, changes);
}

}  // namespace quorate::operate
