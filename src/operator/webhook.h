#pragma once

#include <atomic>
#include <memory>
#include <thread>

#include "hosts/objects.h"
#include "lib/net/http_server.h"
#include "operator/options.h"

namespace quorate::operate {

// Serves the validating webhook on every replica, with a certificate that the replicas make and renew together.
class Webhook {
 public:
  Webhook(kube::Client client, const Options& options, std::string own_namespace)
      : client_(std::move(client)), options_(options), namespace_(std::move(own_namespace)) {}

  Status start();
  // The API server trusts the certificate that is served.
  [[nodiscard]] bool is_ready() const { return ready_; }

 private:
  [[nodiscard]] net::Response answer(const net::Request& request) const;
  void keep_certificate(const std::stop_token& stop);
  Status refresh(const kube::Client& client);
  Result<hosts::SecretData> shared_certificate(const kube::Client& client) const;
  Status publish_trust(const kube::Client& client, const std::string& bundle) const;

  const kube::Client client_;
  const Options& options_;
  const std::string namespace_;
  std::string served_;
  std::atomic<bool> ready_ = false;
  std::unique_ptr<net::HttpServer> server_;
  std::jthread keeper_;
};

}  // namespace quorate::operate
