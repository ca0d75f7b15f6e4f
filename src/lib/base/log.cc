#include "lib/base/log.h"

#include <boost/json/serialize.hpp>
#include <cstdio>

#include "lib/base/format.h"
#include "lib/base/time.h"

namespace quorate {

Log Log::with(std::string key, std::string value) const {
  Log log = *this;
  log.context_.emplace_back(std::move(key), std::move(value));
  return log;
}

void Log::write(std::string_view level, std::string_view message) const {
  const Time now = wall_clock();
  std::string stamp = format_time(now);
  stamp.insert(stamp.size() - 1, format(".{:03}", now.time_since_epoch().count() % 1000));
  boost::json::object line{{"ts", stamp}, {"level", level}, {"msg", message}};
  for (const auto& [key, value] : context_) line[key] = value;
  std::fputs((boost::json::serialize(line) + '\n').c_str(), stderr);
}

}  // namespace quorate
