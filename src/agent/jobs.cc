#include "agent/jobs.h"

#include <cstdio>
#include <filesystem>

#include "api/backup_codec.h"
#include "lib/base/cgroup.h"
#include "lib/base/format.h"

namespace quorate::agent {
namespace {

namespace fs = std::filesystem;
using State = api::JobReport::State;

constexpr const char* kJobFile = "errand.json";
constexpr std::string_view kScratchFolder = "errand";
constexpr int64_t kRoomForEtcd = 512 * api::kMebibyte;

api::JobReport failure(Code code, const std::string& message) {
  return {.state = State::Failed, .code = code, .message = message};
}

}  // namespace

void Jobs::step(Facts& facts, const std::string& etcd) {
  if (process_ && (!facts.job || facts.job->request != request_)) process_.reset();
  if (process_) follow(facts);
  if (process_ && facts.running && facts.volume.free_bytes() < room_to_keep_) {
    process_.reset();
    conclude(facts, failure(Code::DiskFull, format("the volume has only {} left, which etcd needs: raise its size",
                                                   api::approximate_size(facts.volume.free_bytes()))));
  }
  if (const ContainerMemory memory = process_ && facts.running ? container_memory() : ContainerMemory();
      memory.is_nearly_full()) {
    process_.reset();
    conclude(facts, failure(Code::OutOfMemory,
                            format("it was stopped before it took the memory that etcd needs: raise the limit of {}",
                                   api::approximate_size(memory.limit))));
  }
  if (process_) return;
  tidy(facts.volume);
  if (!facts.job || (facts.job->salvages && facts.running)) return;
  tidied_for_.reset();
  if (const Status started = start(facts, etcd); !started) {
    conclude(facts, failure(started.error().code, started.error().message()));
  }
}

Status Jobs::start(Facts& facts, const std::string& etcd) {
  const api::Job& job = *facts.job;
  if (job.prepares_data()) {
    Record record = facts.volume.record();
    record.disposable.insert(job.data_directory);
    QUORATE_TRY(facts.volume.save(std::move(record)));
  }
  QUORATE_TRY(workspace_.write({{kJobFile, api::encode(job)}}));
  const auto& assignment = facts.volume.record().assignment;
  request_ = job.request;
  room_to_keep_ = std::min(kRoomForEtcd, facts.volume.free_bytes() / 2);
  heard_.reset();
  auto process = Process::start(
      {executable_, "errand", format("--errand-file={}/{}", workspace_.path(), kJobFile),
       "--volume=" + facts.volume.path(), "--data-directory=" + (assignment ? assignment->data_directory : "data"),
       "--etcd=" + etcd, "--etcd-socket=" + workspace_.socket(),
       format("--jwt-key-file={}/{}", workspace_.path(), kJwtKey)},
      workspace_.path(), [this](std::string_view line) { hear(line); });
  QUORATE_TRY(process);
  process_ = *std::move(process);
  log_.with("request", request_).info("a job has begun");
  return {};
}

void Jobs::hear(std::string_view line) {
  auto report = api::decode<api::JobReport>(line);
  if (!report || report->request.empty()) {
    std::fwrite(line.data(), 1, line.size(), stderr);
    return;
  }
  const std::lock_guard lock(mutex_);
  heard_ = *std::move(report);
}

void Jobs::follow(Facts& facts) {
  const std::optional<std::string> ending = process_->ending();
  const std::lock_guard lock(mutex_);
  const bool has_outcome = heard_ && heard_->state != State::Running;
  if (!ending) {
    if (heard_ && !has_outcome) facts.job_report = heard_;
    return;
  }
  process_.reset();
  conclude(facts, has_outcome ? *heard_ : failure(Code::ErrandKilled, "its process " + *ending));
}

void Jobs::conclude(Facts& facts, api::JobReport outcome) {
  const api::Job job = *std::exchange(facts.job, std::nullopt);
  outcome.request = job.request;
  log_.with("request", job.request).info("a job has ended: " + outcome.message);
  if (job.prepares_data() && outcome.state == State::Succeeded) {
    Record record = facts.volume.record();
    record.prepared = Prepared{job.data_directory, outcome};
    const Status saved = facts.volume.save(std::move(record));
    facts.job_report.reset();
    if (saved) return;
    outcome = failure(saved.error().code, saved.error().message());
    outcome.request = job.request;
  }
  facts.job_report = std::move(outcome);
}

// A volume whose record was lost may hold data of which the agent knows nothing, so only what is listed is removed.
void Jobs::tidy(Volume& volume) {
  const Record& record = volume.record();
  if (record.data == api::DataState::Foreign) return;
  const std::string prepared = record.prepared ? record.prepared->directory : "";
  const std::string state = prepared + '/' + record.set_aside_directory;
  if (std::exchange(tidied_for_, state) == state) return;

  const auto removes = [&](std::string_view name) {
    std::error_code error;
    // On a node the first data directory is the volume itself, of which only this folder is etcd's.
    fs::remove_all(fs::path(volume.path()) / (name == "." ? "member" : name), error);
    if (error) log_.warn(format("cannot remove {}: {}", name, error.message()));
    return !error;
  };
  removes(kScratchFolder);
  Record next = record;
  std::erase_if(next.disposable, [&](const std::string& name) {
    const bool is_live = record.assignment && record.assignment->data_directory == name;
    return !is_live && name != prepared && name != record.set_aside_directory && removes(name);
  });
  volume.note(std::move(next));
}

}  // namespace quorate::agent
