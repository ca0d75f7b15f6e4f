#include "hosts/nodes/installer/disk.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "lib/base/files.h"
#include "lib/base/format.h"
#include "lib/base/json.h"
#include "lib/pki/pki.h"

namespace quorate::installer {
namespace {

namespace fs = std::filesystem;

constexpr int kFormat = 1;
constexpr int kRevisionsKept = 5;

json::object encode(const Revision& revision) {
  return {{"number", revision.number},
          {"digest", revision.digest},
          {"version", revision.version.text()},
          {"image", revision.image}};
}

Revision decode(const json::value& revision) {
  return {static_cast<int>(json::integer(revision, "/number")), json::text(revision, "/digest"),
          api::parse_version(json::text(revision, "/version")), json::text(revision, "/image")};
}

bool holds(const std::string& path, const std::string& content) {
  const auto present = read_file(path);
  return present && *present == content;
}

bool has_expired(const std::string& certificate) {
  const auto info = pki::inspect(certificate);
  return !info || info->not_after <= wall_clock();
}

}  // namespace

Disk::Disk(std::string root, const api::NodeOrder& order)
    : root_(std::move(root)),
      cluster_(order.cluster),
      home_(root_ + api::node_home(order.cluster)),
      volume_(root_ + order.data_directory),
      manifests_(root_ + order.manifest_directory) {}

Result<State> Disk::load() const {
  const std::string file = home_ + "/state.json";
  const auto text = read_file(file);
  if (text.failed_with(Code::NotFound)) return State{};
  QUORATE_TRY(text);
  const auto stored = json::parse(*text);
  if (!stored || json::integer(*stored, "/format") != kFormat) {
    return Error{Code::UnknownFormat, "read " + file, "it is damaged, or from a later release of Quorate"};
  }
  State state{.member = json::text(*stored, "/member"),
              .kubeadm = json::flag(*stored, "/kubeadm"),
              .current = decode(json::at(*stored, "/current")),
              .good = decode(json::at(*stored, "/good")),
              .was_ready = json::flag(*stored, "/wasReady"),
              .last_number = static_cast<int>(json::integer(*stored, "/lastNumber")),
              .tool_image = json::text(*stored, "/toolImage")};
  if (const auto at = parse_time(json::text(*stored, "/refusal/at"))) {
    state.refusal = api::Refusal{json::text(*stored, "/refusal/digest"), json::integer(*stored, "/refusal/generation"),
                                 *at, json::text(*stored, "/refusal/complaint")};
  }
  return state;
}

Status Disk::save(const State& state) const {
  json::object stored{{"format", kFormat},
                      {"member", state.member},
                      {"kubeadm", state.kubeadm},
                      {"current", encode(state.current)},
                      {"good", encode(state.good)},
                      {"wasReady", state.was_ready},
                      {"lastNumber", state.last_number},
                      {"toolImage", state.tool_image}};
  if (const auto& refusal = state.refusal) {
    stored["refusal"] = json::object{{"digest", refusal->digest},
                                     {"generation", refusal->generation},
                                     {"at", format_time(refusal->at)},
                                     {"complaint", refusal->last_error}};
  }
  QUORATE_TRY(make_private_directory(home_));
  return write_file_durably(home_ + "/state.json", json::dump(stored) + '\n');
}

Status Disk::store_revision(int number, const Files& manifests) const {
  const std::string folder = format("{}/revisions/{}", home_, number);
  std::error_code ignored;
  fs::remove_all(folder, ignored);
  QUORATE_TRY(make_private_directory(folder));
  for (const auto& [name, content] : manifests) QUORATE_TRY(write_file_durably(folder + "/" + name, content));
  return {};
}

Result<Files> Disk::revision(int number) const {
  Files files;
  for (const std::string& name : {std::string(kKubeadmManifest), own_manifest()}) {
    auto content = read_file(format("{}/revisions/{}/{}", home_, number, name));
    if (content.failed_with(Code::NotFound)) continue;
    QUORATE_TRY(content);
    files[name] = *std::move(content);
  }
  if (files.empty()) return Error{Code::NotFound, "", format("{}/revisions/{} is gone", home_, number)};
  return files;
}

void Disk::prune_revisions(const State& state) const {
  for (int number = 1; number <= state.last_number - kRevisionsKept; ++number) {
    std::error_code ignored;
    if (number != state.good.number) fs::remove_all(format("{}/revisions/{}", home_, number), ignored);
  }
}

Status Disk::write_files(const Files& files) const {
  QUORATE_TRY(make_private_directory(home_));
  for (const auto& [name, content] : files) {
    const bool is_for_clients = name == api::kClientFile || name == api::kClientCaFile;
    const std::string file = (is_for_clients ? path(client_directory(cluster_)) : home_) + "/" + name;
    // After a renewal on the node, the Secret is behind for a moment.
    if (holds(file, content) || (name == api::kClientFile && has_expired(content))) continue;
    QUORATE_TRY(make_private_directory(fs::path(file).parent_path()));
    QUORATE_TRY(write_file_durably(file, content));
  }
  return {};
}

Status Disk::write_manifest(const std::string& name, const std::string& content) const {
  const std::string file = manifests_ + "/" + name;
  if (holds(file, content)) return {};
  std::error_code error;
  fs::create_directories(manifests_, error);
  // The kubelet would run any draft whose name does not begin with a dot.
  const std::string draft = manifests_ + "/." + name;
  QUORATE_TRY(write_file_durably(draft, content));
  fs::rename(draft, file, error);
  const Descriptor folder(open(manifests_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!error && fsync(folder.number()) != 0) error.assign(errno, std::generic_category());
  if (error) return Error{Code::FileError, "write " + file, error.message()};
  return {};
}

Status make_private_directory(const std::string& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (!error) fs::permissions(path, fs::perms::owner_all, error);
  if (error) return Error{Code::FileError, "create " + path, error.message()};
  return {};
}

std::string client_directory(const std::string& cluster) { return format("{}/quorate/{}", api::kNodePki, cluster); }

}  // namespace quorate::installer
