#include "cli/pod_store.h"

#include <algorithm>
#include <mutex>

#include "backup/merge/file.h"
#include "cli/child.h"
#include "hosts/pod_pieces.h"
#include "lib/base/format.h"

// Each message is a line of JSON. A request is {list: prefix} or {open: key}. Its answer is any number of {key, size,
// modified}, or of {bytes} followed by that many, and then {end, code, operation, cause}.
namespace quorate::cli {
namespace {

class FileSource final : public Source {
 public:
  explicit FileSource(merge::File file) : file_(std::move(file)) {}

  Result<size_t> read(std::span<char> buffer) override {
    buffer = buffer.first(std::min<size_t>(buffer.size(), file_.size() - offset_));
    QUORATE_TRY(file_.read(offset_, buffer));
    offset_ += std::ssize(buffer);
    return buffer.size();
  }

 private:
  merge::File file_;
  int64_t offset_ = 0;
};

class PodStore final : public stores::Store {
 public:
  PodStore(std::unique_ptr<Child> kubectl, std::string pod, std::string scratch, const std::stop_token& stop)
      : kubectl_(std::move(kubectl)),
        pod_(std::move(pod)),
        scratch_(std::move(scratch)),
        stop_(stop),
        on_stop_(stop, [this] { kubectl_->hang_up(); }) {}

  Result<std::vector<stores::Entry>> list(const std::string& prefix) override {
    std::vector<stores::Entry> entries;
    QUORATE_TRY(visit(prefix, [&](stores::Entry& entry) {
      entries.push_back(std::move(entry));
      return Status();
    }));
    std::ranges::sort(entries, {}, &stores::Entry::key);
    return entries;
  }

  Status visit(const std::string& prefix, const Visitor& visitor) override {
    return ask({{"list", prefix}}, [&](const json::value& part) {
      stores::Entry entry{json::text(part, "/key"), json::integer(part, "/size"),
                          Time(Duration(json::integer(part, "/modified")))};
      return visitor(entry);
    });
  }

  Result<std::unique_ptr<Source>> open(const std::string& key) override {
    auto file = merge::File::scratch(scratch_);
    QUORATE_TRY(file);
    std::string chunk;
    QUORATE_TRY(ask({{"open", key}}, [&](const json::value& part) -> Status {
      chunk.resize(std::clamp<int64_t>(json::integer(part, "/bytes"), 0, api::kMebibyte));
      return kubectl_->read(chunk) == chunk.size() ? file->append(chunk) : cut_off();
    }));
    QUORATE_TRY(file->flush());
    return std::unique_ptr<Source>(std::make_unique<FileSource>(*std::move(file)));
  }

  Result<std::unique_ptr<Sink>> create(const std::string& /*key*/) override { return read_only(); }
  Status remove(const std::string& /*key*/) override { return read_only(); }
  Status sweep(const std::string& /*prefix*/, Time /*before*/) override { return read_only(); }

 private:
  static Error read_only() { return {Code::StoreRefused, "", "a store is only read through a member"}; }

  Status cut_off() {
    if (stop_.stop_requested()) return Error{Code::Cancelled, "", "interrupted"};
    const Status ending = kubectl_->finish();
    return Error{Code::StoreUnreachable, "read the store through " + pod_,
                 ending ? "kubectl exec has ended" : ending.error().cause};
  }

  Status ask(const json::object& request, const std::function<Status(const json::value&)>& take_part) {
    const std::scoped_lock lock(mutex_);
    QUORATE_TRY(broken_);
    if (!kubectl_->write(json::dump(request) + '\n')) return broken_ = cut_off();
    while (true) {
      const auto part = json::parse(kubectl_->read_line().value_or(""));
      if (!part) return broken_ = cut_off();
      if (json::flag(*part, "/end")) {
        const Error error{parse_code(json::text(*part, "/code")), json::text(*part, "/operation"),
                          json::text(*part, "/cause")};
        return error.code == Code::None ? Status() : error;
      }
      // The rest of this answer would pass for the next one.
      QUORATE_TRY(broken_ = take_part(*part));
    }
  }

  std::unique_ptr<Child> kubectl_;
  std::string pod_;
  std::string scratch_;
  std::stop_token stop_;
  std::stop_callback<std::function<void()>> on_stop_;
  std::mutex mutex_;
  Status broken_;
};

bool runs_capture(const json::value& pod) {
  return std::ranges::any_of(json::items(pod, "/status/containerStatuses"), [](const json::value& it) {
    return json::text(it, "/name") == "backup" && !json::at(it, "/state/running").is_null();
  });
}

}  // namespace

Result<std::shared_ptr<stores::Store>> open_through_member(const Cluster& cluster, const KubectlFlags& flags,
                                                           const std::string& scratch, const std::stop_token& stop) {
  auto pods = cluster.pods();
  QUORATE_TRY(pods);
  std::erase_if(*pods, std::not_fn(runs_capture));
  if (pods->empty())
    return Error{Code::StoreUnreachable, "", "no member runs in a Pod through which the store could be read"};
  // A follower has less to do.
  const std::string leader = json::text(cluster.object(), "/status/leader");
  const kube::Ref pod = kube::ref_of(std::ranges::max(*pods, {}, [&](const json::value& it) {
    return std::pair(kube::condition_is_true(it, "Ready"), kube::name_of(it) != leader);
  }));
  std::vector<std::string> command =
      flags.command({"exec", "--stdin", "--namespace=" + pod.ns, pod.name, "--container=backup"});
  command.insert(command.end(), {"--", hosts::kAgentPath, "share-store", hosts::kOrderFileFlag});
  auto kubectl = Child::start(std::move(command));
  if (!kubectl) return Error{Code::StoreUnreachable, "read the store through " + pod.name, kubectl.error().cause};
  return std::shared_ptr<stores::Store>(std::make_shared<PodStore>(*std::move(kubectl), pod.name, scratch, stop));
}

}  // namespace quorate::cli
