#include "cli/stateful_source.h"

#include <gmock/gmock.h>

#include "lib/base/base64.h"
#include "lib/base/format.h"
#include "lib/kube/yaml.h"

// The ways in which charts give etcd its settings.
namespace quorate::cli {
namespace {

class Chart : public testing::Test {
 protected:
  // `pod` is a Pod's spec, and `services` a list, in YAML.
  StatefulSource source_of(const std::string& pod, const std::string& services = "[]") {
    json::value stateful_set = *kube::parse_yaml(R"(
        metadata: {name: etcd, namespace: ns}
        spec:
          replicas: 3
          serviceName: etcd-headless
          volumeClaimTemplates: [{spec: {resources: {requests: {storage: 8Gi}}}}]
          template: {metadata: {labels: {app: etcd}}})");
    stateful_set.at("spec").at("template").as_object()["spec"] = *kube::parse_yaml(pod);
    const auto read = [this](const kube::Resource& kind, const std::string& name) -> Result<json::value> {
      if (!data_.contains(name)) return Error{Code::NotFound, "", "it does not exist"};
      std::map<std::string, std::string> entries = data_.at(name);
      for (auto& [key, value] : entries) value = kind == kube::kSecrets ? base64_encode(value) : value;
      return json::value(json::object{{"data", json::from_strings(entries)}});
    };
    const json::array listed = kube::parse_yaml(services)->as_array();
    return {{std::move(stateful_set), read}, {listed.begin(), listed.end()}};
  }
  std::string options_of(const std::string& pod) { return json::canonical(source_of(pod).etcd_options(omissions_)); }

  std::map<std::string, std::map<std::string, std::string>> data_;
  Omissions omissions_;
};

TEST_F(Chart, VariablesComeFromEverywhereAndThoseOfTheImageAreLeft) {
  data_["tuning"] = {{"ETCD_MAX_TXN_OPS", "1000"}, {"ETCD_SNAPSHOT_COUNT", "1"}, {"ETCD_ON_K8S", "yes"}};
  data_["secret"] = {{"ROOT_PASSWORD", "private"}, {"AUTO_COMPACTION_RETENTION", "2"}};
  data_["one"] = {{"level", "warn"}, {"other", "x"}};
  const std::string pod = R"(
      containers:
        - envFrom:
            - configMapRef: {name: tuning}
            - {prefix: ETCD_, secretRef: {name: secret}}
            - configMapRef: {name: absent, optional: true}
          env:
            - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: ETCD_SNAPSHOT_COUNT, value: "2"}
            - {name: ETCD_LOG_LEVEL, valueFrom: {configMapKeyRef: {name: one, key: level}}}
            - {name: ETCD_AUTH_TOKEN, value: "jwt,priv-key=/k,ttl=10m"}
            - name: ETCD_ADVERTISE_CLIENT_URLS
              value: http://etcd.ns.svc:2379,http://$(POD).etcd-headless.ns.svc.cluster.local:2379)";
  EXPECT_EQ(options_of(pod), R"({"autoCompaction":"2h","flags":{"auth-token-ttl":"600","log-level":"warn",)"
                             R"("max-txn-ops":"1000","snapshot-count":"2"}})");
  EXPECT_THAT(omissions_.losses, testing::IsEmpty());
  EXPECT_EQ(source_of(pod).address_of("etcd-2"), "etcd-2.etcd-headless.ns.svc.cluster.local");
}

TEST_F(Chart, AConfigFileOverrulesAllElse) {
  data_["config"] = {{"etcd.conf",
                      "max-wals: 9\ngrpc-keepalive-timeout: 5000\ncipher-suites: [A, B]\ncors:\n"
                      "peer-transport-security: {crl-file: /crl}"}};
  EXPECT_EQ(
      options_of(R"(
      volumes: [{name: config, configMap: {name: config, items: [{key: etcd.conf, path: etcd.yaml}]}}]
      containers:
        - command: [etcd, --snapshot-count=1, --config-file, /conf/etcd.yaml]
          volumeMounts: [{name: config, mountPath: /conf/}])"),
      R"({"autoCompaction":"off","flags":{"cipher-suites":"A,B","grpc-keepalive-timeout":"5000ns","max-wals":"9"}})");
  EXPECT_THAT(omissions_.losses, testing::ElementsAre(testing::HasSubstr("peer-crl-file")));
}

TEST_F(Chart, AScriptIsReadAsFarAsItCanBe) {
  data_["scripts"] = {{"start.sh",
                       "# --max-wals=1\r\nexport ETCD_METRICS=extensive\nexec etcd --pre-vote \\\n"
                       "  --max-txn-ops \"${OPS}\" --election-timeout=$UNKNOWN"}};
  EXPECT_EQ(options_of(R"(
      volumes: [{name: scripts, configMap: {name: scripts}}]
      containers:
        - command: [/start.sh]
          env: [{name: OPS, value: "500"}]
          volumeMounts: [{name: scripts, mountPath: /start.sh, subPath: start.sh}])"),
            R"({"autoCompaction":"off","flags":{"max-txn-ops":"500","metrics":"extensive","pre-vote":"true"}})");
  EXPECT_THAT(omissions_.losses, testing::ElementsAre(testing::HasSubstr("election-timeout is set to $UNKNOWN")));
}

TEST_F(Chart, WhatCannotBeReadIsALoss) {
  options_of("containers: [{envFrom: [{secretRef: {name: absent}}], args: [--config-file=/in/the/image]}]");
  EXPECT_THAT(omissions_.losses, testing::ElementsAre(testing::HasSubstr("the Secret absent"),
                                                      testing::HasSubstr("the config file /in/the/image")));
}

TEST_F(Chart, AVolumeThatTheQuotaWouldFillGrows) {
  const StatefulSource source = source_of("containers: [{args: [--quota-backend-bytes=8589934592]}]");
  EXPECT_EQ(json::text(source.pods_host(source.etcd_options(omissions_), omissions_), "/storage/size"), "16Gi");
}

TEST_F(Chart, EveryServiceThatLeadsToTheClientPortIsKeptOrNamed) {
  const std::string services = R"(
      - metadata: {name: etcd}
        spec: {selector: {app: etcd}, ports: [{port: 80, targetPort: client}, {port: 2380}, {port: 9090}]}
      - metadata: {name: etcd-headless}
        spec: {selector: {app: etcd}, clusterIP: None, ports: [{port: 2380}]}
      - metadata: {name: first}
        spec: {selector: {statefulset.kubernetes.io/pod-name: etcd-0}, ports: [{port: 2379, targetPort: client}]}
      - metadata: {name: metrics}
        spec: {selector: {app: etcd}, ports: [{port: 9090}]}
      - metadata: {name: another}
        spec: {selector: {app: another}, ports: [{port: 2379}]})";
  const auto service_at = [&](int port) {
    const std::string pod = format(
        "containers: [{{args: ['--listen-client-urls=http://$(IP):{0}'], ports: [{{name: client, containerPort: "
        "{0}}}]}}]",
        port);
    return json::canonical(source_of(pod, services).client_service(omissions_));
  };
  EXPECT_EQ(service_at(2379), R"({"aliases":["etcd","etcd-headless","first"],"extraPorts":[80]})");
  EXPECT_THAT(omissions_.losses, testing::IsEmpty());
  EXPECT_THAT(omissions_.notes, testing::Contains(testing::HasSubstr("not for clients: 9090")));
  EXPECT_EQ(service_at(4001), R"({"aliases":["etcd","first"],"extraPorts":[80]})");
  EXPECT_THAT(omissions_.losses, testing::ElementsAre(testing::HasSubstr("etcd-headless use port 4001")));
}

}  // namespace
}  // namespace quorate::cli
