#include "cli/arguments.h"

#include <unistd.h>

#include <charconv>
#include <cstdlib>
#include <filesystem>

#include "lib/base/files.h"
#include "lib/base/format.h"

namespace quorate::cli {
namespace {

namespace fs = std::filesystem;

constexpr size_t kDateLength = std::string_view("2026-01-31").size();
constexpr size_t kMinuteLength = std::string_view("2026-01-31T12:00").size();

std::string as_rfc_3339(std::string_view given) {
  std::string text;
  for (const unsigned char letter : given) {
    if (letter != ' ') text += static_cast<char>(std::toupper(letter));
    if (letter == ' ' && text.size() == kDateLength) text += 'T';
  }
  if (text.ends_with("UTC")) text.replace(text.size() - 3, 3, "Z");
  if (text.size() >= kMinuteLength && text[kMinuteLength] != ':') text.insert(kMinuteLength, ":00");
  return text;
}

// The parser carries a day that the month lacks into the next month.
bool is_real_date(const std::string& text) {
  const std::string date = text.substr(0, kDateLength);
  const auto midnight = parse_time(date + "T00:00:00Z");
  return midnight && format_time(*midnight).starts_with(date);
}

}  // namespace

Status refuse_flags(std::initializer_list<std::pair<std::string_view, bool>> flags, std::string_view why) {
  for (const auto& [name, given] : flags) {
    if (given) return invalid_flag(format("{} {}", name, why));
  }
  return {};
}

Result<Time> read_time(std::string_view flag, std::string_view text) {
  const auto refuse = [&](std::string_view why) {
    return Error{Code::InvalidTime, "", format("{} '{}' {}", flag, text, why)};
  };
  const std::string spelled = as_rfc_3339(text);
  if (auto time = parse_time(spelled); time && is_real_date(spelled)) return time;
  if (parse_time(spelled + "Z") && is_real_date(spelled)) {
    return refuse(
        "has no time zone, so it could mean moments that are hours apart: end it with Z for UTC, or with an "
        "offset such as +02:00");
  }
  return refuse("is not a valid date, time and zone, such as 2026-01-31T12:00:00Z");
}

Result<Time> read_time_or_age(std::string_view flag, std::string_view text) {
  const auto age = parse_duration(text);
  return age ? wall_clock() - *age : read_time(flag, text);
}

Result<int64_t> read_number(std::string_view flag, std::string_view text) {
  int64_t number = 0;
  if (std::from_chars(text.begin(), text.end(), number).ptr == text.end() && number >= 1) return number;
  return invalid_flag(format("{} '{}' is not a whole number from 1 up", flag, text));
}

std::vector<std::string> split_names(std::string_view text) {
  std::vector<std::string> names(1);
  for (const char letter : text) {
    if (letter == ',') names.emplace_back();
    if (letter != ',' && letter != ' ') names.back() += letter;
  }
  std::erase(names, "");
  return names;
}

Parameters MomentFlags::parameters() {
  return {{"--to-revision N", &to_revision, "The last revision to keep; if omitted, the latest."},
          {"--to-time TIME", &to_time, "The last moment to keep, as 2026-01-31T12:00:00Z or as how long ago: 10m."}};
}

Parameters MomentFlags::parameters(const std::string& what) {
  return {{stem + "-revision N", &to_revision, what},
          {stem + "-time TIME", &to_time, "The same as a time with its zone, or as how long ago: 10m."}};
}

Result<api::Moment> MomentFlags::read() const {
  api::Moment moment;
  if (!to_revision.empty() && !to_time.empty())
    return invalid_flag(format("give {0}-revision or {0}-time, not both", stem));
  if (!to_revision.empty()) {
    const auto revision = read_number(stem + "-revision", to_revision);
    QUORATE_TRY(revision);
    moment.to_revision = *revision;
  }
  if (!to_time.empty()) {
    const auto time = read_time_or_age(stem + "-time", to_time);
    QUORATE_TRY(time);
    moment.to_time = *time;
  }
  return moment;
}

bool is_store(std::string_view target) { return target.find('/') != std::string_view::npos; }

Result<std::string> store_url(const std::string& target) {
  if (target.starts_with("pvc://")) {
    return invalid_flag(
        format("{} is a volume, which only a Pod in its namespace can mount: name its cluster instead, or run this in "
               "a Pod, on the path where it is mounted",
               target));
  }
  if (target.find("://") != std::string::npos) return target;
  std::error_code error;
  const fs::path path = fs::absolute(target, error).lexically_normal();
  if (error) return invalid_flag(format("'{}' is neither a URL nor a path: {}", target, error.message()));
  return "file://" + path.string();
}

Result<std::map<std::string, std::string>> read_secret_directory(std::string_view flag, const std::string& directory) {
  std::map<std::string, std::string> entries;
  if (directory.empty()) return entries;
  std::error_code error;
  for (fs::directory_iterator file(directory, error); !error && file != fs::end(file); file.increment(error)) {
    const std::string name = file->path().filename();
    std::error_code dangling;
    if (name.starts_with('.') || !file->is_regular_file(dangling)) continue;
    auto content = read_file(file->path());
    if (!content) return invalid_flag(format("{}: {}", flag, content.error().message()));
    entries[name] = *std::move(content);
  }
  if (error) return invalid_flag(format("{} {}: {}", flag, directory, error.message()));
  return entries;
}

Parameters StoreFlags::parameters() {
  return {{"--credentials-dir DIR", &credentials_directory,
           "The store's Secret, a file for each entry; if omitted, the environment's credentials."},
          {"--keys-dir DIR", &keys_directory, "The encryption Secret, a file for each entry."}};
}

Result<api::StoreAccess> StoreFlags::read(const std::string& target) const {
  const auto url = store_url(target);
  QUORATE_TRY(url);
  const auto settings = read_secret_directory("--credentials-dir", credentials_directory);
  QUORATE_TRY(settings);
  const auto keys = read_secret_directory("--keys-dir", keys_directory);
  QUORATE_TRY(keys);
  return api::StoreAccess{*url, *settings, *keys};
}

Status StoreFlags::refuse() const {
  return refuse_flags({{"--credentials-dir", !credentials_directory.empty()}, {"--keys-dir", !keys_directory.empty()}},
                      "is for a URL: a cluster's task reads Secrets");
}

std::string default_scratch_directory() {
  const char* chosen = std::getenv("TMPDIR");
  if (chosen != nullptr && *chosen != '\0') return chosen;
  for (const char* directory : {"/var/tmp", "/tmp"}) {
    if (access(directory, W_OK) == 0) return directory;
  }
  return ".";
}

}  // namespace quorate::cli
