#pragma once

#include <openssl/types.h>

#include <memory>
#include <string>
#include <string_view>

#include "lib/base/result.h"
#include "lib/net/http_client.h"

namespace quorate::net {

using TlsContext = std::shared_ptr<SSL_CTX>;

// TLS 1.2 or later. These fail with InvalidTLS, which never quotes the input.
Result<TlsContext> make_client_context(const ClientTls& tls);
Result<TlsContext> make_server_context(std::string_view certificate, std::string_view key);

// Why OpenSSL last failed on this thread. Clears its record.
std::string take_tls_error();

}  // namespace quorate::net
