#include "fleet/agents.h"

#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <iostream>

#include "agent/protocol/agent.grpc.pb.h"
#include "agent/protocol/convert.h"
#include "agent/protocol/protocol.h"
#include "api/names.h"
#include "lib/pki/pki.h"

namespace quorate::fleet {
namespace {

using Context = grpc::CallbackServerContext;
using Unary = grpc::ServerUnaryReactor;

// From "ipv4:ADDRESS:PORT".
std::string address_in(const Context& context) {
  const std::string peer = context.peer();
  const size_t start = peer.find(':') + 1;
  return peer.substr(start, peer.rfind(':') - start);
}

wire::Report report_of(const Member& member) {
  const protocol::ReportPublisher::Posting posting = member.publisher.read();
  wire::Report message = protocol::to_wire(posting.report);
  message.set_sequence(posting.sequence);
  message.set_sent(wall_clock().time_since_epoch().count());
  return message;
}

class Unanswered : public Unary {
  void OnCancel() override { Finish(grpc::Status::CANCELLED); }
  void OnDone() override { delete this; }
};

class Follower : public grpc::ServerWriteReactor<wire::Report> {
 public:
  Follower(Fleet& fleet, std::string address) : fleet_(fleet), address_(std::move(address)) {
    const std::scoped_lock lock(fleet_.mutex);
    if (fleet_.members.contains(address_)) fleet_.members.at(address_).followers[this] = [this] { send(); };
    send();
  }

 private:
  void send() {
    is_behind_ = is_writing_;
    if (is_writing_ || has_ended_ || !fleet_.members.contains(address_)) return;
    message_ = report_of(fleet_.members.at(address_));
    is_writing_ = true;
    StartWrite(&message_);
  }

  void OnWriteDone(bool ok) override {
    const std::scoped_lock lock(fleet_.mutex);
    is_writing_ = false;
    if (ok && is_behind_) send();
  }

  void OnCancel() override {
    {
      const std::scoped_lock lock(fleet_.mutex);
      has_ended_ = true;
      if (fleet_.members.contains(address_)) fleet_.members.at(address_).followers.erase(this);
    }
    Finish(grpc::Status::CANCELLED);
  }

  void OnDone() override { delete this; }

  Fleet& fleet_;
  const std::string address_;
  wire::Report message_;
  bool is_writing_ = false;
  bool is_behind_ = false;
  bool has_ended_ = false;
};

class Agents final : public wire::Agent::CallbackService {
 public:
  explicit Agents(Fleet& fleet) : fleet_(fleet) {
    grpc::SslServerCredentialsOptions tls(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_BUT_DONT_VERIFY);
    tls.pem_key_cert_pairs.push_back({identity_.key, identity_.certificate});
    grpc::ServerBuilder builder;
    builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, protocol::kAgentsKeepaliveMilliseconds);
    builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
    builder.AddListeningPort(format("0.0.0.0:{}", api::kControlPort), grpc::SslServerCredentials(tls));
    builder.RegisterService(this);
    server_ = builder.BuildAndStart();
    if (!server_) throw std::runtime_error("the agents' port is in use");
  }

  Unary* Enrol(Context* context, const wire::Challenge* challenge, wire::Proof* proof) override {
    return on_member(*context, [&](const Member& member) {
      proof->set_certificate_pem(identity_.certificate);
      proof->set_mac(protocol::prove(member.token, challenge->nonce(), identity_.certificate));
    });
  }

  grpc::ServerWriteReactor<wire::Report>* Follow(Context* context, const wire::Empty*) override {
    return new Follower(fleet_, address_in(*context));
  }

  Unary* Refresh(Context* context, const wire::Empty*, wire::Reply* reply) override {
    return on_member(*context, [&](const Member& member) { *reply->mutable_report() = report_of(member); });
  }

  Unary* Assign(Context* context, const wire::AssignRequest* request, wire::Reply* reply) override {
    return change(*context, *reply, [&](Cluster& cluster, sim::Site& site) {
      return sim::assign(cluster.world, site, protocol::from_wire(request->assignment()), request->restart());
    });
  }

  Unary* RequestSigning(Context* context, const wire::SigningRequest*, wire::Reply* reply) override {
    reply->set_signing_request_pem(signing_request_);
    return Refresh(context, nullptr, reply);
  }

  Unary* Install(Context* context, const wire::Certificates* request, wire::Reply* reply) override {
    const api::Certificates given = *protocol::from_wire(*request);
    const pki::CertificateInfo leaf = *pki::inspect(given.serving_pem);
    return change(*context, *reply, [&](Cluster&, sim::Site& site) {
      sim::Disk& disk = site.claim->disk;
      (given.side == api::Side::Client ? disk.client_leaf : disk.peer_leaf) =
          api::Leaf{given.authority, given.profile, leaf.not_before, leaf.not_after};
      return Status();
    });
  }

  Unary* Run(Context* context, const wire::Command* request, wire::Reply* reply) override {
    const api::Command command = *protocol::from_wire(*request);
    return change(*context, *reply, [&](Cluster& cluster, sim::Site& site) {
      if (cluster.struck && std::holds_alternative<api::RemoveMember>(command)) {
        const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - *cluster.struck;
        std::cout << taken.count() << '\n' << std::flush;
        cluster.struck.reset();
      }
      return sim::run_command(cluster.world, site, command);
    });
  }

 private:
  Unary* on_member(Context& context, const std::function<void(Member&)>& work) {
    std::unique_lock lock(fleet_.mutex);
    const auto member = fleet_.members.find(address_in(context));
    const bool runs = member != fleet_.members.end();
    if (runs && member->second.cluster->hangs) return new Unanswered;
    if (runs) work(member->second);
    lock.unlock();
    Unary* answer = context.DefaultReactor();
    answer->Finish(runs ? grpc::Status::OK : grpc::Status(grpc::UNAVAILABLE, "no Pod has this address"));
    return answer;
  }

  Unary* change(Context& context, wire::Reply& reply, const std::function<Status(Cluster&, sim::Site&)>& work) {
    return on_member(context, [&](Member& member) {
      member.cluster->world.now = wall_clock();
      if (const Status outcome = work(*member.cluster, *member.site); !outcome) {
        reply.mutable_failure()->set_code(name_of(outcome.error().code));
        reply.mutable_failure()->set_cause(outcome.error().cause);
      }
      fleet_.stir(*member.cluster);
      *reply.mutable_report() = report_of(member);
    });
  }

  Fleet& fleet_;
  const pki::KeyPair identity_ = *pki::make_self_signed({.common_name = protocol::kAgentName,
                                                         .names = {protocol::kAgentName},
                                                         .server = true,
                                                         .not_before = wall_clock() - 1h,
                                                         .not_after = wall_clock() + 24h});
  const std::string signing_request_ = *pki::make_request(identity_.key);
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace

std::shared_ptr<void> serve_agents(Fleet& fleet) { return std::make_shared<Agents>(fleet); }

}  // namespace quorate::fleet
