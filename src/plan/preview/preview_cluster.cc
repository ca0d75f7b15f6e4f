#include "plan/preview/preview_cluster.h"

#include <algorithm>

#include "lib/base/format.h"
#include "plan/core/context.h"

namespace quorate::plan {
namespace {

using api::EtcdState;

constexpr Duration kLongLife = std::chrono::days(3650);

std::optional<Authority> source_of(const api::SideTls& tls, Time now) {
  if (tls.mode == api::TlsMode::Provided) {
    return Authority{tls.secret_ref->name, Origin::Provided, true, now + kLongLife, "", tls.secret_ref->name};
  }
  if (!tls.ca_secret_ref) return std::nullopt;
  return Authority{tls.ca_secret_ref->name, Origin::User, true, now + kLongLife};
}

Keyring& keyring_in(Observation& seen, api::Side side) {
  return side == api::Side::Client ? seen.client_keyring : seen.peer_keyring;
}

}  // namespace

struct PreviewCluster::Effects {
  PreviewCluster& play;
  Observation& seen = play.seen_;
  const HostPolicy& policy = policy_for(seen.spec);

  [[nodiscard]] Member& member(const std::string& name) const {
    return *std::ranges::find(seen.members, name, &Member::name);
  }
  [[nodiscard]] api::Peer& peer(api::MemberId id) const { return *std::ranges::find(play.peers_, id, &api::Peer::id); }

  // No edit of a spec leads to these, or no later step rests on them. A new action is listed here or given its effect.
  template <typename Work>
    requires kIsOneOf<Work, Purge, ForgetSurvey, UpdateTask, DeleteTask, RecordRestores, StartWorker, StopWorker,
                      CreateVerification, CallSource, TakeOverService, StopSidecar, SyncRootSecret, PublishUserSecret,
                      UpdateUser, api::Compact, api::Defragment, api::HashKeyspace, api::RaiseAlarm, api::Disarm,
                      api::Reach>
  void operator()(const Work&) const {}

  void operator()(const SetFinalizer& it) const { seen.has_finalizer = it.present; }
  void operator()(const CreateMember& it) const {
    seen.members.push_back({it.member, it.spec});
    seen.highest_ordinal = std::max(seen.highest_ordinal, it.spec.ordinal);
  }
  void operator()(const UpdateMember& it) const {
    Member& changed = member(it.member);
    api::HostSettings had = static_cast<const api::HostSettings&>(changed.spec.settings);
    const api::HostSettings& wanted = it.spec.settings;
    if (had != wanted && changed.host.state == HostState::Running) {
      had.resources = wanted.resources;
      changed.host.fit = had == wanted && policy.traits.resizes_in_place ? Fit::Adjustable : Fit::Stale;
    }
    changed.spec = it.spec;
  }
  void operator()(const ReleaseMember& it) const {
    std::erase_if(seen.members, [&](const Member& each) { return each.name == it.member; });
  }
  void operator()(const ProvideHost& it) const {
    auto& [name, spec, status, host, report, silence] = member(it.member);
    host.state = HostState::Running;
    host.complete = true;
    if (spec.address.empty()) host.address = "the-address-of-" + name;
    if (host.volume.state != VolumeState::Absent) return;
    host.volume = {VolumeState::Bound, policy.volume_size(seen.spec).value_or(api::Quantity()),
                   spec.storage.class_name.value_or("")};
  }
  void operator()(const SetExclusion& it) const { member(it.member).host.exclusion = it.exclusion; }
  void operator()(const AdjustHost& it) const { member(it.member).host.fit = Fit::Current; }
  void operator()(const StopHost& it) const {
    Member& stopped = member(it.member);
    stopped.host.fit = Fit::Current;
    if (!policy.traits.restarts_by_itself) stopped.host.state = HostState::Absent;
    play.agents_[it.member].running.reset();
  }
  void operator()(const GrowVolume& it) const { member(it.member).host.volume.size = it.size; }
  void operator()(const SurveyNode& it) const {
    Node& node = *std::ranges::find(seen.nodes, it.node, &Node::name);
    std::tie(node.survey, node.surveyed_at) = std::pair(api::NodeReport{}, play.now_);
  }
  void operator()(const PublishEndpoints& it) const { seen.endpoints = it.urls; }
  void operator()(const PublishKubeadmSecrets&) const { seen.capi_cluster.secrets_current = true; }
  void operator()(const SteerControlPlane& it) const {
    ControlPlane& plane = *seen.capi_cluster.control_plane;
    std::tie(plane.endpoints, plane.credentials) = std::pair(it.endpoints, it.credentials);
    plane.paused = plane.paused_for_quorate = it.pause;
    plane.settled = !it.credentials.empty();
  }

  void operator()(const MakeControlCa&) const { seen.has_control_ca = true; }
  void operator()(const AddAuthority& it) const {
    Keyring& keyring = keyring_in(seen, it.side);
    const Authority own{format("new-{}", ++play.serial_), Origin::Own, true, play.now_ + kLongLife};
    keyring.authorities.push_back(keyring.source.value_or(own));
    keyring.state = Keyring::State::Intact;
  }
  void operator()(const DropOldAuthorities& it) const {
    std::vector<Authority>& all = keyring_in(seen, it.side).authorities;
    all.erase(all.begin(), all.end() - 1);
  }
  void operator()(const IssueLeaf& it) const {
    api::Report& agent = play.agents_[it.member];
    (it.side == api::Side::Client ? agent.client_leaf : agent.peer_leaf) =
        api::Leaf{it.authority, it.profile, play.now_, play.now_ + seen.spec.tls.leaf_lifetime};
  }
  void operator()(const PublishClientSecret& it) const {
    seen.client_secret.reset();
    seen.capi_cluster.secrets_current = false;
    if (it.authority.empty()) return;
    seen.client_secret = {it.authority, PlanContext(seen, play.now_).client_tls.ids(),
                          play.now_ + seen.spec.tls.leaf_lifetime, std::to_string(++play.serial_)};
  }
  void operator()(const SyncServices&) const { seen.services_current = true; }
  void operator()(const SetAccounts& it) const { play.auth_enabled_ = it.auth.value_or(play.auth_enabled_); }
  void operator()(const SyncBudget& it) const { seen.budget = it.min_available; }

  void operator()(const Assign& it) const {
    api::Report& agent = play.agents_[it.member];
    std::tie(agent.assigned, agent.epoch, agent.data_directory) =
        std::tuple(it.assignment.config, it.assignment.epoch, it.assignment.data_directory);
    if (it.restart) agent.running.reset();
    if (!it.assignment.authorization) return;
    agent.data = api::DataState::Present;
    if (it.assignment.authorization->kind != api::StartAuthorization::Kind::Join)
      play.add_peer(member(it.member).spec.peer_url(), false);
  }
  void operator()(const Run& it) const { std::visit(*this, it.command); }
  void operator()(const api::AddLearner& it) const { play.add_peer(it.peer_url, true); }
  void operator()(const api::PromoteLearner& it) const { peer(it.id).learner = false; }
  void operator()(const api::RemoveMember& it) const {
    std::erase_if(play.peers_, [&](const api::Peer& each) { return each.id == it.id; });
  }
  void operator()(const api::UpdatePeerUrl& it) const { peer(it.id).peer_url = it.peer_url; }
  void operator()(const api::MoveLeader& it) const { play.leader_ = it.to; }
  void operator()(const api::EnableDowngrade& it) const { play.downgraded_to_ = api::parse_version(it.version).minor; }
  void operator()(const api::CancelDowngrade&) const { play.downgraded_to_ = 0; }

  void operator()(const Instruct& it) const {
    api::Report& agent = play.agents_[it.member];
    if (const auto* capture = std::get_if<api::SetCapture>(&it.instruction)) {
      agent.capture_order = capture->order ? capture->order->id : "";
      agent.capture = {.capturing = true};
      if (capture->order) agent.capture->answered_request = capture->order->snapshot_request;
    } else if (const auto* follow = std::get_if<api::StartJob>(&it.instruction);
               follow != nullptr && follow->job.kind == api::Job::Kind::Follow) {
      agent.job = {.request = follow->job.request, .revision = 1, .time = play.now_};
    } else if (const auto* start = std::get_if<api::StartJob>(&it.instruction)) {
      using enum api::JobReport::State;
      agent.job = {.request = start->job.request,
                   .state = start->job.claims_store ? FoundNothing : Succeeded,
                   .message = start->job.claims_store ? it.store->url + " holds no backup" : "from the backup"};
      agent.prepared_directory = start->job.data_directory;
    } else {
      agent.job.reset();
    }
  }
};

PreviewCluster::PreviewCluster(Observation objects, Time now) : seen_(std::move(objects)), now_(now) {
  api::Ledger& ledger = seen_.status;
  ledger.cluster_id.clear();
  ledger.migration.reset();
  auth_enabled_ = ledger.auth_enabled;
  policy_for(seen_.spec).assume_all_is_well(seen_);
  take_spec();
  for (const api::Side side : kSides) {
    std::string& recorded = side == api::Side::Client ? ledger.client_authority : ledger.peer_authority;
    Keyring& keyring = keyring_in(seen_, side);
    if (recorded.empty()) continue;
    Effects{*this}(AddAuthority{side});
    recorded = keyring.authorities.back().id;
  }

  for (Member& member : seen_.members) {
    seen_.highest_ordinal = std::max(seen_.highest_ordinal, member.spec.ordinal);
    db_size_ = std::max(db_size_, member.status.db_size);

    if (member.spec.volume_id.empty()) continue;
    add_peer(member.spec.peer_url(), false);
    if (member.name == seen_.status.leader) leader_ = peers_.back().id;
    member.host.state = HostState::Running;
    member.host.complete = true;
    member.host.volume.state = VolumeState::Bound;
    agents_[member.name] = {.volume_id = member.spec.volume_id,
                            .data = api::DataState::Present,
                            .epoch = member.spec.epoch,
                            .data_directory = member.spec.data_directory,
                            .assigned = PlanContext(seen_, now_).config_for(member)};
  }

  run();
}

void PreviewCluster::take_spec() {
  // Comparing data is no part of a change.
  seen_.spec.maintenance.hash_check_interval = kLongLife;
  for (const api::Side side : kSides) keyring_in(seen_, side).source = source_of(seen_.spec.tls.of(side), now_);
}

void PreviewCluster::edit(const api::ClusterSpec& spec, const std::string& unknown_fields) {
  seen_.unknown_fields = unknown_fields;
  seen_.spec = spec;
  ++seen_.metadata.generation;
  take_spec();
}

void PreviewCluster::record(const api::Ledger& ledger) { static_cast<api::Ledger&>(seen_.status) = ledger; }

void PreviewCluster::apply(const Action& action) {
  std::visit(Effects{*this}, action);
  run();
}

void PreviewCluster::add_peer(const std::string& url, bool learner) {
  peers_.push_back({api::MemberId{++serial_}, "", url, learner});
  if (leader_ == api::MemberId::None) leader_ = peers_.back().id;
}

void PreviewCluster::run_etcd(const Member& member, api::Report& agent) {
  const auto place_in = [](const std::string& url) { return url.substr(url.find("://")); };
  const auto peer = std::ranges::find(peers_, place_in(member.spec.peer_url()),
                                      [&](const api::Peer& it) { return place_in(it.peer_url); });
  agent.state = EtcdState::Stopped;
  if (agent.data != api::DataState::Present || peer == peers_.end()) return;
  if (!agent.running)
    std::tie(agent.running, agent.version) = std::pair(agent.assigned, member.spec.settings.version.text());
  peer->name = member.spec.etcd_name;
  agent.id = peer->id;
  agent.state = peer->learner ? EtcdState::Learning : EtcdState::Serving;
}

void PreviewCluster::run() {
  int minor = downgraded_to_;
  for (Member& member : seen_.members) {
    if (member.host.state != HostState::Running || member.spec.address.empty()) continue;
    api::Report& agent = agents_[member.name];
    if (agent.volume_id.empty()) agent.volume_id = member.name;
    run_etcd(member, agent);
    const int own = api::parse_version(agent.version).minor;
    if (agent.state != EtcdState::Stopped && (minor == 0 || own < minor)) minor = own;
  }
  for (Member& member : seen_.members) {
    member.report.reset();
    if (member.host.state == HostState::Running && !member.spec.address.empty()) member.report = agents_[member.name];
    member.host.ready = is_in(member, EtcdState::Serving);
    if (!member.report) continue;
    api::Report& report = *member.report;
    report.state_since = now_;
    report.leader = leader_;
    report.cluster_id = 1;
    report.auth_enabled = auth_enabled_;
    report.db_size = report.db_size_in_use = db_size_;
    report.cluster_version = report.storage_version = api::Version{minor}.series();
    if (member.host.ready) report.membership = peers_;
  }
}

}  // namespace quorate::plan
