#include "backup/druid/decompress.h"
#include "backup/druid/delta.h"
#include "fuzz/target.h"
#include "support/druid_writer.h"

// The JSON of etcd-druid's delta, after a byte each for its first revision, their count, and the size of reads.
namespace quorate::fuzz {
namespace {

using namespace test::druid_writer;

// The changes, written as events again.
Result<std::vector<std::string>> events_in(std::string_view text, int64_t first, int64_t last, size_t piece) {
  const std::string content = with_hash(std::string(text));
  Pieces source(content, piece);
  std::vector<std::string> events;
  int64_t reached = first - 1;
  const Status read = druid::read_delta(source, first, last, [&](merge::Change change) -> Status {
    const int64_t revision = change.entry.mod_revision;
    require(revision >= first && (revision == reached || revision == reached + 1), "revisions follow each other");
    reached = revision;
    require_writable(change.time);
    change.time = std::max(change.time, Time());  // the writer knows no earlier time
    events.push_back(event(change));
    return {};
  });
  require_refusal_among(read, {Code::Damaged});
  QUORATE_TRY(read);
  require(reached == last, "it holds what its name says");
  return events;
}

}  // namespace

std::vector<std::string> seeds() {
  const Time time(1798192515437ms);
  const std::string put = event({{"key", 2, 5, 3, "value", 7}, false, time});
  const std::string deletion = event({{.key = "gone", .mod_revision = 6}, true, time + 1s});
  const std::string packed = samples("druid-backups/gzip", "Incr-00000173-00000183").front();
  std::string real = required(drain(*druid::decompress(std::make_unique<Pieces>(packed), druid::Compression::Gzip)));
  real.resize(real.size() - merge::Sha256::kSize);
  return {format("\4\1\7[{},{}]", put, deletion), "\xac\x0a\xff" + real,
          format("\4{}\7[{}{}]", '\0', put.substr(0, put.size() - 1), R"(,"later":[1.5e3,{"a":null},true,"\u00e9"]})")};
}

void check(std::string_view input) {
  const int64_t first = 1 + take_byte(input);
  const int64_t last = first + take_byte(input);
  const size_t piece = 1 + take_byte(input);
  const auto slowly = events_in(input, first, last, piece);
  const auto quickly = events_in(input, first, last, std::string_view::npos);
  require(slowly ? quickly && *slowly == *quickly : !quickly, "the size of reads makes no difference");
  if (!quickly) return;
  require(required(events_in("[" + join(*quickly, ",") + "]", first, last, std::string_view::npos)) == *quickly,
          "the changes read back the same");
}

}  // namespace quorate::fuzz
