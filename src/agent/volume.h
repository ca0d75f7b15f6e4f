#pragma once

#include <string>

#include "agent/record.h"
#include "lib/base/files.h"

namespace quorate::agent {

// A member's volume, locked against other agents while this lives. Nothing is ever written to a Foreign one.
class Volume {
 public:
  // Claims a volume that has no record yet. Fails with VolumeBusy while another agent holds it.
  static Result<Volume> open(const std::string& path, const std::string& cluster, const std::string& member);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const Record& record() const { return record_; }
  // Empty unless the volume is Foreign.
  [[nodiscard]] const std::string& why_foreign() const { return why_foreign_; }
  [[nodiscard]] int64_t free_bytes() const { return free_bytes_; }

  // For an order: it holds only once it is durable.
  Status save(Record record);
  // For what has happened already: it holds at once, and inspect() keeps trying to make it durable.
  void note(Record record);

  // Looks at the disk. A log that has appeared uses up the start authorization, and one that has gone is Lost for good.
  // Fails when it cannot tell.
  Status inspect();

 private:
  Volume(std::string path, Descriptor lock) : path_(std::move(path)), lock_(std::move(lock)) {}

  [[nodiscard]] std::string record_file() const { return path_ + "/quorate.json"; }
  void disown(std::string reason);
  Status follow_log();

  std::string path_;
  Descriptor lock_;
  Record record_;
  bool unsaved_ = false;
  std::string why_foreign_;
  int64_t free_bytes_ = 0;
};

}  // namespace quorate::agent
