#include "hosts/pods/change.h"
#include "hosts/pods/observe.h"
#include "operator/drivers/driver.h"

namespace quorate::operate {
namespace {

namespace pods = hosts::pods;

class PodsDriver final : public Driver {
 public:
  void observe(View& view, Memory& memory, Freshness freshness) const override {
    for (plan::Member& member : view.seen.members) {
      pods::Parts parts{objects_of(view, member), named(view.objects.pods, member.name),
                        named(view.objects.claims, member.spec.claim), view.seen.spec.replicas == 1};
      member.host = pods::observe(parts, memory.lookups, view.now);
      // Assigning would copy the objects out of their arena.
      view.pod_parts.emplace(member.name, std::move(parts));
    }
    if (memory.topology != nullptr) memory.topology->observe(view.seen, view.now, freshness == Freshness::Live);
  }
  [[nodiscard]] std::string agent_address(const View& view, const plan::Member& member) const override {
    return pods::agent_address(view.pod_parts.at(member.name));
  }

  [[nodiscard]] Status provide(const Work& work, const plan::ProvideHost& action) const override {
    return pods::provide(work.client, work.view.pod_parts.at(action.member), work.images, action.start);
  }
  [[nodiscard]] Status stop(const Work& work, const plan::StopHost& action) const override {
    return pods::stop(work.client, work.view.pod_parts.at(action.member));
  }
  [[nodiscard]] Status release(const Work& work, const plan::ReleaseMember& action) const override {
    return pods::release(work.client, work.view.pod_parts.at(action.member), action.set_aside);
  }
  [[nodiscard]] Status execute_own(const Work& work, const plan::Action& action) const override {
    if (const auto* adjust = std::get_if<plan::AdjustHost>(&action))
      return pods::adjust(work.client, work.view.pod_parts.at(adjust->member), work.images);
    if (const auto* label = std::get_if<plan::SetExclusion>(&action))
      return pods::set_exclusion(work.client, work.view.pod_parts.at(label->member), label->exclusion);
    if (const auto* grow = std::get_if<plan::GrowVolume>(&action))
      return pods::grow(work.client, work.view.pod_parts.at(grow->member), grow->size);
    return unsupported(action);
  }
};

}  // namespace

const Driver& pods_driver() {
  static const PodsDriver driver;
  return driver;
}

}  // namespace quorate::operate
