#include "gcs_mock.h"

#include <openssl/rsa.h>

#include <algorithm>

#include "backup/stores/crypto.h"
#include "lib/base/base64.h"
#include "lib/base/format.h"
#include "lib/base/json.h"
#include "lib/net/url.h"
#include "lib/pki/openssl.h"
#include "servers.h"

namespace quorate::stores::test {
namespace {

constexpr size_t kQuantum = 256 << 10;
constexpr const char* kToken = "gcs-access-token";
constexpr const char* kEmail = "backup@example.test";

net::Response failure(int status, std::string_view message) {
  return {.status = status, .body = format(R"({{"error":{{"code":{},"message":"{}"}}}})", status, message)};
}

std::string make_rsa_key() { return pki::key_pem(pki::Key(EVP_RSA_gen(2048))); }

std::string from_base64url(std::string text) {
  if (text.find_first_of("+/=") != std::string::npos) return "";
  std::ranges::replace(text, '-', '+');
  std::ranges::replace(text, '_', '/');
  return *base64_decode(text);
}

bool is_signed_by(const std::string& key, const std::string& text, const std::string& signature) {
  const pki::Handle<EVP_MD_CTX, EVP_MD_CTX_free> context(EVP_MD_CTX_new());
  const auto raw = [](const std::string& bytes) { return reinterpret_cast<const unsigned char*>(bytes.data()); };
  return EVP_DigestVerifyInit(context.get(), nullptr, EVP_sha256(), nullptr, pki::read_key(key)->get()) == 1 &&
         EVP_DigestVerify(context.get(), raw(signature), signature.size(), raw(text), text.size()) == 1;
}

}  // namespace

Query decode(std::string_view text) {
  Query query;
  while (!text.empty()) {
    std::string pair(text.substr(0, text.find('&')));
    text.remove_prefix(std::min(pair.size() + 1, text.size()));
    std::ranges::replace(pair, '+', ' ');
    query[*net::unescape(pair.substr(0, pair.find('=')))] = *net::unescape(pair.substr(pair.find('=') + 1));
  }
  return query;
}

GcsMock::GcsMock()
    : key_(make_rsa_key()),
      server_(*net::HttpServer::start({.address = "127.0.0.1", .max_body = 16 << 20, .io_timeout = 1min},
                                      [this](const net::Request& request) { return handle(request); })) {}

std::string GcsMock::url() const { return format("http://127.0.0.1:{}", server_->port()); }

std::string GcsMock::account_with_another_key() const { return account_with(make_rsa_key()); }

std::string GcsMock::account_with(const std::string& key) const {
  return json::dump(json::from_strings(
      {{"type", "service_account"}, {"client_email", kEmail}, {"private_key", key}, {"token_uri", url() + "/token"}}));
}

net::Response GcsMock::handle(const net::Request& request) {
  const std::lock_guard lock(mutex_);
  const std::string path(request.path());
  Query query = decode(request.target.substr(std::min(path.size() + 1, request.target.size())));
  if (path == "/token" && request.method == "POST") return issue_token(decode(request.body));
  if (header(request.headers, "authorization") != format("Bearer {}", kToken))
    return failure(401, "Invalid Credentials");

  const std::string objects = format("/storage/v1/b/{}/o", kBucket);
  if (path == "/upload" + objects) return on_upload(request, std::move(query));
  if (path == objects && request.method == "GET") return list(std::move(query));
  if (!path.starts_with(objects + "/")) return failure(404, "The specified bucket does not exist.");
  const std::string name = path.substr(objects.size() + 1);
  if (name.find('/') != std::string::npos) return failure(404, "Not Found");  // a name's slashes must be escaped
  return on_object(request, *net::unescape(name), std::move(query));
}

net::Response GcsMock::issue_token(Query form) const {
  const std::string& jwt = form["assertion"];
  const size_t first = jwt.find('.');
  const size_t last = jwt.rfind('.');
  const json::value head = *json::parse(from_base64url(jwt.substr(0, first)));
  const json::value claims = *json::parse(from_base64url(jwt.substr(first + 1, last - first - 1)));
  const Time issued{std::chrono::seconds(json::integer(claims, "/iat"))};
  const Time expiry{std::chrono::seconds(json::integer(claims, "/exp"))};
  const bool is_valid = form["grant_type"] == "urn:ietf:params:oauth:grant-type:jwt-bearer" &&
                        json::text(head, "/alg") == "RS256" && json::text(claims, "/iss") == kEmail &&
                        json::text(claims, "/aud") == url() + "/token" &&
                        json::text(claims, "/scope").ends_with("/auth/devstorage.read_write") &&
                        issued <= wall_clock() && wall_clock() < expiry && expiry - issued <= 1h &&
                        is_signed_by(key_, jwt.substr(0, last), from_base64url(jwt.substr(last + 1)));
  if (!is_valid) return {.status = 400, .body = R"({"error":"invalid_grant","error_description":"Invalid JWT."})"};
  return {.body = format(R"({{"access_token":"{}","expires_in":3599,"token_type":"Bearer"}})", kToken)};
}

net::Response GcsMock::list(Query query) const {
  const std::string& prefix = query["prefix"];
  const std::string& token = query["pageToken"];
  json::object page{{"kind", "storage#objects"}};
  if (token.starts_with("pause:")) {
    page["nextPageToken"] = "from:" + token.substr(6);
    return {.body = json::dump(page)};
  }
  json::array items;
  for (auto next = objects_.lower_bound(token.empty() ? prefix : token.substr(5));
       next != objects_.end() && next->first.starts_with(prefix); ++next) {
    if (items.size() == std::stoul(query["maxResults"])) {
      page["nextPageToken"] = "pause:" + next->first;
      break;
    }
    items.emplace_back(json::from_strings({{"name", next->first},
                                           {"size", std::to_string(next->second.bytes.size())},
                                           {"updated", format_exact_time(next->second.updated)}}));
  }
  if (!items.empty()) page["items"] = items;
  return {.body = json::dump(page)};
}

net::Response GcsMock::on_object(const net::Request& request, const std::string& name, Query query) {
  if (!objects_.contains(name)) return failure(404, "No such object");
  if (request.method == "DELETE") {
    objects_.erase(name);
    return {.status = 204};
  }
  const Object& object = objects_.at(name);
  if (query["alt"] != "media") return failure(400, "This mock serves no metadata");
  if (query.contains("ifGenerationMatch") && query["ifGenerationMatch"] != object.generation) {
    return failure(412, "At least one of the pre-conditions you specified did not hold.");
  }
  net::Response response{.headers = {{"x-goog-generation", object.generation}}, .body = object.bytes};
  if (const std::string range = header(request.headers, "range"); !range.empty()) {
    const size_t start = std::stoul(range.substr(6));
    if (start >= object.bytes.size()) return failure(416, "The requested range cannot be satisfied.");
    response.status = 206;
    response.headers["content-range"] = format("bytes {}-{}/{}", start, object.bytes.size() - 1, object.bytes.size());
    response.body.erase(0, start);
  }
  return response;
}

net::Response GcsMock::on_upload(const net::Request& request, Query query) {
  if (!request.headers.contains("content-length")) return failure(411, "Length Required");
  if (request.method == "POST" && query["uploadType"] == "media") return store(request, query["name"], request.body);
  if (request.method == "POST" && query["uploadType"] == "resumable") {
    const std::string id = std::to_string(++counter_);
    sessions_[id] = {.name = query["name"]};
    return {.headers = {{"location", format("{}{}?uploadType=resumable&upload_id={}", url(), request.path(), id)}}};
  }
  if (!sessions_.contains(query["upload_id"])) return failure(404, "No such upload");
  if (request.method == "PUT") return on_chunk(request, sessions_.at(query["upload_id"]));
  sessions_.erase(query["upload_id"]);
  return {.status = 499};
}

net::Response GcsMock::on_chunk(const net::Request& request, Session& session) {
  if (session.is_complete) return {.body = "{}"};
  const std::string range = header(request.headers, "content-range");
  const std::string total = range.substr(range.find('/') + 1);
  if (!range.starts_with("bytes */")) {
    const size_t start = std::stoul(range.substr(6));
    const size_t end = std::stoul(range.substr(range.find('-') + 1)) + 1;
    if (end - start != request.body.size() || start > session.bytes.size()) return failure(400, "Invalid range");
    if (total == "*" && request.body.size() % kQuantum != 0) return failure(400, "Chunks are multiples of 256 KiB");
    const bool keeps_all = ++session.chunks % 2 == 0 || request.body.size() <= kQuantum;
    const size_t kept = keeps_all ? end : start + kQuantum;
    if (kept > session.bytes.size())
      session.bytes.append(request.body, session.bytes.size() - start, kept - session.bytes.size());
  }
  if (total == std::to_string(session.bytes.size())) {
    session.is_complete = true;
    return store(request, session.name, std::move(session.bytes));
  }
  return {.status = 308, .headers = {{"range", format("bytes=0-{}", session.bytes.size() - 1)}}};
}

net::Response GcsMock::store(const net::Request& request, const std::string& name, std::string bytes) {
  const std::string hash = header(request.headers, "x-goog-hash");
  if (hash != "md5=" + base64_encode(md5(bytes))) return failure(400, "The MD5 hash does not match");
  objects_[name] = {std::move(bytes), std::to_string(++counter_), wall_clock()};
  return {.body = "{}"};
}

}  // namespace quorate::stores::test
