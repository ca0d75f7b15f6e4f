#include "backup/druid/resources.h"

namespace quorate::druid {
namespace {

constexpr int kFormat = 1;

}  // namespace

std::string write_recipes(const std::vector<Recipe>& recipes) {
  json::array secrets;
  for (const Recipe& recipe : recipes) {
    json::array parts;
    for (const auto& [secret, keys] : recipe.parts) {
      parts.emplace_back(json::object{{"secret", secret}, {"keys", json::from_strings(keys)}});
    }
    secrets.emplace_back(
        json::object{{"name", recipe.name}, {"parts", parts}, {"entries", json::from_strings(recipe.entries)}});
  }
  return json::dump(json::object{{"format", kFormat}, {"secrets", secrets}});
}

std::vector<Recipe> read_recipes(const std::string& text) {
  const auto stored = json::parse(text);
  std::vector<Recipe> recipes;
  if (!stored || json::integer(*stored, "/format") != kFormat) return recipes;
  for (const json::value& secret : json::items(*stored, "/secrets")) {
    Recipe& recipe = recipes.emplace_back(Recipe{json::text(secret, "/name"), {}, json::strings(secret, "/entries")});
    for (const json::value& part : json::items(secret, "/parts")) {
      recipe.parts.push_back({json::text(part, "/secret"), json::strings(part, "/keys")});
    }
  }
  return recipes;
}

}  // namespace quorate::druid
