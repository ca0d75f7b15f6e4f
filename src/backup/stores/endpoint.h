#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "backup/stores/config.h"
#include "lib/net/http_client.h"

namespace quorate::stores {

enum class Route {
  Store,     // trusts `trustedCaCert` alone, if there is one
  Identity,  // also trusts the system's roots, and is always verified: a private store may have a public issuer
  Metadata,  // as Identity, but on this machine or its link, and so never through a proxy
};

// One server, reached with the configured TLS and proxy.
struct Endpoint {
  net::HttpClient client;  // knows nothing of `path`
  std::string host;        // as the Host header has it
  std::string path;        // empty, or with a slash first and none last

  // Fails with InvalidStore. Makes no connection.
  static Result<Endpoint> create(const std::string& url, const Config& config, Route route = Route::Store);
};

// With its body, which must be small and come soon.
Result<net::Response> read_whole(Result<net::Download> download);

using Query = std::map<std::string, std::string>;

// As "a=b&c=d", escaped and sorted.
std::string encode(const Query& query);
// Escapes all but the slashes.
std::string escape_path(std::string_view path);
// Splits after the host and port.
std::pair<std::string, std::string> split_origin(std::string_view url);
// Adds `scheme`, such as "https", to a URL that has none, and takes off its last slashes.
std::string complete_url(std::string url, std::string_view scheme);
// Empty if it is absent.
std::string header(const net::Headers& headers, std::string_view name);
// What a server wrote, fit to be quoted: one short line, with none of `secrets`.
std::string quotable(std::string text, const std::vector<std::string>& secrets);

}  // namespace quorate::stores
