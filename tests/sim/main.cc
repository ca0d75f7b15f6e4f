#include <atomic>
#include <charconv>
#include <cstdio>
#include <span>
#include <thread>

#include "sim/history.h"

namespace {

using namespace quorate;

struct Options {
  uint64_t histories = 1;
  uint64_t seed = 1;
  uint64_t stride = 1;
  uint64_t jobs = 1;
  bool keep_going = false;
  bool verbose = false;
};

struct Totals {
  std::atomic<uint64_t> begun = 0;
  std::atomic<int64_t> calls = 0;
  std::atomic<int> failures = 0;
  std::atomic<int> epochs = 0;
  std::atomic<int> promotions = 0;
  std::atomic<int> beyond_repair = 0;
};

std::optional<Options> parse(std::span<char*> arguments) {
  Options options;
  const std::map<std::string_view, uint64_t*> numbers{{"--histories", &options.histories},
                                                      {"--seed", &options.seed},
                                                      {"--stride", &options.stride},
                                                      {"--jobs", &options.jobs}};
  for (size_t index = 1; index < arguments.size(); ++index) {
    const std::string_view name = arguments[index];
    if (name == "--keep-going" || name == "--verbose") {
      (name == "--verbose" ? options.verbose : options.keep_going) = true;
      continue;
    }
    if (!numbers.contains(name) || ++index == arguments.size()) return std::nullopt;
    const std::string_view value = arguments[index];
    const auto read = std::from_chars(value.begin(), value.end(), *numbers.at(name));
    if (read.ec != std::errc() || read.ptr != value.end()) return std::nullopt;
  }
  return options.jobs > 0 && options.histories > 0 ? std::optional(options) : std::nullopt;
}

// In one call, so that the threads' texts stay apart.
void print(const std::string& text) {
  std::puts(text.c_str());
  std::fflush(stdout);
}

void search(const Options& options, Totals& totals) {
  while (options.keep_going || totals.failures == 0) {
    const uint64_t index = totals.begun++;
    if (index >= options.histories) return;
    const uint64_t seed = options.seed + index * options.stride;
    const sim::Outcome outcome = sim::run_history(seed, plan::plan, false);
    totals.calls += outcome.calls;
    totals.epochs += outcome.epochs;
    totals.promotions += outcome.promotions;
    totals.beyond_repair += outcome.beyond_repair ? 1 : 0;
    std::vector<std::string> lines;
    if (options.verbose || (outcome.violation && !options.keep_going)) {
      lines = sim::run_history(seed, plan::plan, true).transcript;
    }
    if (const auto& violation = outcome.violation) {
      lines.push_back(format("seed {} breaks invariant {}: {}", seed, violation->invariant, violation->what));
      ++totals.failures;
    }
    if (!lines.empty()) print(join(lines, "\n"));
  }
}

}  // namespace

int main(int count, char** arguments) {
  const std::optional<Options> options = parse({arguments, static_cast<size_t>(count)});
  if (!options) {
    print(
        "usage: simulate [--histories N] [--seed FIRST] [--stride N] [--jobs N] [--keep-going] [--verbose]\n"
        "  --stride      from one seed to the next; divided by 4, a seed leaves 0 on machines and 2 on nodes;\n"
        "                divided by 20, it leaves 19 for two sites\n"
        "  --jobs        how many histories run at once; at least 1\n"
        "  --keep-going  list every seed that fails, without its transcript\n"
        "  --verbose     print the transcript of every history");
    return 2;
  }
  print(format("seeds {} to {}", options->seed, options->seed + (options->histories - 1) * options->stride));
  Totals totals;
  std::vector<std::jthread> threads(options->jobs);
  for (std::jthread& thread : threads) thread = std::jthread([&] { search(*options, totals); });
  threads.clear();
  if (totals.failures > 0 && !options->keep_going) return 1;
  print(format("{} histories, {} calls, {} failed; {} restores and recoveries; {} promotions; {} lost all their data",
               options->histories, totals.calls.load(), totals.failures.load(), totals.epochs.load(),
               totals.promotions.load(), totals.beyond_repair.load()));
  return totals.failures == 0 ? 0 : 1;
}
