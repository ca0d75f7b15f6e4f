#include "operator/agents.h"

namespace quorate::operate {
namespace {

constexpr Duration kTimeToDial = 3s;

}  // namespace

void Agents::connect(const std::map<std::string, control::Target>& targets, Time now) {
  std::erase_if(lines_, [&](const auto& line) {
    const auto wanted = targets.find(line.first);
    return wanted == targets.end() || wanted->second != line.second.target;
  });
  for (const auto& [member, target] : targets) {
    if (!lines_.contains(member)) lines_[member] = {target, now, std::make_unique<control::Link>(target, on_report_)};
  }
}

control::Link* Agents::link(const std::string& member) const {
  const auto line = lines_.find(member);
  return line == lines_.end() ? nullptr : line->second.link.get();
}

bool Agents::is_dialling(const std::string& member, Time now) const {
  const auto line = lines_.find(member);
  return line != lines_.end() && now - line->second.opened < kTimeToDial && !line->second.link->latest();
}

}  // namespace quorate::operate
