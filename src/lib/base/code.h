#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// The kinds of Error. Their names show in status, and travel between releases, so none is ever renamed.
// clang-format off
#define QUORATE_CODES(X) \
  /* Any module's */ \
  X(Cancelled) X(Timeout) X(NotFound) X(FileError) X(TooLarge) X(UnknownFormat) X(StartFailed) X(InvalidBase64) \
  X(InvalidDuration) X(InvalidJSON) X(InvalidYAML) X(InvalidSchedule) X(InvalidTime) X(InvalidQuantity) \
  X(InvalidMessage) X(InvalidRecord) \
  /* The network and certificates */ \
  X(Unreachable) X(ConnectionLost) X(ProxyRefused) X(ListenFailed) X(InvalidURL) X(InvalidRequest) \
  X(InvalidResponse) X(TlsError) X(InvalidTLS) X(InvalidCertificate) X(InvalidKey) X(CryptoError) \
  /* Kubernetes's reasons */ \
  X(BadRequest) X(Unauthorized) X(Forbidden) X(AlreadyExists) X(Conflict) X(Expired) X(Invalid) \
  X(MethodNotAllowed) X(NotAcceptable) X(RequestEntityTooLarge) X(UnsupportedMediaType) X(TooManyRequests) \
  X(ServerTimeout) X(ServiceUnavailable) X(InternalError) \
  /* Reaching Kubernetes */ \
  X(ApiUnreachable) X(UnexpectedResponse) X(InvalidConfig) X(CredentialsUnavailable) X(Held) \
  /* etcd */ \
  X(EtcdError) X(NotReady) X(IsLearner) X(NotLearner) X(MemberNotFound) X(PeerUrlExists) X(Compacted) \
  X(FutureRevision) X(NoSpace) X(Corrupt) X(NoSuchUser) X(NoSuchRole) X(LeaseExists) X(LeaseNotFound) \
  X(DowngradeInProgress) X(NoDowngrade) X(Unimplemented) X(DamagedSnapshot) X(OtherCluster) \
  /* The agent */ \
  X(AgentRefused) X(AgentUnreachable) X(AgentUnproven) X(EtcdNotReady) X(ForeignVolume) X(VolumeBusy) X(DiskFull) \
  X(OutOfMemory) X(ErrandKilled) X(InvalidErrand) X(Crashing) X(SourceUnreachable) \
  /* Stores */ \
  X(StoreError) X(StoreFull) X(StoreInUse) X(StoreMissing) X(StoreRefused) X(StoreUnreachable) X(InvalidStore) \
  X(Busy) X(Locked) X(RefusedForNow) X(Replaced) \
  /* Backups */ \
  X(Damaged) X(DamagedObject) X(WrongKey) X(SealFailed) X(Overdue) X(NoBackup) X(OutsideWindow) X(BrokenChain) \
  X(RestoreFailed) X(NotOwnFormat) X(NoEtcd) X(EtcdFailed) X(WrongVersion) X(VerificationFailed) X(NoData) \
  X(NothingToRecover) X(NewerHistory) X(DirectoryInUse) X(WorkerFailed) \
  /* A restore or a recovery */ \
  X(CopyOutOfReach) X(FencingFailed) X(MemberLost) X(NoAgent) X(QuorumReturned) X(SalvageFailed) X(SnapshotFailed) \
  /* A standby */ \
  X(HandedOver) X(SourceSilent) X(SourceAlive) X(OtherStandby) \
  /* The operator */ \
  X(SecretUnusable) X(CAUnavailable) X(NameTaken) X(UnreadableClaim) X(CannotGrow) X(SettingRefused) \
  X(DruidsVolumes) \
  /* Commands */ \
  X(InvalidFlag) X(NotConfirmed) X(TaskRejected) X(TaskFailed) X(TaskDeleted) X(UnknownResource) X(EtcdctlFailed) \
  X(Occupied) X(Unwell) X(WouldDegrade) X(SourceRefused)
// clang-format on

namespace quorate {

enum class Code : uint8_t {
  None,     // has the empty name
  Unknown,  // stands for a name from another release
#define QUORATE_ENUMERATOR(name) name,
  QUORATE_CODES(QUORATE_ENUMERATOR)
#undef QUORATE_ENUMERATOR
};

std::string name_of(Code code);
Code parse_code(std::string_view name);

}  // namespace quorate
