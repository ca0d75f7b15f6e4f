#include "cli/output.h"

#include <cstdio>

#include "cli/arguments.h"
#include "lib/base/format.h"
#include "lib/kube/yaml.h"

namespace quorate::cli {

Parameters Output::parameters() { return {{"-o,--output json|yaml", &kind, "Print the result for a program."}}; }

Status Output::check() const {
  if (is_text() || kind == "json" || kind == "yaml") return {};
  return invalid_flag(format("--output '{}' is neither json nor yaml", kind));
}

void Output::print(const json::value& document) const {
  std::fputs((kind == "yaml" ? kube::to_yaml(document) : json::dump(document) + '\n').c_str(), stdout);
}

void ListPrinter::add(json::value item) {
  if (yaml_) {
    json::array one;
    one.push_back(std::move(item));
    std::fputs(kube::to_yaml(one).c_str(), stdout);
  } else {
    std::fputs(((empty_ ? "[\n" : ",\n") + json::dump(item)).c_str(), stdout);
  }
  empty_ = false;
}

void ListPrinter::finish() const {
  if (empty_ || !yaml_) std::fputs(empty_ ? "[]\n" : "\n]\n", stdout);
}

}  // namespace quorate::cli
