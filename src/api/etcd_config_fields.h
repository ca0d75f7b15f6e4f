#pragma once

// The fields of EtcdConfig, for the agent's record and for the wire: X(member, name in the record). On the wire each
// has the member's name.
#define QUORATE_ETCD_CONFIG_FIELDS(X)                         \
  X(flags, "flags")                                           \
  X(restart_request, "restartRequest")                        \
  X(peer_tls, "peerTLS")                                      \
  X(peer_trust, "peerTrust")                                  \
  X(peer_skips_san_check, "peerSkipsSANCheck")                \
  X(client_plain, "clientPlain")                              \
  X(client_tls, "clientTLS")                                  \
  X(advertises_client_tls, "advertisesClientTLS")             \
  X(requires_client_certificate, "requiresClientCertificate") \
  X(client_trust, "clientTrust")                              \
  X(external_address, "externalAddress")
