#include "lib/base/metrics.h"

#include <algorithm>

#include "lib/base/format.h"

namespace quorate::metrics {

Sample::Sample(Family of, const Labels& labels, double value) : family(of) {
  for (const auto& [name, text] : labels) {
    rest.append(rest.empty() ? "{" : ",").append(name).append("=\"");
    for (const char letter : text) {
      if (letter == '\\' || letter == '"' || letter == '\n') rest += '\\';
      rest += letter == '\n' ? 'n' : letter;
    }
    rest += '"';
  }
  rest += format("{} {}\n", labels.empty() ? "" : "}", value);
}

std::string render(std::vector<Sample> samples) {
  std::ranges::stable_sort(samples, {}, [](const Sample& sample) { return sample.family.name; });
  std::string text;
  std::string_view described;
  for (const auto& [family, rest] : samples) {
    if (std::exchange(described, family.name) != family.name) {
      text += format("# HELP {0} {1}\n# TYPE {0} {2}\n", family.name, family.help,
                     family.name.ends_with("_total") ? "counter" : "gauge");
    }
    text.append(family.name).append(rest);
  }
  return text;
}

}  // namespace quorate::metrics
