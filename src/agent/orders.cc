#include "agent/orders.h"

#include "agent/admission.h"
#include "lib/pki/pki.h"

namespace quorate::agent {
namespace {

constexpr Duration kSupervisorLimit = 5s;

Status check_ownership(const Facts& facts) {
  if (facts.volume.record().data != api::DataState::Foreign) return {};
  return Error{Code::AgentRefused, "use the volume", facts.volume.why_foreign()};
}

// Each changes the facts, and leaves the rest to the supervisor.
struct Instructed {
  Facts& facts;

  [[nodiscard]] const Record& record() const { return facts.volume.record(); }

  Status operator()(const api::Fence& fence) const { return facts.volume.save(with_fence(record(), fence)); }

  Status operator()(const api::Unfence& it) const {
    // A salvage must not copy what etcd is writing.
    if (facts.job && facts.job->salvages && record().fence == it.request) QUORATE_TRY(forget_job());
    return facts.volume.save(without_fence(record(), it.request));
  }

  Status operator()(const api::SetCapture& it) const {
    Record next = record();
    next.capture = it.order;
    return facts.volume.save(std::move(next));
  }

  Status operator()(const api::StartJob& it) const {
    if (holds_job(it.job.request)) return {};
    QUORATE_TRY(check_job(record(), it.job));
    QUORATE_TRY(forget_job());
    facts.job = it.job;
    facts.job_report = api::JobReport{.request = it.job.request, .message = "starting"};
    return {};
  }

  Status operator()(const api::DropJob& it) const { return holds_job(it.request) ? forget_job() : Status(); }

  [[nodiscard]] bool holds_job(const std::string& request) const {
    const auto held = facts.report().job;
    return held && held->request == request;
  }

  [[nodiscard]] Status forget_job() const {
    Record next = record();
    next.prepared.reset();
    QUORATE_TRY(facts.volume.save(std::move(next)));
    facts.job.reset();
    facts.job_report.reset();
    return {};
  }
};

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
    return Error{Code::AgentRefused, "assign", "a newer assignment has overtaken it"};
  }
  auto after = with_assignment(before, assignment);
  QUORATE_TRY(after);
  const auto& authorization = after->assignment->authorization;
  if (!facts->manifest.empty() && authorization)
    after->joining = authorization->kind == api::StartAuthorization::Kind::Join;
  if (facts->running && held->data_directory != assignment.data_directory) {
    return Error{Code::AgentRefused, "assign", "etcd still runs on the old data"};
  }
  QUORATE_TRY(facts->volume.save(*after));

  if (!held || held->config != assignment.config || held->data_directory != assignment.data_directory) {
    facts->restart_wanted = facts->state() == api::EtcdState::Crashing;
    facts->crashes = 0;
    facts->last_words.clear();
    facts->fallback.clear();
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
  QUORATE_TRY(workspace_.write_leaves(*record));
  QUORATE_TRY(facts->volume.save(*record));
  if (record->credential(certificates.side)->key_pem == requested_key) requested_key.clear();
  return {};
}

Status Orders::instruct(const api::Instruction& instruction) {
  {
    const auto facts = shared_.lock();
    QUORATE_TRY(check_ownership(*facts));
    QUORATE_TRY(std::visit(Instructed{*facts}, instruction));
  }
  await_supervisor();
  return {};
}

// So that the reply shows the start or restart that an order causes, and never the health from before it.
void Orders::await_supervisor() {
  const uint64_t order = ++shared_.lock()->orders_given;
  events_.nudge();
  shared_.await(kSupervisorLimit, [&](const Facts& facts) { return facts.orders_followed >= order; });
}

}  // namespace quorate::agent
