#include "backup/stores/endpoint.h"

#include <algorithm>
#include <array>

#include "lib/base/files.h"
#include "lib/base/format.h"
#include "lib/base/trimmed.h"
#include "lib/net/deadline.h"
#include "lib/net/proxy.h"
#include "lib/net/url.h"

namespace quorate::stores {
namespace {

constexpr size_t kMaxAnswerBytes = 16 << 20;
constexpr Duration kLongestAnswer = 10min;  // S3 sends spaces while it joins the parts of a large object

std::string choose_proxy(const net::Url& url, const Config& config) {
  const std::string exempt = config.text({"NO_PROXY", "no_proxy"}, "localhost,127.0.0.0/8,::1");
  if (net::is_exempt_from_proxy(url.host, url.port, exempt)) return "";
  return url.tls ? config.text({"HTTPS_PROXY", "https_proxy"}) : config.text({"HTTP_PROXY", "http_proxy"});
}

Result<net::ClientTls> choose_tls(const Config& config, Route route) {
  const auto insecure = config.flag({"insecureSkipVerify", "insecure"});
  QUORATE_TRY(insecure);
  net::ClientTls tls{.ca = config.text({"trustedCaCert", "caCert"}),
                     .insecure = *insecure && route == Route::Store,
                     .also_system_roots = route != Route::Store};
  const std::string bundle = config.text({"AWS_CA_BUNDLE", "OS_CACERT"});
  if (!tls.ca.empty() || bundle.empty()) return tls;
  auto content = read_file(bundle);
  if (!content) return invalid_store(content.error().message());
  tls.ca = trimmed(*content);
  tls.also_system_roots = true;  // the variable may be meant for another cloud
  return tls;
}

}  // namespace

Result<Endpoint> Endpoint::create(const std::string& url, const Config& config, Route route) {
  auto parsed = net::parse_url(url);
  if (!parsed) return invalid_store("an endpoint is not a usable URL: " + parsed.error().cause);
  auto tls = choose_tls(config, route);
  QUORATE_TRY(tls);
  auto client = net::HttpClient::create({.url = split_origin(url).first,
                                         .tls = std::move(*tls),
                                         .max_body = 1 << 20,
                                         .max_idle_time = 15s,  // S3 closes at about 20 s
                                         .proxy = route == Route::Metadata ? "" : choose_proxy(*parsed, config)});
  if (client.failed_with(Code::InvalidTLS)) return invalid_store("trustedCaCert: " + client.error().cause);
  if (!client) return invalid_store(client.error().message());
  std::string host = net::host_and_port(parsed->host, parsed->port);
  if (parsed->port == (parsed->tls ? 443 : 80)) host.erase(host.rfind(':'));
  return Endpoint{std::move(*client), std::move(host), std::move(parsed->path)};
}

Result<net::Response> read_whole(Result<net::Download> download) {
  QUORATE_TRY(download);
  net::Response response = std::move(download->response);
  const net::Deadline deadline(kLongestAnswer);
  std::array<char, 16 << 10> buffer{};
  while (download->body) {
    QUORATE_TRY(deadline.check());
    const auto count = download->body->read(buffer);
    QUORATE_TRY(count);
    if (*count == 0) break;
    response.body.append(buffer.data(), *count);
    if (response.body.size() > kMaxAnswerBytes) return Error{Code::TooLarge, "", "the answer is too large"};
  }
  return response;
}

std::string encode(const Query& query) {
  std::string text;
  for (const auto& [name, value] : query) {
    text += format("{}{}={}", text.empty() ? "" : "&", net::escape(name), net::escape(value));
  }
  return text;
}

std::string escape_path(std::string_view path) {
  std::string escaped;
  for (const char& letter : path) escaped += letter == '/' ? "/" : net::escape({&letter, 1});
  return escaped;
}

std::pair<std::string, std::string> split_origin(std::string_view url) {
  const size_t scheme = url.find("://");
  const size_t end = std::min(url.find_first_of("/?", scheme == std::string_view::npos ? 0 : scheme + 3), url.size());
  return {std::string(url.substr(0, end)), std::string(url.substr(end))};
}

std::string complete_url(std::string url, std::string_view scheme) {
  while (url.ends_with('/')) url.pop_back();
  if (url.find("://") == std::string::npos) url.insert(0, format("{}://", scheme));
  return url;
}

std::string header(const net::Headers& headers, std::string_view name) {
  const auto field = headers.find(name);
  return field == headers.end() ? "" : field->second;
}

std::string quotable(std::string text, const std::vector<std::string>& secrets) {
  constexpr std::string_view kMask = "[hidden]";
  for (const std::string& secret : secrets) {
    if (secret.empty()) continue;
    for (const std::string& form : {secret, net::escape(secret)}) {
      for (size_t at = text.find(form); at != std::string::npos; at = text.find(form, at + kMask.size())) {
        text.replace(at, form.size(), kMask);
      }
    }
  }
  return shorten(std::string_view(text).substr(0, text.find_first_of("\r\n")), 300);
}

}  // namespace quorate::stores
