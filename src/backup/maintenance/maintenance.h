#pragma once

#include "api/backup.h"
#include "backup/maintenance/etcd_program.h"
#include "backup/maintenance/work.h"

// Work on a store that needs no live etcd. Errors are the store's and those of restore::build_snapshot().
namespace quorate::maintenance {

// Restores the latest moment, boots `etcd` on it, and records in the store that it served what was merged. Also fails
// with WrongVersion or VerificationFailed.
Result<api::JobReport> verify(const api::StoreAccess& store, const EtcdProgram& etcd, const Work& work);

// Merges the newest chain into a new full snapshot of the same history. It removes nothing. Also fails with
// NotOwnFormat.
Result<api::JobReport> compact(const api::StoreAccess& access, const Work& work);

// Waits until the store has the last write of a cluster that has handed over, or a final snapshot of etcd-druid's.
// False if the limit passes first.
Result<bool> await_handover(const api::StoreAccess& access, Duration limit, const Work& work);

// Copies, as they are, the objects of Quorate's and etcd-druid's backups that `to` lacks. Needs no keys and no scratch
// folder. Wherever it is cut short, `to` holds whole chains. Also fails with StoreInUse.
Result<api::JobReport> copy(const api::StoreAccess& from, const api::StoreAccess& to, const Work& work);

}  // namespace quorate::maintenance
