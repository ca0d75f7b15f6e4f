#include "upkeep/errand.h"

#include <cstdio>
#include <filesystem>
#include <mutex>
#include <thread>

#include "api/backup_codec.h"
#include "base/files.h"
#include "base/format.h"
#include "base/memory.h"
#include "net/deadline.h"
#include "upkeep/put_back.h"
#include "upkeep/seed.h"

namespace quorate::upkeep {
namespace {

namespace fs = std::filesystem;

constexpr Duration kProgressPeriod = 2s;
constexpr std::string_view kScratchFolder = "errand";
constexpr size_t kLongestMessage = 2000;

void print(const api::ErrandReport& report) {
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

Status check(const api::Errand& errand) {
  const auto refuse = [](std::string cause) { return Error{"InvalidErrand", "read the errand", std::move(cause)}; };
  const bool seeds = errand.kind == api::Errand::Kind::Seed;
  if (!errand.store && !(seeds && errand.salvages)) return refuse("it names no store");
  if (!seeds) return errand.prefix.empty() ? refuse("it names no prefix") : Status();
  if (errand.etcd_name.empty() || errand.peer_url.empty()) return refuse("it lacks the member's name or peer URL");
  const fs::path directory = fs::path(errand.data_directory).lexically_normal();
  const std::string top = directory.empty() ? "." : directory.begin()->string();
  if (top == "." || top == ".." || top == "/" || top == kScratchFolder) {
    return refuse(format("'{}' cannot be a data directory within the volume", errand.data_directory));
  }
  return {};
}

Result<api::ErrandReport> carry_out(const api::Errand& errand, const ErrandOptions& options,
                                    std::string& unfit_version) {
  QUORATE_TRY(check(errand));
  std::error_code error;
  const fs::path volume = fs::canonical(options.volume, error);
  // What a killed run has left may fill the volume.
  if (!error) fs::remove_all(volume / kScratchFolder, error);
  if (!error) fs::create_directory(volume / kScratchFolder, error);
  if (error) return Error{"FileError", "make a scratch folder in " + options.volume, error.message()};

  Ticker ticker(errand.request);
  const Work work{volume / kScratchFolder, std::bind_front(&Ticker::note, &ticker)};
  if (errand.kind == api::Errand::Kind::PutBack) {
    // A member may have been given no key.
    auto key = read_file(options.jwt_key_file);
    if (!key.failed_with("NotFound")) QUORATE_TRY(key);
    const etcd::Client live({.target = "unix:" + options.etcd_socket, .jwt_key = key ? *key : ""});
    return put_back(errand, live, work);
  }
  const auto etcd = EtcdProgram::find(options.etcd, work.stop);
  QUORATE_TRY(etcd);
  return seed(errand,
              {.volume = volume,
               .present_directory = options.data_directory,
               .etcd = *etcd,
               .on_wrong_version = [&](const std::string& version) { unfit_version = version; }},
              work);
}

}  // namespace

Status run_errand(const ErrandOptions& options) {
  offer_to_the_oom_killer();
  const Time began = wall_clock();
  const auto text = read_file(options.errand_file);
  const auto errand = text ? api::decode<api::Errand>(*text) : text.error();
  std::string unfit_version;
  const auto outcome = errand ? carry_out(*errand, options, unfit_version) : errand.error();

  api::ErrandReport report = outcome ? *outcome : report_of(outcome.error());
  if (outcome.failed_with("WrongVersion")) report.cluster_version = unfit_version;
  if (errand) report.request = errand->request;
  report.message = shorten(report.message, kLongestMessage);
  report.took = wall_clock() - began;
  print(report);
  return outcome;
}

}  // namespace quorate::upkeep
