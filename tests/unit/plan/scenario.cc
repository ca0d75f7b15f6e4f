#include "unit/plan/scenario.h"

#include <array>
#include <sstream>
#include <stdexcept>

#include "api/owned_flags.h"
#include "sim/events.h"
#include "sim/local_command.h"

namespace quorate::sim {
namespace {

// Longer than any of the spec's default timeouts.
constexpr Duration kPatience = 15min;
constexpr Duration kCalm = 10s;
constexpr int kMostRounds = 2000;

}  // namespace

std::string Scenario::run(const std::string& lines) {
  std::istringstream input(lines);
  std::string output;
  try {
    for (std::string line; std::getline(input, line);) {
      if (!line.empty() && !line.starts_with('#')) output += run_line(line);
    }
  } catch (const Violation& violation) {
    throw std::runtime_error(
        format("{}\ninvariant {} is broken: {}", join(world.transcript, "\n"), violation.invariant, violation.what));
  }
  return output;
}

std::string Scenario::run_line(const std::string& line) {
  const std::string rest = line.substr(line.find(' ') + 1);
  if (line == "settle") return settle("");
  if (line.starts_with("until ")) return settle(rest);
  if (line == "status") return print_status();
  if (line == "members") return print_members();
  if (line == "tasks") return print_tasks();
  if (line == "flags") return print_flags();
  if (line.starts_with("wait ")) {
    for (const Time end = world.now + *parse_duration(rest); world.now < end;) elapse(world, 1s);
  } else if (line.starts_with("run ")) {
    for (const Time end = world.now + *parse_duration(rest); world.now < end;) reconciler.run_once();
  } else if (line.starts_with("late ")) {
    reconciler.calls_before_late_one = std::stoi(rest);
    reconciler.late_action = rest.substr(rest.find(' ') + 1);
  } else if (line == "recover-local") {
    recover_locally(world, [&] { reconciler.run_once(); });
  } else if (line.starts_with("cluster ")) {
    happen(world, "replicas " + rest);
    happen(world, "apply");
    settle("");
  } else {
    happen(world, line);
  }
  return "";
}

std::string Scenario::settle(const std::string& last_step) {
  std::string output;
  Time busy_at = world.now;
  const auto end_with = [&](const std::string& last_line) {
    if (!last_step.empty()) throw std::runtime_error(format("{}{}no step is '{}'", output, last_line, last_step));
    return output + last_line;
  };
  for (int round = 0; round < kMostRounds; ++round) {
    const Time planned_at = world.now;
    const int status_version = world.cluster ? world.cluster->version : 0;
    reconciler.deeds.clear();
    reconciler.run_once();
    if (!world.cluster && !is_in_motion(world)) return output;
    if (!world.cluster) continue;
    if (const auto* wait = std::get_if<plan::Wait>(&reconciler.decision)) {
      if (planned_at - busy_at >= kPatience) return end_with(format("wait {}\n", wait->reason));
    } else if (const auto* step = std::get_if<plan::Step>(&reconciler.decision)) {
      busy_at = world.now;
      const bool only_records = step->actions.empty() && step->notice != plan::Step::Notice::Quiet &&
                                world.cluster->version != status_version;
      const std::string line = only_records ? step->description : join(reconciler.deeds);
      if (!line.empty()) output += line + "\n";
      if (!last_step.empty() && line.find(last_step) != std::string::npos) return output;
    } else if (planned_at - busy_at >= kCalm) {
      return end_with("");
    }
  }
  throw Violation{7, "the operator never rests"};
}

std::string Scenario::print_status() const {
  const api::Condition& ready = condition("Ready");
  const api::Condition& degraded = condition("Degraded");
  std::string output = ready.status == api::Truth::True ? "Ready\n" : format("not Ready: {}\n", ready.reason);
  if (degraded.status == api::Truth::True) output += format("Degraded: {}\n", degraded.message);
  for (const std::string& warning : status().warnings) output += format("warning: {}\n", warning);
  return output;
}

std::string Scenario::print_members() const {
  std::string output;
  for (const auto& [ordinal, site] : world.sites) {
    if (site.process() == nullptr) {
      output += format("{} {}\n", site.name, site.claim && site.claim->set_aside ? "is set aside" : "does not run");
      continue;
    }
    const api::EtcdConfig& config = site.process()->config;
    const char* both = config.client_tls ? "http and https" : "http";
    output += format("{} etcd {}, {}, peers {}, clients {}, starts {}\n", site.name, site.pod->settings.version.text(),
                     site.pod->settings.agent_image, config.peer_tls ? "https" : "http",
                     config.client_plain ? both : "https", site.etcd_starts);
  }
  return output;
}

std::string Scenario::print_flags() const {
  std::string output;
  for (const auto& [ordinal, site] : world.sites) {
    output += site.name + " has the flags:";
    for (const auto& [name, value] : site.process()->config.flags) {
      if (!api::is_etcd_option(name)) output += " " + name;
    }
    output += "\n";
  }
  return output;
}

std::string Scenario::print_tasks() const {
  constexpr std::array kStates{"Pending", "Running", "Succeeded", "Failed", "Rejected"};
  std::string output = world.tasks.empty() ? "no tasks\n" : "";
  for (const api::EtcdTask& task : world.tasks) {
    output += format("{}: {}\n", kStates.at(static_cast<size_t>(task.status.state)), task.status.message);
  }
  return output;
}

}  // namespace quorate::sim
