#include "backup/stores/aws_signature.h"

#include "backup/stores/crypto.h"
#include "lib/base/format.h"
#include "lib/pki/digest.h"

namespace quorate::stores {

net::Headers sign_for_s3(const Call& call, const std::string& host, const std::string& region,
                         const Credential& credential, Time now) {
  std::string stamp = format_time(now);
  std::erase_if(stamp, [](char letter) { return letter == '-' || letter == ':'; });
  const std::string day = stamp.substr(0, 8);
  const std::string body_digest = pki::sha256(call.body);

  net::Headers headers = call.headers;
  headers["host"] = host;
  headers["x-amz-date"] = stamp;
  headers["x-amz-content-sha256"] = body_digest;
  if (!credential.token.empty()) headers["x-amz-security-token"] = credential.token;

  std::string fields;
  std::string names;
  for (const auto& [name, value] : headers) {
    fields += format("{}:{}\n", name, value);
    names += (names.empty() ? "" : ";") + name;
  }
  const std::string canonical =
      format("{}\n{}\n{}\n{}\n{}\n{}", call.method, call.path, encode(call.query), fields, names, body_digest);
  const std::string scope = format("{}/{}/s3/aws4_request", day, region);
  const std::string key = hmac(hmac(hmac(hmac("AWS4" + credential.secret, day), region), "s3"), "aws4_request");
  const std::string signature = hmac(key, format("AWS4-HMAC-SHA256\n{}\n{}\n{}", stamp, scope, pki::sha256(canonical)));
  headers["authorization"] = format("AWS4-HMAC-SHA256 Credential={}/{}, SignedHeaders={}, Signature={}", credential.id,
                                    scope, names, hex(signature));
  return headers;
}

}  // namespace quorate::stores
