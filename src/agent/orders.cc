#include "agent/orders.h"

#include "agent/admission.h"
#include "pki/pki.h"

namespace quorate::agent {
namespace {

constexpr Duration kSupervisorLimit = 5s;

Status check_ownership(const Facts& facts) {
  if (facts.volume.record().data != api::DataState::Foreign) return {};
  return Error{"AgentRefused", "use the volume", facts.volume.why_foreign()};
}

}  // namespace

void Orders::refresh() {
  await_supervisor();
  prober_.probe();
}

Status Orders::assign(const api::Assignment& assignment, bool restart, const std::optional<api::EtcdConfig>& replaces) {
  QUORATE_TRY(store(assignment, restart, replaces));
  await_supervisor();
  return {};
}

Status Orders::store(const api::Assignment& assignment, bool restart, const std::optional<api::EtcdConfig>& replaces) {
  const auto facts = shared_.lock();
  QUORATE_TRY(check_ownership(*facts));
  const Record before = facts->volume.record();
  const auto& held = before.assignment;
  if (replaces && held && held->config != *replaces && held->config != assignment.config) {
    return Error{"AgentRefused", "assign", "a newer assignment has overtaken it"};
  }
  const auto after = with_assignment(before, assignment);
  QUORATE_TRY(after);
  QUORATE_TRY(facts->volume.save(*after));

  if (!before.assignment || before.assignment->config != assignment.config) {
    facts->restart_wanted = facts->state() == api::EtcdState::Crashing;
    facts->crashes = 0;
    facts->last_words.clear();
  }
  if (restart) facts->restart_wanted = true;
  // A mere repeat must not defeat the back-off.
  if (encode_record(before) != encode_record(*after)) facts->next_start = {};
  return {};
}

// A repeat asks for the same key, so that an answer to the earlier request still fits.
Result<std::string> Orders::signing_request(api::Side side) {
  const auto facts = shared_.lock();
  QUORATE_TRY(check_ownership(*facts));
  std::string& key = requested_keys_[side];
  if (key.empty()) {
    auto made = pki::make_key();
    QUORATE_TRY(made);
    key = *std::move(made);
  }
  return pki::make_request(key);
}

Status Orders::install(const api::Certificates& certificates) {
  QUORATE_TRY(store(certificates));
  await_supervisor();
  return {};
}

Status Orders::store(const api::Certificates& certificates) {
  const auto facts = shared_.lock();
  QUORATE_TRY(check_ownership(*facts));
  std::string& requested_key = requested_keys_[certificates.side];
  auto record = with_certificates(facts->volume.record(), certificates, requested_key);
  QUORATE_TRY(record);
  // etcd's copy comes first, so that no report shows a leaf that etcd does not have.
  QUORATE_TRY(workspace_.write(leaf_files(*record)));
  QUORATE_TRY(facts->volume.save(*record));
  if (record->credential(certificates.side)->key_pem == requested_key) requested_key.clear();
  return {};
}

// So that the reply shows the start or restart that an order causes, and never the health from before it.
void Orders::await_supervisor() {
  const uint64_t order = ++shared_.lock()->orders_given;
  events_.nudge();
  shared_.await(kSupervisorLimit, [&](const Facts& facts) { return facts.orders_followed >= order; });
}

}  // namespace quorate::agent
