#pragma once

#include <functional>
#include <string>
#include <vector>

#include "api/report.h"
#include "api/version.h"
#include "lib/base/result.h"

namespace quorate::sim {

// How the member that takes a call is connected to another. etcd trusts a connection once it is five seconds old.
enum class Contact { None, Recent, Steady };
inline constexpr Duration kSteadyContact = 5s;

// etcd's rules for changing its membership, with the strict check on. tests/integration/plan compares them with etcd.
struct Membership {
  // Steady for the member that takes the call.
  using Contacts = std::function<Contact(api::MemberId)>;

  Status add_learner(api::MemberId id, const std::string& url, api::Version version, const Contacts& contacts);
  Status promote(api::MemberId id, bool caught_up, const Contacts& contacts);
  Status remove(api::MemberId id, const Contacts& contacts);

  [[nodiscard]] const api::Peer* find(api::MemberId id) const;
  api::Peer* find(api::MemberId id);
  [[nodiscard]] int voters() const;
  [[nodiscard]] bool has_quorum(const Contacts& contacts) const;

  std::vector<api::Peer> peers;  // by ID
};

inline int majority_of(int voters) { return voters / 2 + 1; }

}  // namespace quorate::sim
