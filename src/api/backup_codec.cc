#include "api/backup_codec.h"

#include "api/backup_fields.h"
#include "api/permission_fields.h"
#include "lib/base/base64.h"
#include "lib/base/format.h"

namespace quorate::api {

constexpr auto names(Of<Job::Kind>) {
  return std::array{"Seed", "PutBack", "Measure", "Follow", "Promote", "Announce"};
}
constexpr auto names(Of<JobReport::State>) { return std::array{"Running", "Succeeded", "FoundNothing", "Failed"}; }

// These are in no schema, so backup.h alone describes them.
void fields(Of<Error>, auto& field) {
  field("code", &Error::code, "");
  field("operation", &Error::operation, "");
  field("cause", &Error::cause, "");
}

void fields(Of<StoreAccess>, auto& field) {
  field("url", &StoreAccess::url, "");
  field("settings", &StoreAccess::settings, "");
  field("keys", &StoreAccess::keys, "");
}

void fields(Of<Account>, auto& field) {
  field("name", &Account::name, "");
  field("password", &Account::password, "");
  field("permissions", &Account::permissions, "");
}

void fields(Of<Accounts>, auto& field) {
  field("users", &Accounts::users, "");
  field("auth", &Accounts::auth, "");
  field("rootPassword", &Accounts::root_password, "");
}

template <typename Message>
void owner_fields(auto& field) {
  field("owner", &Message::owner, "");
  field("ownerUid", &Message::owner_uid, "");
  field("takeOverFrom", &Message::take_over_from, "");
  field("abandonedHistory", &Message::abandoned_history, "");
}

void fields(Of<CaptureOrder>, auto& field) {
  field("id", &CaptureOrder::id, "");
  field("store", &CaptureOrder::store, "");
  field("mirror", &CaptureOrder::mirror, "");
  owner_fields<CaptureOrder>(field);
  field("epoch", &CaptureOrder::epoch, "");
  field("fullSchedule", &CaptureOrder::full_schedule, "");
  field("deltaPeriod", &CaptureOrder::delta_period, "");
  field("retention", &CaptureOrder::retention, "");
  field("keep", &CaptureOrder::keep, "");
  field("snapshotRequest", &CaptureOrder::snapshot_request, "");
  field("lastCorruptMember", &CaptureOrder::last_corrupt_member, "");
  field("promotedEpoch", &CaptureOrder::promoted_epoch, "");
  field("handover", &CaptureOrder::handover, "");
}

void fields(Of<StoreReport>, auto& field) {
  field("lastFull", &StoreReport::last_full, "");
  field("lastDelta", &StoreReport::last_delta, "");
  field("oldest", &StoreReport::oldest, "");
  field("newest", &StoreReport::newest, "");
  field("earlierEpochs", &StoreReport::earlier_epochs, "");
  field("fullProblem", &StoreReport::full_problem, "");
  field("deltaProblem", &StoreReport::delta_problem, "");
  field("warning", &StoreReport::warning, "");
  field("answeredRequest", &StoreReport::answered_request, "");
  field("answeredRevision", &StoreReport::answered_revision, "");
  field("handover", &StoreReport::handover, "");
}

void fields(Of<CaptureReport>, auto& field) {
  fields(Of<StoreReport>{}, field);
  field("order", &CaptureReport::order, "");
  field("capturing", &CaptureReport::capturing, "");
  field("mirror", &CaptureReport::mirror, "");
}

void fields(Of<Job>, auto& field) {
  field("kind", &Job::kind, "");
  field("request", &Job::request, "");
  field("store", &Job::store, "");
  field("mirror", &Job::mirror, "");
  field("moment", &Job::moment, "");
  field("prefix", &Job::prefix, "");
  field("selection", &Job::selection, "");
  field("salvages", &Job::salvages, "");
  field("history", &Job::history, "");
  field("claimsStore", &Job::claims_store, "");
  field("ownFormatOnly", &Job::own_format_only, "");
  field("needsEveryCopy", &Job::needs_every_copy, "");
  field("convertsBackup", &Job::converts_backup, "");
  owner_fields<Job>(field);
  field("accounts", &Job::accounts, "");
  field("keepsRevision", &Job::keeps_revision, "");
  field("highestRevision", &Job::highest_revision, "");
  field("dataDirectory", &Job::data_directory, "");
  field("etcdName", &Job::etcd_name, "");
  field("peerUrl", &Job::peer_url, "");
  field("clusterToken", &Job::cluster_token, "");
  field("mayFollow", &Job::may_follow, "");
  field("forces", &Job::forces, "");
  field("handover", &Job::handover, "");
}

void fields(Of<JobReport>, auto& field) {
  field("request", &JobReport::request, "");
  field("state", &JobReport::state, "");
  field("code", &JobReport::code, "");
  field("message", &JobReport::message, "");
  field("revision", &JobReport::revision, "");
  field("time", &JobReport::time, "");
  field("servedRevision", &JobReport::served_revision, "");
  field("fromBackup", &JobReport::from_backup, "");
  field("clusterVersion", &JobReport::cluster_version, "");
  field("took", &JobReport::took, "");
  field("term", &JobReport::term, "");
  field("history", &JobReport::history, "");
  field("lastEpoch", &JobReport::last_epoch, "");
  field("keys", &JobReport::keys, "");
  field("source", &JobReport::source, "");
  field("sourceRevision", &JobReport::source_revision, "");
  field("handover", &JobReport::handover, "");
  field("isUnannounced", &JobReport::is_unannounced, "");
}

namespace {

// A Secret's entries are bytes, which JSON cannot carry.
template <typename Message, typename Change>
void change_secrets(Message& message, Change change) {
  const auto change_store = [&](StoreAccess& store) {
    for (auto* entries : {&store.settings, &store.keys}) {
      for (auto& [name, content] : *entries) content = change(content);
    }
  };
  if constexpr (std::is_same_v<Message, CaptureOrder>) {
    change_store(message.store);
    if (message.mirror) change_store(*message.mirror);
  }
  if constexpr (std::is_same_v<Message, Job>) {
    if (message.store) change_store(*message.store);
    if (message.mirror) change_store(*message.mirror);
    if (message.accounts) message.accounts->root_password = change(message.accounts->root_password);
  }
}

template <typename Message>
std::string encode_any(Message message) {
  change_secrets(message, base64_encode);
  return json::dump(write_value(message));
}

}  // namespace

std::string encode(const CaptureOrder& order) { return encode_any(order); }
std::string encode(const CaptureReport& report) { return encode_any(report); }
std::string encode(const Job& job) { return encode_any(job); }
std::string encode(const JobReport& report) { return encode_any(report); }

std::string encode(const HandoverRecord& record) { return encode_any(record); }

template <typename Message>
Result<Message> decode(std::string_view text) {
  const auto document = json::parse(text);
  // The parser's error could quote a secret.
  if (!document || !document->is_object()) return Error{Code::InvalidMessage, "read a message", "it is no JSON object"};
  Message message;
  std::vector<std::string> invalid;
  read_into(*document, message, "", invalid);
  change_secrets(message, [&](const std::string& encoded) {
    auto bytes = base64_decode(encoded);
    if (!bytes) invalid.emplace_back(".store");
    return bytes ? *std::move(bytes) : "";
  });
  if (!invalid.empty()) return Error{Code::InvalidMessage, "read a message", format("{} is not valid", join(invalid))};
  return message;
}

template Result<CaptureOrder> decode(std::string_view text);
template Result<CaptureReport> decode(std::string_view text);
template Result<HandoverRecord> decode(std::string_view text);
template Result<Job> decode(std::string_view text);
template Result<JobReport> decode(std::string_view text);

}  // namespace quorate::api
