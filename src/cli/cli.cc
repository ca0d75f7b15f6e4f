#include "cli/cli.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <cstdio>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/exit_code.h"
#include "cli/words.h"
#include "lib/base/format.h"

namespace quorate::cli {
namespace {

constexpr auto kKubectlFlags =
    std::to_array<std::string_view>({"-n", "--namespace", "--context", "--kubeconfig", "-o", "--output"});

std::vector<Command> commands_for_pods() {
  return {
      operator_command(),  agent_command(), capture_command(), job_command(),      install_command(),
      installer_command(), guard_command(), crd_command(),     complete_command(), share_store_command(),
  };
}

struct Declaration {
  CLI::App& parser;
  const std::string& name;
  const std::string& help;

  CLI::Option* operator()(bool* value) const { return parser.add_flag(name, *value, help); }
  // Each use of a flag gives one value, which is never taken for a list.
  CLI::Option* operator()(std::vector<std::string>* values) const {
    return parser.add_option(name, *values, help)->allow_extra_args(!name.starts_with('-'));
  }
  CLI::Option* operator()(auto* value) const { return parser.add_option(name, *value, help)->capture_default_str(); }
};

void declare(CLI::App& parser, const Parameter& parameter) {
  const size_t gap = parameter.name.find(' ');
  const std::string name = parameter.name.substr(0, gap);
  CLI::Option* option = std::visit(Declaration{parser, name, parameter.help}, parameter.value);
  option->required(parameter.required)->envname(parameter.environment);
  if (gap != std::string::npos) option->type_name(parameter.name.substr(gap + 1));
  // A shell variable that is not set must not turn `--prefix "$P"` into a restore of everything.
  if (gap != std::string::npos || option->get_positional()) {
    option->check([](const std::string& value) { return std::string(value.empty() ? "must not be empty" : ""); });
  }
  if (option->get_positional()) option->type_name("");
}

CLI::App* declare(CLI::App& parent, const Command& command) {
  CLI::App* parser = parent.add_subcommand(command.name, command.help)->group("Commands");
  for (const Parameter& parameter : command.parameters) declare(*parser, parameter);
  for (const Command& subcommand : command.subcommands) declare(*parser, subcommand);
  std::string examples;
  for (const std::string& line : command.examples) examples += "\n  " + line;
  parser->footer(examples.empty() ? "" : "Examples:" + examples);
  return parser;
}

// kubectl's users put its flags before the command as often as after it.
std::vector<std::string> with_leading_flags_last(std::vector<std::string> words) {
  auto command = words.begin();
  while (command != words.end()) {
    const std::string_view word = *command;
    const std::string_view flag = word.substr(0, word.starts_with("--") ? word.find('=') : 2);
    const bool takes_value = std::ranges::count(kKubectlFlags, flag) > 0;
    if (!takes_value && flag != "-A" && flag != "--all-namespaces") break;
    if (++command != words.end() && takes_value && flag == word) ++command;
  }
  std::rotate(words.begin(), command, std::find(command, words.end(), "--"));
  return words;
}

// Words that are another program's go past the parser, which would take "[a,b]" for a list and refuse an empty one.
void pass_on_last_words(std::vector<std::string>& words, const std::vector<Command>& commands) {
  const auto dashes = std::ranges::find(words, "--");
  if (dashes == words.end()) return;
  const auto command = std::ranges::find(commands, words.front(), &Command::name);
  if (command == commands.end()) return;
  for (const Parameter& parameter : command->parameters) {
    const auto* const list = std::get_if<std::vector<std::string>*>(&parameter.value);
    if (list == nullptr || !parameter.flags().empty()) continue;
    (*list)->assign(dashes + 1, words.end());
    return void(words.erase(dashes, words.end()));
  }
}

// Such as "quorate backups list", as far as it was understood.
std::string name_of_chosen(const CLI::App& parser) {
  const auto chosen = parser.get_subcommands();
  return chosen.empty() ? parser.get_name() : parser.get_name() + " " + name_of_chosen(*chosen.front());
}

const Command* find_chosen(const CLI::App& parser, const std::vector<Command>& commands) {
  for (const Command& command : commands) {
    if (!parser.got_subcommand(command.name)) continue;
    return command.run ? &command : find_chosen(*parser.get_subcommand(command.name), command.subcommands);
  }
  return nullptr;
}

// Of the first word that was not understood; empty if there is none.
std::string explain_unknown(const CLI::App& parser, const Command& command) {
  const std::vector<std::string> unknown = parser.remaining();
  std::vector<std::string> known;
  for (const Command& subcommand : command.subcommands) {
    if (unknown.empty() && parser.got_subcommand(subcommand.name)) {
      return explain_unknown(*parser.get_subcommand(subcommand.name), subcommand);
    }
    known.push_back(subcommand.name);
  }
  if (unknown.empty() || unknown.front() == "--") return "";
  const std::string& word = unknown.front();
  if (!word.starts_with('-')) {
    if (known.empty()) return format("'{}' is one argument too many", word);
    return format("there is no command '{}'{}", word, did_you_mean(word, known));
  }
  known.clear();
  for (const Parameter& parameter : command.parameters) {
    if (!parameter.flags().empty()) known.push_back(parameter.flags().back());
  }
  const std::string flag = word.substr(0, word.find('='));
  return format("there is no flag {}{}", flag, did_you_mean(flag, known));
}

}  // namespace

int run(int argc, char** argv) {
  CLI::App program("Quorate runs etcd clusters on Kubernetes.", "quorate");
  program.set_version_flag("--version", QUORATE_VERSION);
  program.require_subcommand(0, 1);
  program.get_formatter()->label("SUBCOMMAND", "COMMAND");
  program.get_formatter()->label("REQUIRED", "(required)");
  program.get_formatter()->label("Positionals", "Arguments");

  std::vector<Command> commands = commands_for_people();
  for (const Command& command : commands) declare(program, command);
  for (const Command& command : commands_for_pods()) {
    declare(program, commands.emplace_back(command))->group("Commands that Pods, shells and the build run");
  }
  program.footer("Each command has --help, with examples.");

  std::vector<std::string> words = with_leading_flags_last({argv + std::min(argc, 1), argv + argc});
  pass_on_last_words(words, commands);
  std::ranges::reverse(words);
  try {
    program.parse(words);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return program.exit(error);
    const std::string name = name_of_chosen(program);
    const std::string unknown = explain_unknown(program, {.subcommands = commands});
    std::fprintf(stderr, "%s: %s\nSee `%s --help`.\n", name.c_str(), unknown.empty() ? error.what() : unknown.c_str(),
                 name.c_str());
    return static_cast<int>(ExitCode::Usage);
  }

  const Command* command = find_chosen(program, commands);
  if (command == nullptr) {
    std::fputs(program.help().c_str(), stderr);
    return static_cast<int>(ExitCode::Usage);
  }
  const Status outcome = command->run();
  if (outcome) return 0;
  if (const std::string message = outcome.error().message(); !message.empty()) {
    remark(name_of_chosen(program) + ": " + message);
  }
  return static_cast<int>(exit_code_of(outcome.error()));
}

}  // namespace quorate::cli
