#pragma once

#include <memory>
#include <string>

#include "lib/base/process.h"
#include "lib/net/http_client.h"
#include "lib/pki/pki.h"
#include "support/stores.h"

// The stores that tests run against. Each starts at its first use, on loopback, and has one bucket.
namespace quorate::stores::test {

inline constexpr const char* kBucket = "backups";

struct Target {
  std::string root;  // the URL above the bucket, such as "s3://"
  Settings settings;
  Settings wrong_secret;  // replaces the right one

  // A prefix that no other test uses.
  [[nodiscard]] std::string fresh_url() const;
};

// "Directory", "Minio", "Azurite", "Swift", "FakeGcsServer" or "GcsMock".
const Target& target_named(const std::string& name);

// Its CA is `trustedCaCert`. It also knows BUCKET.localhost.
const Target& minio_with_tls();

// A query that grants everything in Azurite's account.
std::string azurite_access_signature();

// Past the store, for what only other programs do. `path` is under the account.
net::Response call_swift(const std::string& method, const std::string& path, net::Headers headers = {},
                         const std::string& body = "");
// Its headers hold the token and the account's URL.
net::Response log_in_to_swift();

pki::KeyPair make_ca();
pki::KeyPair make_server_certificate(const pki::KeyPair& ca);

}  // namespace quorate::stores::test
