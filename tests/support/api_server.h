#pragma once

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "lib/base/files.h"
#include "lib/base/format.h"
#include "lib/kube/client.h"
#include "lib/net/deadline.h"
#include "lib/pki/pki.h"
#include "support/lab_programs.h"

namespace quorate::test {

// A real kube-apiserver over a real etcd, with no controllers. `kubelab install` provides the programs.
// The token "admin" may do anything, and the tokens "alice" and "bob" only what RBAC gives every user.
class ApiServer {
 public:
  ApiServer() {
    std::filesystem::remove_all(folder_);
    std::filesystem::create_directories(folder_);
    const pki::KeyPair serving = issue({.common_name = "server", .names = {ip_}, .server = true});
    write("ca.crt", ca_.certificate);
    write("server.crt", serving.certificate);
    write("server.key", serving.key);
    write("tokens.csv", "admin,admin,0,system:masters\nalice,alice,1\nbob,bob,2\n");
    const std::string peer_url = format("http://{}:12380", ip_);
    etcd_.emplace(
        std::vector<std::string>{etcd_path(), "--data-dir=" + path("etcd"), "--unsafe-no-fsync",
                                 "--listen-client-urls=" + etcd_url(), "--advertise-client-urls=" + etcd_url(),
                                 "--listen-peer-urls=" + peer_url, "--initial-advertise-peer-urls=" + peer_url,
                                 "--initial-cluster=default=" + peer_url},
        path("etcd.log"));
    start();
  }

  ~ApiServer() {
    stop();
    etcd_.reset();
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  // Returns once it is ready.
  void start() {
    server_.emplace(
        std::vector<std::string>{
            lab_path("programs/bin/kube-apiserver"), "--etcd-servers=" + etcd_url(), "--bind-address=" + ip_,
            "--secure-port=16443", "--advertise-address=" + ip_, "--endpoint-reconciler-type=none",
            "--tls-cert-file=" + path("server.crt"), "--tls-private-key-file=" + path("server.key"),
            "--client-ca-file=" + path("ca.crt"), "--token-auth-file=" + path("tokens.csv"),
            "--authorization-mode=RBAC", "--disable-admission-plugins=ServiceAccount",
            "--service-cluster-ip-range=10.96.0.0/24", "--service-account-issuer=https://kubernetes.default.svc",
            "--service-account-key-file=" + path("server.crt"),
            "--service-account-signing-key-file=" + path("server.key")},
        path("server.log"));
    const auto http = net::HttpClient::create({.url = url(), .tls = {.ca = ca_.certificate}});
    for (const net::Deadline deadline(3min); deadline.check() && server_->runs(); net::sleep_for(100ms, {})) {
      const auto answer = http->send({.target = "/readyz", .headers = {{"Authorization", "Bearer admin"}}}, 5s);
      if (answer && answer->ok()) return;
    }
    throw std::runtime_error("the API server did not start; see " + path("server.log"));
  }

  // As a crash would.
  void stop() { server_.reset(); }

  // Changes the stored objects without the API server's knowing.
  [[nodiscard]] bool etcdctl(std::vector<std::string> words) const {
    words.insert(words.begin(), {etcd_folder() / "etcdctl", "--endpoints=" + etcd_url()});
    return Child(words, path("etcdctl.log")).succeeds();
  }

  [[nodiscard]] std::string url() const { return format("https://{}:16443", ip_); }
  [[nodiscard]] kube::Config config(const std::string& token = "admin") const {
    return {.server = url(), .tls = {.ca = ca_.certificate}, .token = token};
  }
  [[nodiscard]] kube::Client client(const std::string& token = "admin") const {
    return *kube::Client::connect(config(token), {.timeout = 1min});
  }

  // From the CA that the server trusts, which is in the file "ca.crt".
  [[nodiscard]] pki::KeyPair issue(pki::Profile profile) const {
    profile.not_before = wall_clock() - 1h;
    profile.not_after = wall_clock() + 24h;
    return *pki::issue(ca_, profile);
  }

  // Files that last as long as the server.
  [[nodiscard]] std::string path(const std::string& name) const { return folder_ / name; }
  void write(const std::string& name, const std::string& content, unsigned mode = 0600) const {
    const Status written = write_file_durably(path(name), content, mode);
    if (!written) throw std::runtime_error(written.error().message());
  }

 private:
  // Ends with this object, or with the thread that made it.
  class Child {
   public:
    Child(std::vector<std::string> words, const std::string& log) {
      std::vector<char*> arguments(words.size() + 1);
      for (size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
      const Descriptor output(open(log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
      id_ = fork();
      if (id_ < 0) throw std::runtime_error("cannot start " + words.front());
      if (id_ > 0) return;
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      dup2(output.number(), STDOUT_FILENO);
      dup2(output.number(), STDERR_FILENO);
      execv(arguments.front(), arguments.data());
      _exit(127);
    }
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child() {
      if (!runs()) return;
      kill(id_, SIGKILL);
      collect(0);
    }

    bool runs() { return !collect(WNOHANG); }
    bool succeeds() { return collect(0) && status_ == 0; }

   private:
    bool collect(int flags) {
      int status = 0;
      if (!status_ && waitpid(id_, &status, flags) == id_) status_ = status;
      return status_.has_value();
    }

    pid_t id_ = 0;
    std::optional<int> status_;
  };

  [[nodiscard]] std::string etcd_url() const { return format("http://{}:12379", ip_); }

  // A loopback address for each process, so that nothing takes a port while the server is stopped.
  const std::string ip_ = format("127.{}.{}.{}", 64 + (getpid() >> 16), (getpid() >> 8) & 255, getpid() & 255);
  const std::filesystem::path folder_ = std::filesystem::temp_directory_path() / ("quorate-api-server-" + ip_);
  const pki::KeyPair ca_ = *pki::make_ca("test", wall_clock() - 1h, wall_clock() + 24h);
  std::optional<Child> etcd_;
  std::optional<Child> server_;
};

}  // namespace quorate::test
