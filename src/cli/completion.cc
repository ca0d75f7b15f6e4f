#include <algorithm>
#include <memory>

#include "cli/arguments.h"
#include "cli/cluster.h"
#include "cli/console.h"
#include "lib/base/format.h"

namespace quorate::cli {
namespace {

// Each passes the words before the cursor, and leaves it to the shell to match the one under it.
constexpr auto kScripts = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"bash", R"sh(_quorate() {
  mapfile -t COMPREPLY < <(compgen -W "$("$1" complete -- "${COMP_WORDS[@]:1:COMP_CWORD-1}" 2>/dev/null)" -- "$2")
}
complete -o default -F _quorate quorate)sh"},
    {"zsh", R"sh(_quorate() {
  compadd -- ${(f)"$($words[1] complete -- ${words[2,CURRENT-1]} 2>/dev/null)"} || _files
}
compdef _quorate quorate)sh"},
    {"fish", R"sh(complete -c quorate -a '(quorate complete -- (commandline -opc)[2..] 2>/dev/null)')sh"},
});

Status print_script(const std::string& shell) {
  const auto* const found = std::ranges::find(kScripts, shell, [](const auto& it) { return it.first; });
  if (found == kScripts.end())
    return invalid_flag(format("there is no script for '{}': choose bash, zsh or fish", shell));
  print(found->second);
  return {};
}

// How far a command line has come.
struct Line {
  const Command* command;
  std::vector<std::string> arguments = {};
  std::string open_flag = {};  // still waits for its value
  KubectlFlags kubectl = {};

  void take(const std::string& word) {
    // bash makes a word of the equals sign.
    if (word == "=") return;
    if (!open_flag.empty()) return take_value(std::exchange(open_flag, ""), word);
    if (word.starts_with('-')) {
      const size_t equals = word.find('=');
      if (equals != std::string::npos) return take_value(word.substr(0, equals), word.substr(equals + 1));
      const auto needs_value = [&](const Parameter& it) {
        return std::ranges::count(it.flags(), word) > 0 && !std::holds_alternative<bool*>(it.value);
      };
      if (std::ranges::any_of(command->parameters + kubectl.parameters(), needs_value)) open_flag = word;
      return;
    }
    const auto chosen = std::ranges::find(command->subcommands, word, &Command::name);
    if (chosen == command->subcommands.end()) return arguments.push_back(word);
    command = &*chosen;
  }

  void take_value(const std::string& flag, const std::string& value) {
    for (const Parameter& parameter : kubectl.parameters()) {
      if (std::ranges::count(parameter.flags(), flag) > 0) *std::get<std::string*>(parameter.value) = value;
    }
  }
};

void offer_names(const Line& line, const std::string& wanted) {
  if (wanted != "NAME" && wanted != "TARGET" && wanted != "MEMBER") return;
  const auto clusters = list_clusters(line.kubectl, false, "", {});
  if (!clusters) return;
  for (const json::value& cluster : *clusters) {
    if (wanted != "MEMBER") {
      print(kube::name_of(cluster));
    } else if (kube::name_of(cluster) == line.arguments.front()) {
      for (const json::value& member : json::items(cluster, "/status/memberRefs")) print(json::text(member, "/name"));
    }
  }
}

Status offer(const std::vector<std::string>& words) {
  const Command root{.subcommands = commands_for_people()};
  Line line{&root};
  for (const std::string& word : words) line.take(word);
  if (line.open_flag == "-o" || line.open_flag == "--output") print("json\nyaml");
  if (!line.open_flag.empty()) return {};
  for (const Command& subcommand : line.command->subcommands) print(subcommand.name);
  size_t position = 0;
  for (const Parameter& parameter : line.command->parameters) {
    if (!parameter.flags().empty()) {
      print(parameter.flags().back());
    } else if (position++ == line.arguments.size()) {
      offer_names(line, parameter.name);
    }
  }
  return {};
}

}  // namespace

Command completion_command() {
  const auto shell = std::make_shared<std::string>();
  return {"completion",
          "Print the script that completes commands, flags, clusters and members.",
          {{"SHELL", shell.get(), "bash, zsh or fish.", true}},
          [shell] { return print_script(*shell); },
          {"source <(quorate completion bash)", "quorate completion fish | source"}};
}

Command complete_command() {
  const auto words = std::make_shared<std::vector<std::string>>();
  return {"complete",
          "Print what may follow these words. The scripts of `completion` call it.",
          {{"WORDS", words.get(), "After --."}},
          [words] { return offer(*words); }};
}

}  // namespace quorate::cli
