#include "agent/capture_files.h"

#include <filesystem>

#include "api/backup_codec.h"
#include "lib/base/files.h"

namespace quorate::agent {
namespace {

namespace fs = std::filesystem;

constexpr const char* kOrderFile = "capture-order.json";
constexpr const char* kReportFile = "capture-report.json";
constexpr Duration kSilence = 15s;

std::optional<api::CaptureReport> read_report(const std::string& file) {
  std::error_code error;
  const auto written = fs::last_write_time(file, error);
  if (error || fs::file_time_type::clock::now() - written > kSilence) return std::nullopt;
  const auto text = read_file(file);
  auto report = text ? api::decode<api::CaptureReport>(*text) : text.error();
  return report ? std::optional(*std::move(report)) : std::nullopt;
}

}  // namespace

void CaptureFiles::step(Facts& facts) {
  const std::optional<api::CaptureOrder>& order = facts.volume.record().capture;
  if (order && order != passed_on_) {
    const Status written = workspace_.write({{kOrderFile, api::encode(*order)}});
    if (!written) return log_.warn(written.error().message());
  } else if (!order && passed_on_) {
    std::error_code ignored;
    fs::remove(fs::path(workspace_.path()) / kOrderFile, ignored);
  }
  passed_on_ = order;
  facts.capture = order ? read_report(workspace_.path() + "/" + kReportFile) : std::nullopt;
}

}  // namespace quorate::agent
