#include "hosts/nodes/installer/installer.h"

#include <fcntl.h>
#include <sys/file.h>

#include <filesystem>

#include "agent/agent.h"
#include "agent/health.h"
#include "agent/record.h"
#include "hosts/nodes/installer/survey.h"
#include "lib/base/files.h"
#include "lib/base/format.h"
#include "lib/base/json.h"
#include "lib/base/log.h"
#include "lib/net/deadline.h"
#include "lib/net/http_client.h"
#include "lib/pki/digest.h"

namespace quorate::installer {
namespace {

namespace fs = std::filesystem;
using Kind = api::NodeOrder::Kind;

constexpr Duration kBetweenLooks = 100ms;
// A kubelet may take 20 s to notice a manifest, and then gives its pod 30 s to stop.
constexpr Duration kTimeToStop = 90s;
constexpr size_t kLongestText = 1024;

class Installer {
 public:
  Installer(const api::NodeOrder& order, const Disk& disk, State state)
      : order_(order), disk_(disk), state_(std::move(state)) {}

  [[nodiscard]] const State& state() const { return state_; }

  // `found` is absent, the member itself, or the etcd of kubeadm's that it stands for.
  Status install(const std::optional<api::Resident>& found, const Files& files) {
    QUORATE_TRY(disk_.write_files(files));
    QUORATE_TRY(make_private_directory(disk_.volume()));
    if (found && found->member.empty()) {
      QUORATE_TRY(inherit(*found));
    } else if (state_.member != order_.member || !disk_.revision(state_.current.number)) {
      QUORATE_TRY(begin(own_files(), order_.digest, false));
    } else if (order_.kind == Kind::Replace && state_.current.digest != order_.digest) {
      state_.was_ready = is_on_trial() ? state_.was_ready : ask().ok();
      QUORATE_TRY(begin(own_files(), order_.digest, true));
    }
    QUORATE_TRY(apply(state_.current));
    if (is_on_trial()) QUORATE_TRY(settle());
    return leave_the_tool();
  }

  Status remove() {
    const auto files = disk_.revision(state_.current.number);
    std::error_code error;
    fs::remove(disk_.manifests() + "/" + disk_.own_manifest(), error);
    if (!error && files && files->contains(kKubeadmManifest))
      fs::remove(disk_.manifests() + "/" + kKubeadmManifest, error);
    if (error) return Error{Code::FileError, "remove the manifest", error.message()};
    QUORATE_TRY(await_agents_end());
    QUORATE_TRY(dispose_of_data());
    // The folder itself is a mount.
    for (const char* name :
         {"control", "revisions", api::kRescueFile, api::kObjectsFile, "bootstrap.json", "quorate", "state.json"}) {
      if (!error) fs::remove_all(disk_.home() + "/" + name, error);
    }
    state_ = {};
    return error ? Error{Code::FileError, "clear " + disk_.home(), error.message()} : Status();
  }

 private:
  [[nodiscard]] bool is_on_trial() const { return state_.current.number != state_.good.number; }
  [[nodiscard]] Files own_files() const {
    return {{order_.spec.node->kubeadm ? kKubeadmManifest : disk_.own_manifest(), order_.manifest}};
  }

  Status begin(const Files& manifests, const std::string& digest, bool on_trial) {
    state_.member = order_.member;
    state_.kubeadm = order_.spec.node->kubeadm;
    state_.current = {++state_.last_number, digest, order_.spec.settings.version, order_.spec.settings.image};
    if (!on_trial) state_.good = state_.current;
    log_.info(format("writing revision {}", state_.current.number));
    QUORATE_TRY(disk_.store_revision(state_.current.number, manifests));
    return disk_.save(state_);
  }

  // kubeadm's etcd runs on, and gets an agent beside it. This also repairs a manifest that kubeadm has written anew.
  Status inherit(const api::Resident& found) {
    const auto manifest = read_file(disk_.manifests() + "/" + kKubeadmManifest);
    QUORATE_TRY(manifest);
    QUORATE_TRY(disk_.store_revision(0, {{kKubeadmManifest, *manifest}}));
    QUORATE_TRY(await_agents_end());
    const api::MemberSpec& spec = order_.spec;
    agent::Record record{order_.namespace_name + "/" + order_.cluster, order_.member, spec.volume_id,
                         api::DataState::Present};
    record.assignment =
        api::Assignment{spec.epoch, spec.etcd_name, found.address, spec.client_port, spec.peer_port, "."};
    record.assignment->config = {.flags = found.flags,
                                 .restart_request = api::kInherited,
                                 .peer_tls = true,
                                 .peer_trust = {found.authority},
                                 .client_tls = true,
                                 .advertises_client_tls = true,
                                 .requires_client_certificate = true,
                                 .client_trust = {found.authority}};
    QUORATE_TRY(write_file_durably(disk_.volume() + "/quorate.json", agent::encode_record(record)));
    return begin({{kKubeadmManifest, *manifest}, {disk_.own_manifest(), order_.observer}}, api::kInherited, false);
  }

  Status apply(const Revision& revision) const {
    const auto files = disk_.revision(revision.number);
    QUORATE_TRY(files);
    // The kubelet orders the pods of one manifest, but not those of two.
    std::error_code ignored;
    if (!files->contains(disk_.own_manifest()) && fs::remove(disk_.manifests() + "/" + disk_.own_manifest(), ignored)) {
      if (const Status ended = await_agents_end(); !ended) log_.warn(ended.error().message());
    }
    for (const auto& [name, content] : *files) QUORATE_TRY(disk_.write_manifest(name, content));
    return {};
  }

  Status settle() {
    const Revision tried = state_.current;
    const Status came_up = await(tried.digest, order_.patience);
    if (came_up) {
      log_.info(format("revision {} has come up", state_.current.number));
      state_.good = state_.current;
      state_.refusal.reset();
    } else {
      const std::string last_error = format("revision {} did not come up, and revision {} was put back: {}",
                                            state_.current.number, state_.good.number, came_up.error().cause);
      log_.warn(last_error);
      state_.refusal =
          api::Refusal{state_.current.digest, order_.generation, wall_clock(), shorten(last_error, kLongestText)};
      state_.current = state_.good;
    }
    QUORATE_TRY(disk_.save(state_));
    QUORATE_TRY(apply(state_.current));
    // Until this ends, the operator counts the member as down.
    Status settled = await(state_.good.digest, kTimeToStop);
    // A lone member's API server is down with it, so nobody else could go forward again.
    if (settled.failed_with(Code::Crashing) && api::tells_of_newer_data(settled.error().cause) && !came_up) {
      log_.warn(format("the data is too new for revision {}, so revision {} stays", state_.good.number, tried.number));
      state_.current = state_.good = tried;
      state_.refusal.reset();
      QUORATE_TRY(disk_.save(state_));
      QUORATE_TRY(apply(tried));
      settled = await(tried.digest, order_.patience);
    }
    if (!settled) log_.warn(settled.error().cause);
    disk_.prune_revisions(state_);
    return {};
  }

  [[nodiscard]] net::Response ask() const {
    const int port = api::port_beside(order_.client_port, api::kProbePort);
    const auto http = net::HttpClient::create({.url = format("http://127.0.0.1:{}", port)});
    auto response = http ? http->send({.target = "/readyz"}, 2s) : http.error();
    return response ? *std::move(response) : net::Response{.status = 0};
  }

  // A member that did not serve before need only have an agent that answers.
  Status await(const std::string& digest, Duration limit) const {
    const net::Deadline deadline(limit);
    while (true) {
      net::Response answer = ask();
      const bool runs = answer.headers[agent::kManifestHeader] == digest;
      if (runs && (answer.ok() || !state_.was_ready)) return {};
      if (runs && answer.status == 500) return Error{Code::Crashing, "", "etcd keeps crashing: " + answer.body};
      if (!deadline.check()) {
        return Error{Code::Timeout, "",
                     format("after {}, {}", format_duration(limit),
                            runs ? "etcd did not serve" : "its agent did not answer; the kubelet's log says why")};
      }
      net::sleep_for(kBetweenLooks, {});
    }
  }

  // An agent holds the volume's lock for as long as it and its etcd live.
  Status await_agents_end() const {
    const Descriptor volume(open(disk_.volume().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    const net::Deadline deadline(kTimeToStop);
    while (volume && flock(volume.number(), LOCK_EX | LOCK_NB) != 0) {
      if (!deadline.check()) return Error{Code::VolumeBusy, "", "the kubelet has not stopped the member's pod"};
      net::sleep_for(kBetweenLooks, {});
    }
    return {};
  }

  // The record moves last: data without one would look like a stranger's.
  Status dispose_of_data() const {
    const fs::path volume = disk_.volume();
    std::error_code error;
    if (!fs::exists(volume / "quorate.json", error)) return {};
    const fs::path aside = volume / "set-aside" / format("{}-{}", order_.member, wall_clock().time_since_epoch() / 1s);
    std::vector<std::string> names;
    for (fs::directory_iterator entry(volume, error); !error && entry != fs::end(entry); entry.increment(error)) {
      std::string name = entry->path().filename();
      if (name == "member" || name == "errand" || name.starts_with("data-")) names.push_back(std::move(name));
    }
    const bool keeps = order_.set_aside && !names.empty();
    names.emplace_back("quorate.json");
    if (!error && keeps) fs::create_directories(aside, error);
    for (const std::string& name : names) {
      if (!error) keeps ? fs::rename(volume / name, aside / name, error) : void(fs::remove_all(volume / name, error));
    }
    return error ? Error{Code::FileError, "clear " + order_.data_directory, error.message()} : Status();
  }

  // The commands for the worst day must be at hand when no image can be started.
  Status leave_the_tool() {
    const std::string tool = disk_.home() + "/quorate";
    std::error_code absent;
    if (state_.tool_image == order_.spec.settings.agent_image && fs::exists(tool, absent)) return {};
    QUORATE_TRY(agent::install_executable(tool));
    state_.tool_image = order_.spec.settings.agent_image;
    return disk_.save(state_);
  }

  const api::NodeOrder& order_;
  const Disk& disk_;
  State state_;
  Log log_;
};

bool stands_for(const api::NodeOrder& order, const api::Resident& resident) {
  if (!resident.member.empty()) return resident.member == order.member;
  return order.spec.node->kubeadm && order.spec.etcd_name == resident.etcd_name && !order.spec.volume_id.empty();
}

}  // namespace

api::NodeReport carry_out(const api::NodeOrder& order, const std::string& files, const std::string& root) {
  const Disk disk(root, order);
  auto state = disk.load();
  if (!state) return {.problem = state.error().message()};
  api::NodeReport found = survey(disk, order, *state);
  if (order.kind == Kind::Survey) return found;

  const bool is_installed = state->member == order.member;
  Installer installer(order, disk, *std::move(state));
  Status outcome;
  api::NodeReport report;
  if (order.kind == Kind::Remove) {
    // What is not this member's is left as it is.
    if (found.resident && found.resident->member == order.member) outcome = installer.remove();
  } else if (found.resident ? !stands_for(order, *found.resident) : !found.problem.empty()) {
    if (found.problem.empty()) found.problem = format("{} is another member's", order.data_directory);
    if (is_installed) found.installed = installer.state().current.digest;
    return found;
  } else if (const auto entries = json::parse(files)) {
    outcome = installer.install(found.resident, json::strings(*entries, ""));
    if (outcome) report.stamp = pki::sha256(files);
  } else {
    outcome = Error{Code::InvalidRecord, "", "the installer's Secret is damaged"};
  }
  if (!outcome) report.problem = shorten(outcome.error().message(), kLongestText);
  if (installer.state().member == order.member) {
    report.installed = installer.state().current.digest;
    report.refusal = installer.state().refusal;
  }
  return report;
}

}  // namespace quorate::installer
