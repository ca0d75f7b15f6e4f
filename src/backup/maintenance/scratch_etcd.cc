#include "backup/maintenance/scratch_etcd.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "lib/base/format.h"
#include "lib/etcd/last_error.h"
#include "lib/net/deadline.h"
#include "lib/pki/pki.h"

namespace quorate::maintenance {
namespace {

// 3.4 takes a socket's name only in the form host:port. Both are made in etcd's working directory.
constexpr const char* kClientSocket = "client:0";
constexpr const char* kPeerSocket = "peer:0";
constexpr const char* kJwtKey = "jwt.pem";

int64_t database_size(const std::string& data_directory) {
  std::error_code absent;
  const auto size = std::filesystem::file_size(data_directory + "/member/snap/db", absent);
  return absent ? 0 : static_cast<int64_t>(size);
}

std::vector<std::string> command_for(const ScratchEtcd::Options& options) {
  std::vector<std::string> command{
      options.program.path,
      "--data-dir=" + options.data_directory,
      format("--listen-client-urls=unix://{}", kClientSocket),
      format("--advertise-client-urls=unix://{}", kClientSocket),
      format("--listen-peer-urls=unix://{}", kPeerSocket),
      "--enable-grpc-gateway=false",
      "--heartbeat-interval=20",
      "--election-timeout=200",
      format("--quota-backend-bytes={}", 2 * database_size(options.data_directory) + 2 * api::kGibibyte),
      format("--auth-token=jwt,priv-key={},sign-method=ES256", kJwtKey),
      "--log-level=warn"};
  if (const auto& member = options.founds_as) {
    command.insert(command.end(), {"--name=" + member->name, "--initial-advertise-peer-urls=" + member->peer_url,
                                   format("--initial-cluster={}={}", member->name, member->peer_url),
                                   "--initial-cluster-token=" + member->cluster_token, "--snapshot-count=1"});
  } else {
    // Should the log be missing, this makes etcd fail rather than begin anew, empty.
    command.insert(command.end(), {"--name=scratch", "--initial-cluster-state=existing"});
  }
  if (options.program.series < etcd::Series{3, 5}) command.emplace_back("--logger=zap");
  if (options.forces_new_cluster) command.emplace_back("--force-new-cluster");
  return command;
}

}  // namespace

Result<std::unique_ptr<ScratchEtcd>> ScratchEtcd::start(const Options& options, const Work& work) {
  auto folder = ScratchFolder::create(work.scratch);
  QUORATE_TRY(folder);
  auto scratch = std::make_unique<ScratchEtcd>(*std::move(folder));
  QUORATE_TRY(scratch->launch(options));
  // etcd reads all of its database before it serves.
  QUORATE_TRY(scratch->await(2min + 2min * database_size(options.data_directory) / api::kGibibyte, work));
  return scratch;
}

Status ScratchEtcd::launch(const Options& options) {
  const auto key = pki::make_key();
  QUORATE_TRY(key);
  QUORATE_TRY(write_file_durably(folder_ / kJwtKey, *key));
  // The folder's own path may be longer than a socket's can be.
  folder_handle_ = Descriptor(open(folder_.path().c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!folder_handle_) return Error{Code::FileError, "open " + folder_.path(), std::generic_category().message(errno)};
  client_ = std::make_unique<etcd::Client>(etcd::Endpoint{
      .target = format("unix:/proc/self/fd/{}/{}", folder_handle_.number(), kClientSocket), .jwt_key = *key});

  auto process = OfflineProcess::start(command_for(options), folder_.path(), std::bind_front(&ScratchEtcd::hear, this));
  QUORATE_TRY(process);
  process_ = *std::move(process);
  return {};
}

Status ScratchEtcd::await(Duration patience, const Work& work) {
  const net::Deadline deadline(patience);
  while (true) {
    auto status = client_->status(500ms);
    if (status) {
      first_status_ = *std::move(status);
      return {};
    }
    QUORATE_TRY(work.go_on());
    if (process_->ending()) return explain(status.error());
    if (!deadline.check()) {
      return Error{Code::EtcdFailed, "",
                   format("etcd did not serve within {} ({})", format_duration(patience), status.error().cause)};
    }
    net::sleep_for(10ms, work.stop);
  }
}

Error ScratchEtcd::explain(const Error& error) {
  const auto ending = process_->ending();
  if (!ending) return error;
  const std::string& words = last_error_.empty() ? last_line_ : last_error_;
  return {Code::EtcdFailed, "", format("etcd {}{}{}", *ending, words.empty() ? "" : ": ", words)};
}

void ScratchEtcd::hear(std::string_view line) {
  line = line.substr(0, line.find('\n'));
  if (last_error_.empty()) last_error_ = etcd::last_error_in(line);
  // Warnings are routine, and no reason for an end.
  if (!line.starts_with('{')) last_line_ = shorten(line, 300);
}

}  // namespace quorate::maintenance
