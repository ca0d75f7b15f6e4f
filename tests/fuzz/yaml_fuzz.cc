#include "fuzz/target.h"
#include "lib/kube/yaml.h"

// YAML is refused, or gives documents that read back the same, both as JSON and as YAML.
namespace quorate::fuzz {

std::vector<std::string> seeds() {
  return {"a: [yes, 'no', ~, 0x10, 010, -3, 1.5e3, 3.5.30, !!str 1, \"\\t\\u00e9\\x01\"]\n---\n? b\n: - c\n  - {}\n",
          "z: &z {a: 1, b: &b [1]}\nc: {b: *b, <<: [*z]}\ntext: |\n  one\n   two\nfolded: >-\n  one\n  two # not\n",
          kube::to_yaml(required(json::parse(samples("resources-v1", "task").front())))};
}

void check(std::string_view input) {
  const auto documents = kube::parse_yaml_documents(input);
  require_refusal_among(documents, {Code::InvalidYAML});
  if (!documents) return;
  for (const json::value& document : *documents) {
    require_success(json::parse(json::dump(document)));
    require(required(kube::parse_yaml(kube::to_yaml(document))) == document, "a document reads back the same");
  }
}

}  // namespace quorate::fuzz
