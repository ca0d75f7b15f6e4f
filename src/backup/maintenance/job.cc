#include "backup/maintenance/job.h"

#include <cstdio>
#include <filesystem>
#include <mutex>
#include <thread>

#include "api/backup_codec.h"
#include "backup/maintenance/measure.h"
#include "backup/maintenance/mirror.h"
#include "backup/maintenance/prepare_data.h"
#include "backup/maintenance/put_back.h"
#include "backup/maintenance/standby.h"
#include "lib/base/cgroup.h"
#include "lib/base/files.h"
#include "lib/base/format.h"
#include "lib/net/deadline.h"

namespace quorate::maintenance {
namespace {

namespace fs = std::filesystem;

constexpr Duration kProgressPeriod = 2s;
constexpr std::string_view kScratchFolder = "errand";
constexpr size_t kLongestMessage = 2000;

void print(const api::JobReport& report) {
  std::fputs((api::encode(report) + '\n').c_str(), stdout);
  std::fflush(stdout);
}

// Prints the newest progress on a timer, since a stage that begins just after a line may then be silent for long.
class Ticker {
 public:
  explicit Ticker(std::string request) : request_(std::move(request)) {}

  void note(std::string_view stage, int64_t done, int64_t total) {
    const std::lock_guard lock(mutex_);
    message_ = describe_progress(stage, done, total);
    if (!thread_.joinable()) thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
  }

 private:
  void run(const std::stop_token& stop) {
    std::string printed;
    do {
      std::unique_lock lock(mutex_);
      if (message_ == printed) continue;
      printed = message_;
      lock.unlock();
      print({.request = request_, .message = printed});
    } while (net::sleep_for(kProgressPeriod, stop));
  }

  std::string request_;
  std::mutex mutex_;
  std::string message_;
  std::jthread thread_;
};

Status check(const api::Job& job) {
  const auto refuse = [](std::string cause) { return Error{Code::InvalidErrand, "read the job", std::move(cause)}; };
  const bool prepares = job.prepares_data();
  if (job.kind == api::Job::Kind::Measure) return {};
  if (!job.store && !(prepares && job.salvages)) return refuse("it names no store");
  if (job.kind == api::Job::Kind::Announce) return job.handover ? Status() : refuse("it has nothing to announce");
  if (job.kind == api::Job::Kind::PutBack)
    return job.prefix.empty() && !job.selection ? refuse("it names no prefix") : Status();
  if (job.etcd_name.empty() || job.peer_url.empty()) return refuse("it lacks the member's name or peer URL");
  if (!prepares) return {};
  const fs::path directory = fs::path(job.data_directory).lexically_normal();
  const std::string top = directory.empty() ? "." : directory.begin()->string();
  if (top == "." || top == ".." || top == "/" || top == kScratchFolder) {
    return refuse(format("'{}' cannot be a data directory within the volume", job.data_directory));
  }
  return {};
}

Result<api::JobReport> carry_out(const api::Job& job, const JobOptions& options, std::string& unfit_version) {
  QUORATE_TRY(check(job));
  std::error_code error;
  const fs::path volume = fs::canonical(options.volume, error);
  // What a killed run has left may fill the volume.
  if (!error) fs::remove_all(volume / kScratchFolder, error);
  if (!error) fs::create_directory(volume / kScratchFolder, error);
  if (error) return Error{Code::FileError, "make a scratch folder in " + options.volume, error.message()};

  Ticker ticker(job.request);
  const Work work{volume / kScratchFolder, std::bind_front(&Ticker::note, &ticker)};
  if (job.kind == api::Job::Kind::Announce) return announce(job, work);
  if (job.kind == api::Job::Kind::PutBack || job.kind == api::Job::Kind::Measure) {
    // A member may have been given no key.
    auto key = read_file(options.jwt_key_file);
    if (!key.failed_with(Code::NotFound)) QUORATE_TRY(key);
    const etcd::Client live({.target = "unix:" + options.etcd_socket, .jwt_key = key ? *key : ""});
    if (job.kind == api::Job::Kind::Measure) return name_largest_prefixes(live, work);
    api::Job chosen = job;
    QUORATE_TRY(choose_store(chosen, Site().store_patience, work));
    return put_back(chosen, live, work);
  }
  const auto etcd = EtcdProgram::find(options.etcd, work.stop);
  QUORATE_TRY(etcd);
  const Site site{.volume = volume,
                  .present_directory = options.data_directory,
                  .etcd = *etcd,
                  .on_wrong_version = [&](const std::string& version) { unfit_version = version; }};
  if (job.kind == api::Job::Kind::Follow) return follow(job, site, work, print).error();
  return job.kind == api::Job::Kind::Promote ? promote(job, site, work) : prepare_data(job, site, work);
}

}  // namespace

Status run_job(const JobOptions& options) {
  offer_to_the_oom_killer();
  const Time began = wall_clock();
  const auto text = read_file(options.job_file);
  const auto job = text ? api::decode<api::Job>(*text) : text.error();
  std::string unfit_version;
  const auto outcome = job ? carry_out(*job, options, unfit_version) : job.error();

  api::JobReport report = outcome ? *outcome : report_of(outcome.error());
  if (outcome.failed_with(Code::WrongVersion)) report.cluster_version = unfit_version;
  if (job) report.request = job->request;
  report.message = shorten(report.message, kLongestMessage);
  report.took = wall_clock() - began;
  print(report);
  return outcome;
}

}  // namespace quorate::maintenance
