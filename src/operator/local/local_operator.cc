#include "operator/local/local_operator.h"

#include <filesystem>

#include "api/codec.h"
#include "hosts/nodes/installer/disk.h"
#include "lib/base/files.h"
#include "lib/base/format.h"
#include "lib/net/deadline.h"
#include "operator/agent_calls.h"
#include "operator/certificates.h"
#include "operator/node_files.h"
#include "plan/core/local_request.h"
#include "plan/hosts/node_facts.h"
#include "plan/hosts/node_rules.h"
#include "plan/plan.h"
#include "plan/rules/rules.h"
#include "plan/status/status.h"

namespace quorate::local {
namespace {

namespace fs = std::filesystem;

constexpr Duration kBetweenLooks = 200ms;
// For undoing, and for the new epoch's first member to serve.
constexpr Duration kPatience = 2min;

Result<json::value> read_document(const std::string& path) {
  const auto text = read_file(path);
  QUORATE_TRY(text);
  auto document = json::parse(*text);
  return document ? document : Error{Code::UnknownFormat, "read " + path, document.error().cause};
}

Result<std::string> only_cluster(const std::string& home) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(home, error); !error && entry != fs::end(entry); entry.increment(error)) {
    if (fs::exists(entry->path() / api::kRescueFile, error)) names.push_back(entry->path().filename());
  }
  if (error == std::errc::permission_denied) return Error{Code::Forbidden, "read " + home, "--local needs root"};
  if (names.empty())
    return Error{Code::NotFound, "", format("{} holds no cluster: --local is for a node that has a member", home)};
  if (names.size() > 1) return Error{Code::InvalidFlag, "", format("this node has {}: name one", join(names))};
  return names.front();
}

struct Change {
  operate::AgentCalls calls;
  operate::ClusterObjects& objects;

  Status operator()(const plan::UpdateMember& action) const {
    std::ranges::find(objects.members, action.member, kube::name_of)->as_object()["spec"] = api::to_json(action.spec);
    return {};
  }
  Status operator()(const plan::UpdateTask& action) const {
    objects.tasks.front().as_object()["status"] = api::to_json(action.status);
    return {};
  }
  template <typename Action>
  Status operator()(const Action& action) const {
    if constexpr (requires { calls(action); }) return calls(action);
    return Error{Code::TaskFailed, "", plan::key_of(action) + " needs an API server"};
  }
};

}  // namespace

Result<std::unique_ptr<LocalOperator>> LocalOperator::open(const std::string& root, std::string cluster) {
  if (cluster.empty()) {
    auto only = only_cluster(root + api::kNodeHome);
    QUORATE_TRY(only);
    cluster = *std::move(only);
  }
  const std::string home = root + api::node_home(cluster);
  const auto rescue = read_document(format("{}/{}", home, api::kRescueFile));
  if (rescue.failed_with(Code::NotFound))
    return Error{Code::NotFound, "", format("this node has no member of {}: {} is not there", cluster, home)};
  QUORATE_TRY(rescue);
  const auto listed = read_document(format("{}/{}", home, api::kObjectsFile));
  QUORATE_TRY(listed);
  auto objects = operate::read_rescue(*rescue, *listed);
  if (!objects) return Error{objects.error().code, "read the files in " + home, objects.error().cause};
  return std::make_unique<LocalOperator>(root, *std::move(objects));
}

LocalOperator::LocalOperator(std::string root, operate::ClusterObjects objects)
    : root_(std::move(root)),
      objects_(std::move(objects)),
      memory_{operate::Agents([] {}), hosts::Lookups(objects_.secrets)} {}

LocalOperator::~LocalOperator() {
  std::error_code ignored;
  if (!staged_.empty()) fs::remove_all(staged_, ignored);
}

Result<std::string> LocalOperator::stage(const std::string& path) {
  constexpr const char* kFolder = "/restore-source";
  std::vector<std::string> invalid;
  const installer::Disk disk(root_, hosts::nodes::survey_order(api::read_cluster(objects_.cluster, invalid)));
  const auto state = disk.load();
  QUORATE_TRY(state);
  std::error_code error;
  const fs::path source = fs::canonical(path, error);
  if (error) return Error{Code::NotFound, "read " + path, error.message()};
  const fs::path folder = disk.volume() + kFolder;
  const auto is_within = [](const fs::path& inner, const fs::path& outer) {
    return (inner / "").string().starts_with((outer / "").string());
  };
  if (is_within(source, folder) || is_within(folder, source))
    return Error{Code::InvalidFlag, "", format("{} overlaps {}, which this command clears", path, folder.string())};

  std::tie(staged_, staged_member_) = std::pair(folder, state->member);
  fs::remove_all(folder, error);
  QUORATE_TRY(installer::make_private_directory(folder));
  fs::copy(source, folder / source.filename(), fs::copy_options::recursive, error);
  if (error) return Error{Code::FileError, format("copy {} to {}", path, staged_), error.message()};
  return format("file://{}{}/{}", hosts::kVolumeMount, kFolder, source.filename().string());
}

void LocalOperator::add_secret(const std::string& secret, const hosts::SecretData& data) {
  objects_.secrets.push_back(
      hosts::render_secret({{"name", secret}, {"namespace", kube::namespace_of(objects_.cluster)}}, data));
  objects_.secrets.back().as_object()["kind"] = "Secret";
  memory_.lookups = hosts::Lookups(objects_.secrets);
}

void LocalOperator::look() {
  const plan::Defaults defaults{.agent_image = json::text(objects_.cluster, "/status/agentImage"),
                                .nodes_namespace = kube::namespace_of(objects_.cluster)};
  while (true) {
    view_ = std::make_unique<operate::View>(operate::observe(objects_, defaults, memory_, operate::Freshness::Live));
    operate::View& view = *view_;
    plan::Observation& seen = view.seen;
    seen.is_local = true;

    for (plan::Member& member : seen.members) {
      plan::judge_locally(member, seen, view.now);
      // No restore is given to a volume that is not bound.
      if (!staged_.empty() && member.name != staged_member_) member.host.volume.state = plan::VolumeState::Pending;
    }
    const auto is_dialling = [&](const plan::Member& it) {
      return !it.report && memory_.agents.is_dialling(it.name, view.now);
    };
    if (std::ranges::none_of(seen.members, is_dialling)) return;
    net::sleep_for(kBetweenLooks, {});
  }
}

Result<operate::LoopIo::Sight> LocalOperator::observe(operate::Freshness freshness) {
  if (freshness == operate::Freshness::Cached) return Sight{};
  look();
  return Sight{&view_->seen};
}

Status LocalOperator::write_status(const api::ClusterStatus& status) {
  objects_.cluster.as_object()["status"] = api::to_json(status);
  return {};
}

std::vector<Status> LocalOperator::execute(const plan::Step& step) {
  if (step.notice != plan::Step::Notice::Quiet) say_(step.description);
  std::vector<Status> outcomes;
  outcome_ = {};
  for (const plan::Action& action : step.actions) {
    outcomes.push_back(std::visit(Change{{*view_, memory_.agents}, objects_}, action));
    if (!outcomes.back()) outcome_ = outcomes.back();
  }
  return outcomes;
}

void LocalOperator::on_round(const operate::Round& round) { decision_ = round.decision; }
void LocalOperator::on_failure(const Error& error) { say_(error.message()); }

std::vector<json::value> LocalOperator::status() {
  if (operate::Loop(*this, plan::follow_agents).turn() == Duration::zero()) look();
  const operate::View& view = *view_;
  const plan::PlanContext cluster(view.seen, view.now);
  api::ClusterStatus status = plan::cluster_status(cluster, {plan::Pass{}, {}, ""});
  // The rest rests on objects that only the API server has.
  std::erase_if(status.conditions, [](const api::Condition& it) {
    return it.type == "Ready" || it.type == "Progressing" || it.type == "Degraded" || it.type.ends_with("BackupReady");
  });
  status.last_errors.clear();
  status.last_operation.reset();
  if (const auto& shown = status.backup) {
    for (const plan::Member& member : view.seen.members) {
      if (!member.report || !member.report->capture || !member.report->capture->capturing) continue;
      const api::CaptureReport& capture = *member.report->capture;
      status.backup =
          api::BackupStatus{.url = shown->url, .last_full = capture.last_full, .last_delta = capture.last_delta};
      if (capture.oldest && capture.newest)
        status.backup->restorable = api::RestorableWindow{*capture.oldest, *capture.newest};
    }
  }
  std::vector<json::value> objects{objects_.cluster};
  objects.front().as_object()["status"] = api::to_json(status);
  const std::vector<api::MemberStatus> statuses = plan::member_statuses(cluster);
  for (size_t index = 0; index < statuses.size(); ++index) {
    objects.push_back(operate::named(objects_.members, view.seen.members[index].name));
    objects.back().as_object()["status"] = api::to_json(statuses[index]);
  }
  return objects;
}

Result<std::vector<std::string>> LocalOperator::renew() {
  operate::Loop(*this, plan::issue_leaves).turn();
  QUORATE_TRY(outcome_);
  const operate::View& view = *view_;
  const plan::PlanContext cluster(view.seen, view.now);
  std::vector<std::string> done;
  if (const auto* step = std::get_if<plan::Step>(&decision_)) done.push_back(step->description);
  for (const plan::Member& member : view.seen.members) {
    if (!member.report) done.push_back(format("leaving out {}: {}", member.name, member.host.problem));
  }
  const plan::Authority* issuer = cluster.client_tls.usable() ? cluster.client_tls.issuer() : nullptr;
  if (issuer == nullptr) return done;
  const auto secret = operate::render_client_secret(view, issuer->id);
  QUORATE_TRY(secret);
  hosts::SecretData client = hosts::read_secret(*secret);
  const installer::Disk disk(root_, {.cluster = name()});
  QUORATE_TRY(disk.write_files({{api::kClientFile, client["tls.crt"] + client["tls.key"]}}));
  done.push_back(format("writing {}/{}", installer::client_directory(name()), api::kClientFile));
  return done;
}

Result<std::string> LocalOperator::run_task(const std::string& kind, const json::object& request, const Say& say,
                                            const std::stop_token& stop) {
  const std::string id = plan::local_request(wall_clock());
  objects_.tasks.clear();
  std::optional<Result<std::string>> ending;
  std::optional<net::Deadline> deadline;
  bool has_asked = false;
  say_ = say;
  operate::Loop loop(*this);
  while (!deadline || deadline->check()) {
    const bool has_stepped = loop.turn() == Duration::zero();
    const plan::Observation& seen = view_->seen;
    const auto& restoration = seen.status.restoration;
    const bool has_switched = restoration && restoration->request == id &&
                              (restoration->state == api::RestorationState::Switching ||
                               restoration->state == api::RestorationState::Succeeded);
    if (!ending && !has_switched &&
        (stop.stop_requested() || (!seen.tasks.empty() && seen.tasks.front().status.finished()))) {
      const api::TaskStatus last = seen.tasks.empty() ? api::TaskStatus{} : seen.tasks.front().status;
      ending = Error{Code::Cancelled, "", "interrupted; nothing was changed"};
      if (last.finished())
        ending =
            Error{last.state == api::TaskState::Rejected ? Code::TaskRejected : Code::TaskFailed, "", last.message};
      if (last.state == api::TaskState::Succeeded) return last.message;
      objects_.tasks.clear();
      deadline.emplace(kPatience);
      continue;
    }
    if (has_switched && !deadline) deadline.emplace(kPatience);

    if (std::holds_alternative<plan::Step>(decision_)) {
      if (has_stepped) continue;
    } else if (ending) {
      return *ending;
    } else if (!std::exchange(has_asked, true)) {
      // Only now, since the agents may have told of a later epoch than the files.
      const json::object spec{{"cluster", name()}, {"epoch", seen.status.epoch}, {kind, request}};
      objects_.tasks.emplace_back(json::object{{"metadata", json::object{{"name", id}, {"uid", id}}}, {"spec", spec}});
      continue;
    } else if (has_switched && !seen.status.cluster_id.empty()) {
      return restoration->message;
    } else if (const auto* wait = std::get_if<plan::Wait>(&decision_)) {
      say(wait->message);
    }
    net::sleep_for(kBetweenLooks, {});
  }
  if (ending) return *ending;
  return Error{Code::TaskFailed, "",
               "the new epoch has begun, and its first member does not serve yet: see quorate status --local"};
}

}  // namespace quorate::local
