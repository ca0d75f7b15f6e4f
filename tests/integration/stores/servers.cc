#include "servers.h"

#include <functional>

#include "backup/stores/aws_signature.h"
#include "backup/stores/crypto.h"
#include "gcs_mock.h"
#include "lib/base/base64.h"
#include "lib/base/format.h"
#include "lib/net/deadline.h"
#include "lib/pki/digest.h"
#include "support/lab_programs.h"

namespace quorate::stores::test {
namespace {

constexpr const char* kAzureAccount = "tester";
constexpr const char* kAzureKey = "azure-secret";

// Where tools/build/install-stores has put it.
std::string installed(const std::string& path) {
  const char* folder = std::getenv("QUORATE_STORE_SERVERS");
  return format("{}/{}", folder != nullptr ? folder : "/var/cache/quorate-stores", path);
}

net::Response send(const std::string& url, const net::Request& request, const std::string& ca = "") {
  const auto response = net::HttpClient::create({.url = url, .tls = {.ca = ca}})->send(request, 1min);
  return response ? *response : net::Response{.status = 0, .body = response.error().message()};
}

class Server {
 public:
  [[nodiscard]] const Scratch& folder() const { return folder_; }
  [[nodiscard]] std::string port() const { return std::to_string(port_); }
  [[nodiscard]] std::string host() const { return "127.0.0.1:" + port(); }

  // Runs `command`, and calls `prepare` until it succeeds.
  void start(std::vector<std::string> command, const std::function<net::Response()>& prepare) {
    if (process_) throw std::runtime_error("a server did not start for an earlier test");
    command.insert(command.begin(), "/usr/bin/env");
    process_ = *Process::start(std::move(command), folder_.path(), [this](std::string_view line) { output_ += line; });
    const net::Deadline deadline(2min);
    for (net::Response response = prepare(); !response.ok(); response = prepare()) {
      if (process_->ending() || !deadline.check()) {
        process_->kill();
        throw std::runtime_error(format("a server did not start; `make test-packages` installs it.\n{}\n{}",
                                        shorten(output_, 4000), response.body));
      }
      net::sleep_for(100ms, {});
    }
  }

 private:
  Scratch folder_;
  uint16_t port_ = DeadPort().port();
  std::string output_;
  std::unique_ptr<Process> process_;
};

Target start_minio(Server& server, bool tls) {
  const Credential root{"minio-user", "minio-secret"};
  const std::string url = format("http{}://{}", tls ? "s" : "", server.host());
  const pki::KeyPair ca = tls ? make_ca() : pki::KeyPair();
  if (tls) {
    const pki::KeyPair leaf = make_server_certificate(ca);
    server.folder().write("public.crt", leaf.certificate);
    server.folder().write("private.key", leaf.key);
  }
  server.start({"MINIO_ROOT_USER=" + root.id, "MINIO_ROOT_PASSWORD=" + root.secret, "MINIO_UPDATE=off",
                "MINIO_BROWSER=off", "MINIO_CI_CD=1", "MINIO_DOMAIN=localhost", "HOME=" + server.folder().path(),
                quorate::test::lab_path("programs/bin/minio"), "server", "--quiet", "--certs-dir",
                server.folder().path(), "--address", server.host(), "data"},
               [&] {
                 const Call call{.method = "PUT", .path = format("/{}", kBucket)};
                 return send(
                     url, {call.method, call.path, sign_for_s3(call, server.host(), "us-east-1", root, wall_clock())},
                     ca.certificate);
               });
  return {"s3://",
          {{"endpoint", url},
           {"accessKeyID", root.id},
           {"secretAccessKey", root.secret},
           {"trustedCaCert", ca.certificate}},
          {{"secretAccessKey", "wrong-secret"}}};
}

Target start_azurite(Server& server) {
  const std::string url = format("http://{}/{}", server.host(), kAzureAccount);
  server.start(
      {format("AZURITE_ACCOUNTS={}:{}", kAzureAccount, base64_encode(kAzureKey)),
       installed("azurite/node_modules/.bin/azurite-blob"), "--disableTelemetry", "--silent", "--inMemoryPersistence",
       "--blobKeepAliveTimeout", "120", "--blobHost", "127.0.0.1", "--blobPort", server.port()},
      [&] { return send(url, {"PUT", format("/{}?restype=container&{}", kBucket, azurite_access_signature())}); });
  return {"azblob://",
          {{"endpoint", url}, {"storageAccount", kAzureAccount}, {"storageKey", base64_encode(kAzureKey)}},
          {{"storageKey", base64_encode("wrong-secret")}}};
}

net::Response log_in_at(const std::string& url) {
  return send(url,
              {.target = "/auth/v1.0", .headers = {{"x-auth-user", "test:tester"}, {"x-auth-key", "swift-secret"}}});
}

net::Response call_after(const net::Response& login, net::Request request) {
  if (!login.ok()) return login;
  request.headers["x-auth-token"] = header(login.headers, "x-auth-token");
  return send(header(login.headers, "x-storage-url"), request);
}

Target start_swift(Server& server) {
  const std::string url = "http://" + server.host();
  server.start({"/usr/bin/python3", std::filesystem::absolute("tests/integration/stores/swift_server.py"),
                server.folder().path(), server.port()},
               [&] { return call_after(log_in_at(url), {"PUT", format("/{}", kBucket)}); });
  return {"swift://",
          {{"authURL", url + "/auth/v1.0"},
           {"username", "test:tester"},
           {"password", "swift-secret"},
           {"maxManifestSegments", "2"}},
          {{"password", "wrong-secret"}}};
}

// It checks no credentials.
Target start_fake_gcs(Server& server) {
  const std::string url = "http://" + server.host();
  server.start({installed("fake-gcs-server/fake-gcs-server"), "-scheme", "http", "-host", "127.0.0.1", "-port",
                server.port(), "-external-url", url, "-backend", "memory", "-log-level", "error"},
               [&] { return send(url, {"POST", "/storage/v1/b", {}, format(R"({{"name":"{}"}})", kBucket)}); });
  return {"gs://", {{"STORAGE_EMULATOR_HOST", server.host()}}};
}

Target start_directory(Server& server) {
  std::filesystem::create_directory(server.folder().path() + "/" + kBucket);
  return {format("file://{}/", server.folder().path())};
}

template <auto kStart>
const Target& started() {
  static Server server;
  static const Target kTarget = kStart(server);
  return kTarget;
}

Target start_plain_minio(Server& server) { return start_minio(server, false); }
Target start_secure_minio(Server& server) { return start_minio(server, true); }

const Target& gcs_mock() {
  static const GcsMock kMock;
  static const Target kTarget{
      "gs://",
      {{"storageAPIEndpoint", kMock.url() + "/storage/v1/"}, {"serviceaccount.json", kMock.account()}},
      {{"serviceaccount.json", kMock.account_with_another_key()}}};
  return kTarget;
}

}  // namespace

std::string Target::fresh_url() const {
  std::string url = format("{}{}/{}", root, kBucket, pki::random_hex(6));
  if (url.starts_with("file://")) std::filesystem::create_directory(url.substr(7));
  return url;
}

const Target& target_named(const std::string& name) {
  if (name == "Minio") return started<start_plain_minio>();
  if (name == "Azurite") return started<start_azurite>();
  if (name == "Swift") return started<start_swift>();
  if (name == "FakeGcsServer") return started<start_fake_gcs>();
  if (name == "GcsMock") return gcs_mock();
  return started<start_directory>();
}

const Target& minio_with_tls() { return started<start_secure_minio>(); }

std::string azurite_access_signature() {
  const std::string expiry = format_time(wall_clock() + 1h);
  const std::string signature =
      hmac(kAzureKey, format("{}\nrwdlac\nb\nsco\n\n{}\n\n\n2019-12-12\n", kAzureAccount, expiry));
  return encode({{"sv", "2019-12-12"},
                 {"ss", "b"},
                 {"srt", "sco"},
                 {"sp", "rwdlac"},
                 {"se", expiry},
                 {"sig", base64_encode(signature)}});
}

net::Response log_in_to_swift() { return log_in_at(split_origin(target_named("Swift").settings.at("authURL")).first); }

net::Response call_swift(const std::string& method, const std::string& path, net::Headers headers,
                         const std::string& body) {
  return call_after(log_in_to_swift(), {method, path, std::move(headers), body});
}

pki::KeyPair make_ca() { return *pki::make_ca("store-ca", wall_clock() - 1h, wall_clock() + 24h); }

pki::KeyPair make_server_certificate(const pki::KeyPair& ca) {
  return *pki::issue(ca, {.common_name = "store",
                          .names = {"127.0.0.1", format("{}.localhost", kBucket)},
                          .server = true,
                          .not_before = wall_clock() - 1h,
                          .not_after = wall_clock() + 24h});
}

}  // namespace quorate::stores::test
