#include <filesystem>

#include "integration/cli/matchers.h"
#include "support/backed_up_etcd.h"

// `render`, and what the commands with --local make of its files while no agent runs.
namespace quorate::cli {
namespace {

using namespace test::backed_up;
namespace fs = std::filesystem;

class Render : public testing::Test {
 protected:
  [[nodiscard]] Ending render(const std::string& spec) const {
    const std::string manifest =
        "\xEF\xBB\xBF# A comment.\r\nkind: EtcdCluster\r\nmetadata: {name: main}\r\nspec: " + spec;
    return run_program(
        {"render", "-f", "-", "--address", "127.77.0.1", "--agent-image", "agent", "--root", root_.path()},
        {.input = manifest});
  }
  [[nodiscard]] Ending local(const std::string& command) const {
    return run_program({command, "--local", "--root", root_.path()});
  }

  const maintenance::ScratchFolder root_ = new_folder();
};

TEST_F(Render, ABadManifestIsNamedAndWritesNothing) {
  EXPECT_THAT(render("{}"), Fails(2, "must have spec.hosts.nodes"));
  EXPECT_THAT(render("{hosts: {nodes: {dataDir: /a/b}}}"), Fails(2, "no field spec.hosts.nodes.dataDir"));
  EXPECT_THAT(render("{hosts: {nodes: {}}, replicas: 2}"), Fails(2, "1, 3, 5 or 7"));
  EXPECT_THAT(render("{hosts: {nodes: {}}, etcd: {flags: {data-dir: x}}}"), Fails(2, "data-dir"));
  EXPECT_THAT(render("{hosts: {nodes: {}}, tls: {peer: {caSecretRef: {name: own}}}}"), Fails(2, "spec.tls.peer"));
  EXPECT_TRUE(fs::is_empty(root_.path()));
  EXPECT_THAT(local("status"), Fails(4, "holds no cluster"));
}

TEST_F(Render, ItNeverOverwritesAndKeepsKeysOutOfTheManifest) {
  const std::string spec = "{hosts: {nodes: {clientPort: 42379}}}";
  EXPECT_THAT(render(spec), Prints("--etcd-servers=https://127.77.0.1:42379"));
  const std::string record = must(read_file(root_ / "var/lib/etcd/quorate.json"));
  EXPECT_THAT(render(spec), Fails(3, "already holds a member"));
  EXPECT_EQ(must(read_file(root_ / "var/lib/etcd/quorate.json")), record);

  const std::string manifest = must(read_file(root_ / "etc/kubernetes/manifests/quorate-main.yaml"));
  EXPECT_THAT(manifest, HasSubstr("--control-port=42382"));
  EXPECT_THAT(manifest, Not(HasSubstr("PRIVATE KEY")));
  EXPECT_THAT(manifest, Not(HasSubstr(must(read_file(root_ / "var/lib/quorate/main/control/token")))));

  EXPECT_THAT(local("status"), Prints("its agent does not answer at 127.77.0.1"));
  EXPECT_THAT(local("recover"), Fails(3, "assumeDead: [main-0]"));
  must(write_file_durably(root_ / "var/lib/quorate/main/rescue.json", R"({"format":2})"));
  EXPECT_THAT(local("status").err, HasSubstr("from a later release"));
}

}  // namespace
}  // namespace quorate::cli
