#pragma once

#include "operator/view.h"

// cert-manager's Certificates, for the sides that have an issuerRef.
namespace quorate::operate {

// After the keyrings and the Services, to whose findings it adds.
void observe_certificates(View& view, hosts::Lookups& lookups);
Status sync_certificates(const kube::Client& client, const View& view);

}  // namespace quorate::operate
