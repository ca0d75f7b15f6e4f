#include "backup/druid/delta.h"

#include <openssl/evp.h>

#include <boost/json/basic_parser_impl.hpp>
#include <cstring>
#include <limits>

#include "backup/merge/sha256.h"
#include "lib/base/format.h"

namespace quorate::druid {
namespace {

using boost::json::error_code;
using boost::json::string_view;

constexpr size_t kChunkSize = 256 << 10;
constexpr size_t kHashSize = merge::Sha256::kSize;

Error damaged(std::string cause) { return {Code::Damaged, "", std::move(cause)}; }

// base64_decode() would copy the text and allocate, for each of millions of values.
bool decode_base64(std::string_view text, std::string& bytes) {
  if (text.size() % 4 != 0) return false;
  bytes.resize(text.size() / 4 * 3);
  const int size = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                                   reinterpret_cast<const unsigned char*>(text.data()), static_cast<int>(text.size()));
  if (size != std::ssize(bytes)) return false;
  // OpenSSL decodes padding as zeros.
  if (text.ends_with('=')) bytes.pop_back();
  if (text.ends_with("==")) bytes.pop_back();
  return true;
}

// Most events share their second with the one before, and parse_time() is slow.
class TimeReader {
 public:
  std::optional<Time> read(std::string_view text) {
    const size_t dot = std::min(text.find('.'), text.size());
    const size_t zone = std::min(text.find_first_not_of("0123456789", dot + 1), text.size());
    if (text.find('.', zone) != std::string_view::npos) return std::nullopt;
    if (std::string second = std::string(text.substr(0, dot)).append(text.substr(zone)); second != second_text_) {
      const auto parsed = parse_time(second);
      if (!parsed) return std::nullopt;
      second_ = *parsed;
      second_text_ = std::move(second);
    }
    int milliseconds = 0;
    for (size_t place = dot + 1; place <= dot + 3; ++place) {
      milliseconds = milliseconds * 10 + (place < zone ? text[place] - '0' : 0);
    }
    return second_ + Duration(milliseconds);
  }

 private:
  std::string second_text_ = "1970-01-01T00:00:00Z";
  Time second_;
};

// Boost.JSON's handler for [{"etcdEvent": {"type": 1, "kv": {"key": ..., ...}}, "time": ...}, ...].
class Events {
 public:
  static constexpr size_t max_array_size = std::numeric_limits<size_t>::max();
  static constexpr size_t max_object_size = 100;
  static constexpr size_t max_key_size = 100;
  static constexpr size_t max_string_size = 64 << 20;

  explicit Events(merge::ChangeVisitor visit) : visit_(std::move(visit)) {}

  // Why the visitor stopped the parser, if it did.
  [[nodiscard]] const Status& visited() const { return visited_; }

  bool on_array_begin(error_code& error) { return enter(depth_ == 0 ? Field::Events : Field::Other, error); }
  bool on_array_end(size_t /*size*/, error_code& /*error*/) { return leave(); }

  bool on_object_begin(error_code& error) {
    if (depth_ == 1) {
      change_ = {};
      key_.clear();
      value_.clear();
      return enter(Field::Element, error);
    }
    const bool is_known = field_ == Field::Event || field_ == Field::Entry;
    return enter(is_known ? std::exchange(field_, Field::Other) : Field::Other, error);
  }

  bool on_object_end(size_t /*size*/, error_code& error) {
    leave();
    if (depth_ != 1) return true;
    if (key_.empty() || change_.entry.mod_revision <= 0) return accept(false, error);
    change_.entry.key = key_;
    change_.entry.value = value_;
    visited_ = visit_(change_);
    return accept(visited_.ok(), error);
  }

  bool on_key_part(string_view part, size_t /*size*/, error_code& /*error*/) { return keep(part); }
  bool on_key(string_view last, size_t /*size*/, error_code& /*error*/) {
    field_ = field_named(within_.at(depth_), whole(last));
    parts_.clear();
    return true;
  }

  bool on_string_part(string_view part, size_t /*size*/, error_code& /*error*/) { return keep(part); }
  bool on_string(string_view last, size_t /*size*/, error_code& error) {
    const bool is_good = take_text(whole(last));
    parts_.clear();
    return accept(is_good, error);
  }

  bool on_int64(int64_t number, string_view /*text*/, error_code& error) {
    switch (field_) {
      case Field::CreateRevision: change_.entry.create_revision = number; return true;
      case Field::ModRevision: change_.entry.mod_revision = number; return true;
      case Field::Version: change_.entry.version = number; return true;
      case Field::Lease: change_.entry.lease = number; return true;
      case Field::Type: change_.deleted = number == 1; return accept(number == 0 || number == 1, error);
      default: return skip(error);
    }
  }

  // A number that is not exactly an int64 is never rounded to one.
  bool on_uint64(uint64_t /*number*/, string_view /*text*/, error_code& error) { return skip(error); }
  bool on_double(double /*number*/, string_view /*text*/, error_code& error) { return skip(error); }
  bool on_bool(bool /*flag*/, error_code& error) { return skip(error); }
  bool on_null(error_code& error) { return skip(error); }

  static bool on_document_begin(error_code& /*error*/) { return true; }
  static bool on_document_end(error_code& /*error*/) { return true; }
  static bool on_number_part(string_view /*part*/, error_code& /*error*/) { return true; }
  static bool on_comment_part(string_view /*part*/, error_code& /*error*/) { return true; }
  static bool on_comment(string_view /*last*/, error_code& /*error*/) { return true; }

 private:
  enum class Field {
    Other,
    Events,
    Element,
    Event,
    Time,
    Type,
    Entry,
    Key,
    Value,
    CreateRevision,
    ModRevision,
    Version,
    Lease
  };

  static Field field_named(Field parent, std::string_view name) {
    struct Known {
      Field parent;
      std::string_view name;
      Field field;
    };
    static constexpr std::array<Known, 10> kKnown{{{Field::Element, "etcdEvent", Field::Event},
                                                   {Field::Element, "time", Field::Time},
                                                   {Field::Event, "type", Field::Type},
                                                   {Field::Event, "kv", Field::Entry},
                                                   {Field::Entry, "key", Field::Key},
                                                   {Field::Entry, "value", Field::Value},
                                                   {Field::Entry, "create_revision", Field::CreateRevision},
                                                   {Field::Entry, "mod_revision", Field::ModRevision},
                                                   {Field::Entry, "version", Field::Version},
                                                   {Field::Entry, "lease", Field::Lease}}};
    for (const Known& known : kKnown) {
      if (known.parent == parent && known.name == name) return known.field;
    }
    return Field::Other;
  }

  static bool accept(bool is_good, error_code& error) {
    if (!is_good) error = boost::json::error::syntax;
    return is_good;
  }

  // Only a field that is not known may hold something unexpected.
  bool skip(error_code& error) const { return accept(depth_ > 1 && field_ == Field::Other, error); }

  bool enter(Field container, error_code& error) {
    if (container == Field::Other && !skip(error)) return false;
    if (depth_ + 1 == within_.size()) return accept(false, error);
    within_.at(++depth_) = container;
    return true;
  }

  bool leave() {
    --depth_;
    field_ = Field::Other;
    return true;
  }

  bool keep(string_view part) {
    parts_.append(part.data(), part.size());
    return true;
  }

  std::string_view whole(string_view last) {
    if (parts_.empty()) return {last.data(), last.size()};
    keep(last);
    return parts_;
  }

  bool take_text(std::string_view text) {
    if (field_ == Field::Key) return decode_base64(text, key_);
    if (field_ == Field::Value) return decode_base64(text, value_);
    if (field_ != Field::Time) return depth_ > 1 && field_ == Field::Other;
    const auto time = times_.read(text);
    change_.time = time.value_or(Time());
    return time.has_value();
  }

  merge::ChangeVisitor visit_;
  Status visited_;
  std::array<Field, 16> within_{};  // what each open array or object is, by depth
  size_t depth_ = 0;
  Field field_ = Field::Other;  // whose value comes next
  std::string parts_;           // of a text that a chunk or an escape divides
  TimeReader times_;
  merge::Change change_;
  std::string key_;
  std::string value_;
};

// Hands on all but the trailing hash, and checks that.
Status read_hashed(Source& content, int64_t limit, const std::function<Status(std::string_view)>& take) {
  merge::Sha256 hash;
  std::string buffer(kChunkSize, '\0');
  size_t held = 0;
  for (int64_t total = 0; total <= limit;) {
    const auto count = content.read(std::span(buffer).subspan(held));
    QUORATE_TRY(count);
    if (*count == 0) {
      const merge::Sha256::Digest digest = hash.finish();
      if (std::string_view(buffer.data(), held) == std::string_view(digest.data(), digest.size())) return {};
      return damaged("it is truncated or altered: its SHA-256 does not match");
    }
    total += static_cast<int64_t>(*count);
    held += *count;
    if (held <= kHashSize) continue;
    const std::string_view payload(buffer.data(), held - kHashSize);
    hash.add(payload);
    QUORATE_TRY(take(payload));
    std::memmove(buffer.data(), buffer.data() + payload.size(), kHashSize);
    held = kHashSize;
  }
  return damaged(format("it unpacks to more than {} bytes", limit));
}

}  // namespace

Status read_delta(Source& content, int64_t first_revision, int64_t last_revision, const merge::ChangeVisitor& visit,
                  int64_t limit) {
  const auto lacks = [](int64_t revision) { return damaged(format("it lacks revision {}", revision)); };
  int64_t reached = 0;
  boost::json::basic_parser<Events> parser(boost::json::parse_options(), [&](const merge::Change& change) -> Status {
    const int64_t revision = change.entry.mod_revision;
    if (revision < reached) return damaged(format("its revisions go back from {} to {}", reached, revision));
    // etcd makes no revision without a change, so a jump means that the watch lost some.
    const int64_t next = std::max(reached + 1, first_revision);
    if (revision > next) return lacks(next);
    reached = revision;
    return revision >= first_revision && revision <= last_revision ? visit(change) : Status();
  });

  // After a flaw in the JSON the rest is still read, since a wrong hash would explain it.
  error_code error;
  QUORATE_TRY(read_hashed(content, limit, [&](std::string_view text) -> Status {
    if (!error && parser.write_some(true, text.data(), text.size(), error) < text.size() && !error) {
      error = boost::json::error::extra_data;
    }
    return parser.handler().visited().failed_with(Code::Damaged) ? Status() : parser.handler().visited();
  }));
  QUORATE_TRY(parser.handler().visited());
  if (!error && !parser.done()) parser.write_some(false, nullptr, 0, error);
  if (error == boost::json::error::string_too_large) {
    return damaged(format("it has a key or a value of more than {} bytes", Events::max_string_size / 4 * 3));
  }
  if (error) return damaged("it is not a list of etcd's events: " + error.message());
  if (reached < last_revision) return lacks(std::max(reached + 1, first_revision));
  return {};
}

}  // namespace quorate::druid
