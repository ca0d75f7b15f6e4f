#include "lib/kube/leader_election.h"

#include <algorithm>
#include <optional>
#include <thread>

#include "lib/base/format.h"
#include "lib/kube/backoff.h"
#include "lib/net/deadline.h"

namespace quorate::kube {
namespace {

using net::Clock;

constexpr int kReleaseAttempts = 3;

std::string micro_time(Time time) {
  std::string text = format_time(time);
  return text.insert(text.size() - 1, format(".{:03}000", time.time_since_epoch().count() % 1000));
}

std::string holder_of(const json::value& lease) { return json::text(lease, "/spec/holderIdentity"); }

json::object& spec_of(json::value& lease) {
  json::value& spec = lease.as_object()["spec"];
  return spec.is_object() ? spec.get_object() : spec.emplace_object();
}

// The Lease, as one candidate sees it. The times written in it are for people: clocks differ between machines.
class Claim {
 public:
  explicit Claim(const ElectionOptions& options) : options_(options) {}

  // Takes or renews it. Fails with Held while it is another's.
  Status assert_own(const Client& client, const net::Deadline& deadline) {
    const auto limited = [&] { return client.with_stop(deadline.stop()).with_timeout(deadline.remaining()); };
    if (exists_ && is_ours()) {
      Status renewed = write(limited());
      if (!renewed.failed_with(Code::Conflict) && !renewed.failed_with(Code::NotFound)) return renewed;
    }
    QUORATE_TRY(read(limited()));
    if (!is_ours() && !holder_of(lease_).empty() && Clock::now() < changed_at_ + promised_duration()) {
      return Error{Code::Held, "", format("{} holds the Lease", holder_of(lease_))};
    }
    return write(limited());
  }

  // A renewal that was cancelled may still land, so a conflict is tried again.
  Status release(const Client& client) {
    Status released;
    for (int attempt = 0; attempt < kReleaseAttempts; ++attempt) {
      QUORATE_TRY(read(client));
      if (!exists_ || !is_ours()) return {};
      json::value lease = lease_;
      spec_of(lease)["holderIdentity"] = "";
      released = client.update(kLeases, std::move(lease));
      if (!released.failed_with(Code::Conflict)) break;
    }
    return released;
  }

  [[nodiscard]] std::string holder() const { return holder_of(lease_); }
  [[nodiscard]] Clock::duration unchanged_for() const { return Clock::now() - changed_at_; }

 private:
  [[nodiscard]] bool is_ours() const { return holder_of(lease_) == options_.identity; }

  [[nodiscard]] Duration promised_duration() const {
    const std::chrono::seconds promised(json::integer(lease_, "/spec/leaseDurationSeconds"));
    return promised > 0s ? promised : options_.lease_duration;
  }

  Status read(const Client& client) {
    auto lease = client.get(kLeases, options_.lease);
    if (lease.failed_with(Code::NotFound)) {
      // The holder of a deleted Lease goes on leading, so it is given its full time to make it again.
      if (std::exchange(exists_, false)) changed_at_ = Clock::now();
      return {};
    }
    QUORATE_TRY(lease);
    if (json::at(*lease, "/spec") != json::at(lease_, "/spec")) changed_at_ = Clock::now();
    lease_ = std::move(*lease);
    exists_ = true;
    return {};
  }

  Status write(const Client& client) {
    const json::object metadata{{"namespace", options_.lease.ns}, {"name", options_.lease.name}};
    json::value lease = exists_ ? lease_ : json::object{{"metadata", metadata}};
    json::object& spec = spec_of(lease);
    spec["holderIdentity"] = options_.identity;
    spec["leaseDurationSeconds"] = std::chrono::ceil<std::chrono::seconds>(options_.lease_duration).count();
    const std::string now = micro_time(wall_clock());
    spec["renewTime"] = now;
    if (!exists_ || !is_ours()) {
      spec["acquireTime"] = now;
      spec["leaseTransitions"] = exists_ ? json::integer(lease_, "/spec/leaseTransitions") + 1 : 0;
    }
    auto written = exists_ ? client.update(kLeases, std::move(lease)) : client.create(kLeases, std::move(lease));
    QUORATE_TRY(written);
    lease_ = std::move(*written);
    exists_ = true;
    return {};
  }

  const ElectionOptions& options_;
  json::value lease_;  // as last seen
  bool exists_ = false;
  Clock::time_point changed_at_;
};

class Election {
 public:
  Election(const Client& client, const ElectionOptions& options)
      : client_(client),
        options_(options),
        log_(options.log.with("lease", options.lease.key()).with("identity", options.identity)),
        claim_(options) {}

  void run(const std::stop_token& stop, const std::function<void(std::stop_token)>& lead) {
    while (campaign(stop)) {
      log_.info("started leading");
      const Status term = serve(stop, lead);
      if (term) break;
      log_.with("cause", term.error().message()).warn("stopped leading");
    }
    if (!may_hold_) return;
    const Status released = claim_.release(client_.with_stop({}).with_timeout(options_.renew_deadline / 2));
    if (!released) log_.with("cause", released.error().message()).warn("could not release the Lease");
  }

 private:
  // The term is counted from before the request, since others may count from any moment after that.
  Status renew(const net::Deadline& deadline) {
    const Clock::time_point sent = Clock::now();
    // Half, so that one silent connection does not use up the term.
    Status renewed = claim_.assert_own(client_, deadline.within(options_.renew_deadline / 2));
    if (renewed) term_end_ = sent + options_.renew_deadline;
    if (renewed || renewed.failed_with(Code::Cancelled)) may_hold_ = true;
    if (renewed.failed_with(Code::Held)) may_hold_ = false;
    return renewed;
  }

  bool campaign(const std::stop_token& stop) {
    std::string last_cause;
    bool was_late = false;
    while (!stop.stop_requested()) {
      const Status won = renew(net::Deadline(options_.renew_deadline, stop));
      if (stop.stop_requested()) break;
      if (won) return true;
      const std::string cause = won.error().message();
      if (std::exchange(last_cause, cause) != cause) log_.with("cause", cause).info("waiting to lead");
      const bool watches = options_.on_late_renewal && won.failed_with(Code::Held);
      const bool is_late = watches && claim_.unchanged_for() > options_.retry_period * 5 / 4;
      if (!std::exchange(was_late, is_late) && is_late) options_.on_late_renewal(claim_.holder());
      net::sleep_for(watches ? options_.retry_period / 4 : jitter(options_.retry_period), stop);
    }
    return false;
  }

  // Fails if the term was lost; succeeds if it was ended, by `stop` or by `lead` itself.
  Status serve(const std::stop_token& stop, const std::function<void(std::stop_token)>& lead) {
    std::stop_source ending;
    const std::stop_callback forward(stop, [&] { ending.request_stop(); });
    const std::jthread leader([&](const std::stop_token& term) {
      lead(term);
      ending.request_stop();
    });
    return keep_renewing(ending.get_token());
  }

  Status keep_renewing(const std::stop_token& ending) {
    const auto time_left = [this] { return std::chrono::floor<Duration>(term_end_ - Clock::now()); };
    Status renewed;
    while (net::sleep_for(std::min(options_.retry_period, time_left()), ending)) {
      if (time_left() <= 0ms) return renewed ? Error{Code::Timeout, "renew the Lease", "timed out"} : renewed;
      renewed = renew(net::Deadline(time_left(), ending));
      if (renewed.failed_with(Code::Held)) return renewed;
    }
    return {};
  }

  const Client& client_;
  const ElectionOptions& options_;
  const Log log_;
  Claim claim_;
  Clock::time_point term_end_;
  bool may_hold_ = false;
};

}  // namespace

Status run_leader_election(const Client& client, const ElectionOptions& options, const std::stop_token& stop,
                           const std::function<void(std::stop_token)>& lead) {
  const auto invalid = [](std::string cause) { return Error{Code::InvalidConfig, "elect a leader", std::move(cause)}; };
  if (options.identity.empty() || options.lease.ns.empty() || options.lease.name.empty()) {
    return invalid("it needs an identity, and the Lease's namespace and name");
  }
  if (options.retry_period <= 0ms || options.renew_deadline <= options.retry_period ||
      options.lease_duration <= options.renew_deadline) {
    return invalid("the retry period, renew deadline and lease duration must each be longer than the one before");
  }
  Election(client, options).run(stop, lead);
  return {};
}

}  // namespace quorate::kube
