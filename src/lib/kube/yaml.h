#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lib/base/json.h"
#include "lib/base/result.h"

// YAML as Kubernetes reads it (1.1: a bare `yes` is true). Key order is kept both ways.
namespace quorate::kube {

// The first document. Fails with InvalidYAML, which gives the place and never quotes the text.
Result<json::value> parse_yaml(std::string_view text);
// Every document that is not empty.
Result<std::vector<json::value>> parse_yaml_documents(std::string_view text);

// In block style, ending with a newline. A string that would read as something else is quoted.
std::string to_yaml(const json::value& document);

}  // namespace quorate::kube
