#include "backup/maintenance/work.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "lib/base/format.h"

namespace quorate::maintenance {

Status Work::go_on() const {
  if (stop.stop_requested()) return Error{Code::Cancelled, "", "interrupted"};
  return {};
}

Result<ScratchFolder> ScratchFolder::create(const std::string& parent) {
  std::error_code error;
  std::string path = std::filesystem::absolute(parent, error) / "quorate-XXXXXX";
  if (!error && mkdtemp(path.data()) == nullptr) error.assign(errno, std::generic_category());
  if (error) return Error{Code::FileError, "make a scratch folder in " + parent, error.message()};
  return ScratchFolder(std::move(path));
}

ScratchFolder::~ScratchFolder() {
  if (!path_.empty()) discard(path_);
}

void discard(const std::string& path) {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

std::string describe_progress(std::string_view stage, int64_t done, int64_t total) {
  if (total <= 0) return std::string(stage);
  return format("{}: {}%", stage, std::clamp<int64_t>(100 * done / total, 0, 100));
}

std::string count_of(int64_t count, std::string_view noun) {
  return format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string describe_size(int64_t bytes) { return api::approximate_size(bytes) + (bytes < 1024 ? "B" : ""); }

std::string describe_point(const restore::Outcome& outcome) {
  if (!outcome.time) return format("revision {}", outcome.revision);
  return format("revision {} (as of {})", outcome.revision, format_time(*outcome.time));
}

std::string with_warnings(std::string message, const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) message += ". Warning: " + warning;
  return message;
}

api::JobReport report_of(const restore::Outcome& outcome, std::string message) {
  api::JobReport report;
  report.state = api::JobReport::State::Succeeded;
  report.message = with_warnings(std::move(message), outcome.warnings);
  report.revision = outcome.revision;
  if (outcome.time) report.time = *outcome.time;
  report.served_revision = outcome.served_revision;
  report.from_backup = true;
  return report;
}

api::JobReport report_of(const Error& error) {
  api::JobReport report;
  report.state = api::JobReport::State::Failed;
  report.code = error.code;
  report.message = error.message();
  return report;
}

}  // namespace quorate::maintenance
