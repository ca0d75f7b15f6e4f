#include "lib/kube/yaml.h"

#include <yaml-cpp/emitter.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <array>
#include <bit>
#include <boost/locale/utf.hpp>
#include <charconv>
#include <map>
#include <optional>
#include <sstream>

#include "lib/base/format.h"

namespace quorate::kube {
namespace {

constexpr size_t kMaxDepth = 200;
constexpr size_t kMaxMebibytes = 8;
// Aliases of aliases grow exponentially, and each anchor keeps a copy of all that is inside it.
constexpr size_t kMaxCopiedMebibytes = 4;

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, text) != words.end();
}

template <typename Number, typename... Base>
std::optional<Number> read_whole(std::string_view text, Base... base) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base...);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

std::optional<json::value> read_number(std::string_view text) {
  const int sign = text.starts_with('-') ? -1 : 1;
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  if (text.find_first_of("0123456789.") != 0) return std::nullopt;

  const bool has_prefix = text.starts_with("0x") || text.starts_with("0o");
  const int base = text.starts_with("0x") ? 16 : (text.starts_with('0') ? 8 : 10);
  if (const auto whole = read_whole<uint64_t>(text.substr(has_prefix ? 2 : 0), base); whole && *whole <= INT64_MAX) {
    return json::value(sign * static_cast<int64_t>(*whole));
  }
  if (const auto real = read_whole<double>(text)) return json::value(sign * *real);
  return std::nullopt;
}

// What a scalar means when it has no quotes.
json::value read_plain(std::string_view text) {
  if (is_one_of(text, {"", "~", "null", "Null", "NULL"})) return nullptr;
  if (is_one_of(text, {"true", "True", "TRUE", "yes", "Yes", "YES", "y", "Y", "on", "On", "ON"})) return true;
  if (is_one_of(text, {"false", "False", "FALSE", "no", "No", "NO", "n", "N", "off", "Off", "OFF"})) return false;
  if (auto number = read_number(text)) return std::move(*number);
  return json::value(text);
}

// yaml-cpp would read anything, and write U+FFFD for what is not UTF-8 or is a noncharacter.
bool is_unicode(std::string_view text) {
  namespace utf = boost::locale::utf;
  for (const char* next = text.begin(); next != text.end();) {
    const utf::code_point point = utf::utf_traits<char>::decode(next, text.end());
    if (!utf::is_valid_codepoint(point) || (point >= 0xFDD0 && point <= 0xFDEF) || (point & 0xFFFEU) == 0xFFFE)
      return false;
  }
  return true;
}

size_t depth_of(const json::value& node) {
  if (!node.is_structured()) return 0;
  size_t inner = 0;
  for (const json::value& element : json::items(node, "")) inner = std::max(inner, depth_of(element));
  if (const json::object* members = node.if_object()) {
    for (const auto& member : *members) inner = std::max(inner, depth_of(member.value()));
  }
  return inner + 1;
}

// Builds one document from the parser's events, which keeps the order of keys and lets limits be set.
class Builder final : public YAML::EventHandler {
 public:
  json::value document;

  void OnDocumentStart(const YAML::Mark& mark) override {
    // At a stray comma, yaml-cpp would find empty documents for ever.
    if (std::exchange(document_start_, mark.pos) == mark.pos) throw YAML::ParserException(mark, "unexpected text");
  }
  void OnDocumentEnd() override { anchors_.clear(); }

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { add(mark, anchor, nullptr); }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    if (!is_unicode(text)) throw YAML::ParserException(mark, "it is not text in UTF-8");
    const bool is_text = tag == "!" || tag == "tag:yaml.org,2002:str" || expects_key();
    add(mark, anchor, is_text ? json::value(text) : read_plain(text));
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto original = anchors_.find(anchor);
    if (original == anchors_.end()) throw YAML::ParserException(mark, "an alias is inside its own anchor");
    check_depth(mark, depth_of(original->second));
    add(mark, YAML::NullAnchor, copy(mark, original->second));
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(mark, anchor, json::array());
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(mark, anchor, json::object());
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Collection {
    YAML::Mark mark;
    YAML::anchor_t anchor;
    json::value content;
    std::optional<std::string> key;
  };

  [[nodiscard]] bool expects_key() const {
    return !open_.empty() && open_.back().content.is_object() && !open_.back().key;
  }

  void check_depth(const YAML::Mark& mark, size_t further) const {
    if (open_.size() + further <= kMaxDepth) return;
    throw YAML::ParserException(mark, format("it is nested more than {} deep", kMaxDepth));
  }

  json::value copy(const YAML::Mark& mark, const json::value& node) {
    copied_bytes_ += json::dump(node).size();
    if (copied_bytes_ <= kMaxCopiedMebibytes << 20) return node;
    throw YAML::ParserException(mark, format("anchors and aliases come to more than {} MiB", kMaxCopiedMebibytes));
  }

  void open(const YAML::Mark& mark, YAML::anchor_t anchor, json::value empty) {
    check_depth(mark, 1);
    open_.push_back({mark, anchor, std::move(empty)});
  }

  void close() {
    Collection done = std::move(open_.back());
    open_.pop_back();
    add(done.mark, done.anchor, std::move(done.content));
  }

  void add(const YAML::Mark& mark, YAML::anchor_t anchor, json::value node) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = copy(mark, node);
    if (open_.empty()) {
      document = std::move(node);
    } else if (json::array* elements = open_.back().content.if_array()) {
      elements->push_back(std::move(node));
    } else if (expects_key()) {
      if (!node.is_string()) throw YAML::ParserException(mark, "a key must be a string");
      open_.back().key.emplace(node.get_string());
    } else if (const std::string key = *std::exchange(open_.back().key, std::nullopt);
               key == "<<" && node.is_structured()) {
      merge(node, open_.back().content.get_object());
    } else {
      open_.back().content.get_object()[key] = std::move(node);
    }
  }

  static void merge(const json::value& defaults, json::object& members) {
    for (const json::value& each : json::items(defaults, "")) merge(each, members);
    if (!defaults.is_object()) return;
    for (const auto& member : defaults.get_object()) members.emplace(member.key(), member.value());
  }

  std::vector<Collection> open_;
  std::map<YAML::anchor_t, json::value> anchors_;
  size_t copied_bytes_ = 0;
  int document_start_ = -1;
};

// Other readers know more numbers than read_plain() does: 1_000, 0b1, 1:30, .inf, and dates.
bool needs_quotes(std::string_view text) {
  if (!read_plain(text).is_string() || is_one_of(text, {"=", "<<", "?"}) || text.starts_with("---")) return true;
  if (text.find_first_of("0123456789+-.") != 0) return false;
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  return is_one_of(text, {".inf", ".Inf", ".INF", ".nan", ".NaN", ".NAN"}) ||
         text.find_first_not_of("0123456789abcdefABCDEFxXoO_:.+-TtZ ") == std::string_view::npos;
}

// yaml-cpp writes every literal block as `|`, which reads back with one newline last and no indent first.
bool suits_literal_block(std::string_view text) {
  const auto is_ordinary = [](char letter) { return letter == '\n' || (letter >= ' ' && letter <= '~'); };
  return text.ends_with('\n') && !text.ends_with("\n\n") && text.find_first_of(" \n") != 0 &&
         std::ranges::all_of(text, is_ordinary);
}

void emit_text(YAML::Emitter& out, std::string_view text) {
  const auto is_control = [](unsigned char letter) { return letter < ' ' || letter == 0x7F; };
  if (needs_quotes(text) || std::ranges::any_of(text, is_control)) out << YAML::DoubleQuoted;
  out << std::string(text);
}

// With a point, which YAML 1.1 needs in order to see a number in 1e+20.
std::string real_text(double number) {
  std::array<char, 32> digits{};
  std::string text(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
  if (text.find('.') == std::string::npos) text.insert(std::min(text.find('e'), text.size()), ".0");
  return text;
}

void emit(YAML::Emitter& out, const json::value& node) {
  if (const json::object* members = node.if_object()) {
    out << (members->empty() ? YAML::Flow : YAML::Block) << YAML::BeginMap;
    for (const auto& member : *members) {
      emit_text(out << YAML::Key, member.key());
      emit(out << YAML::Value, member.value());
    }
    out << YAML::EndMap;
  } else if (const json::array* elements = node.if_array()) {
    out << (elements->empty() ? YAML::Flow : YAML::Block) << YAML::BeginSeq;
    for (const json::value& element : *elements) emit(out, element);
    out << YAML::EndSeq;
  } else if (node.is_string() && suits_literal_block(node.get_string())) {
    // The line break that follows the block is its last.
    out << YAML::Literal << std::string(node.get_string().subview(0, node.get_string().size() - 1));
  } else if (node.is_string()) {
    emit_text(out, node.get_string());
  } else if (node.is_null()) {
    out << YAML::LowerNull << YAML::Null;
  } else {
    out << (node.is_double() ? real_text(node.get_double()) : json::dump(node));
  }
}

}  // namespace

Result<std::vector<json::value>> parse_yaml_documents(std::string_view text) {
  if (text.size() > kMaxMebibytes << 20) {
    return Error{Code::InvalidYAML, "parse YAML", format("it is larger than {} MiB", kMaxMebibytes)};
  }
  std::vector<json::value> documents;
  try {
    std::istringstream input{std::string(text)};
    YAML::Parser parser(input);
    Builder builder;
    while (parser.HandleNextDocument(builder)) {
      if (!builder.document.is_null()) documents.push_back(std::move(builder.document));
    }
  } catch (const YAML::Exception& failure) {
    // What follows a colon is quoted from the text, which may hold a token.
    const std::string problem = failure.msg.substr(0, failure.msg.find(':'));
    return Error{Code::InvalidYAML, "parse YAML",
                 format("line {}, column {}: {}", failure.mark.line + 1, failure.mark.column + 1, problem)};
  }
  return documents;
}

Result<json::value> parse_yaml(std::string_view text) {
  auto documents = parse_yaml_documents(text);
  QUORATE_TRY(documents);
  return documents->empty() ? json::value() : std::move(documents->front());
}

std::string to_yaml(const json::value& document) {
  YAML::Emitter out;
  emit(out, document);
  return std::string(out.c_str(), out.size()) + '\n';
}

}  // namespace quorate::kube
