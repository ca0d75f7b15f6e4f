groups:
  - name: quorate
    rules:
      - alert: QuorateQuorumLost
        expr: >-
          max by (namespace, etcd_cluster) (quorate_cluster_condition{condition="QuorumReached", status!="True", reason!~"Hibernated|NotStarted|Standby|HandedOver|Moved"})
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The etcd cluster {{ $labels.namespace }}/{{ $labels.etcd_cluster }} has no quorum, or none that the operator can see."
          runbook_url: "RUNBOOKS#quoratequorumlost"
      - alert: QuorateNotWritable
        expr: >-
          max by (namespace, etcd_cluster) (quorate_cluster_condition{condition="Writable", reason=~"NoSpace|Corrupt"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The etcd cluster {{ $labels.namespace }}/{{ $labels.etcd_cluster }} refuses writes for an alarm."
          runbook_url: "RUNBOOKS#quoratenotwritable"
      - alert: QuorateLeaderChanges
        expr: >-
          max by (namespace, etcd_cluster) (increase(etcd_server_leader_changes_seen_total{etcd_cluster!=""}[15m])) > 4
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The etcd cluster {{ $labels.namespace }}/{{ $labels.etcd_cluster }} keeps changing its leader."
          runbook_url: "RUNBOOKS#quorateleaderchanges"
      - alert: QuorateSlowDisk
        expr: >-
          max by (namespace, etcd_cluster) (histogram_quantile(0.99, rate(etcd_disk_wal_fsync_duration_seconds_bucket{etcd_cluster!=""}[5m]))) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The etcd cluster {{ $labels.namespace }}/{{ $labels.etcd_cluster }} has a member whose disk is slow."
          runbook_url: "RUNBOOKS#quorateslowdisk"
      - alert: QuorateDiskLatency
        expr: >-
          max by (namespace, etcd_cluster) (histogram_quantile(0.99, rate(etcd_disk_wal_fsync_duration_seconds_bucket{etcd_cluster!=""}[5m]))) > 0.01
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "The etcd cluster {{ $labels.namespace }}/{{ $labels.etcd_cluster }} has a member whose disk is slower than etcd asks for."
          runbook_url: "RUNBOOKS#quoratedisklatency"
      - alert: QuorateSlowRequests
        expr: >-
          max by (namespace, etcd_cluster) (rate(quorate_agent_read_seconds_total{etcd_cluster!=""}[5m]) / rate(quorate_agent_reads_total{etcd_cluster!=""}[5m])) > 0.1
          or max by (namespace, etcd_cluster) (rate(etcd_server_slow_apply_total{etcd_cluster!=""}[5m])) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The etcd cluster {{ $labels.namespace }}/{{ $labels.etcd_cluster }} answers slowly."
          runbook_url: "RUNBOOKS#quorateslowrequests"
      - alert: QuorateSlowPeers
        expr: >-
          max by (namespace, etcd_cluster) (histogram_quantile(0.99, rate(etcd_network_peer_round_trip_time_seconds_bucket{etcd_cluster!=""}[5m]))) > 0.15
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The etcd cluster {{ $labels.namespace }}/{{ $labels.etcd_cluster }} has members that are slow to reach each other."
          runbook_url: "RUNBOOKS#quorateslowpeers"
      - alert: QuorateSlowWatchers
        expr: >-
          max by (namespace, etcd_cluster) (etcd_debugging_mvcc_slow_watcher_total{etcd_cluster!=""}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The etcd cluster {{ $labels.namespace }}/{{ $labels.etcd_cluster }} has watchers that fall behind."
          runbook_url: "RUNBOOKS#quorateslowwatchers"
      - alert: QuorateFastGrowth
        expr: >-
          max by (namespace, etcd_cluster) (predict_linear(quorate_member_db_size_bytes[1h], 4 * 3600)) > max by (namespace, etcd_cluster) (quorate_cluster_quota_bytes)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The etcd cluster {{ $labels.namespace }}/{{ $labels.etcd_cluster }} will fill its quota within four hours at its present growth."
          runbook_url: "RUNBOOKS#quoratefastgrowth"
      - alert: QuorateQuotaNearlyFull
        expr: >-
          max by (namespace, etcd_cluster) (quorate_member_db_size_bytes) / max by (namespace, etcd_cluster) (quorate_cluster_quota_bytes) > 0.8
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The etcd cluster {{ $labels.namespace }}/{{ $labels.etcd_cluster }} has used over 80% of its quota."
          runbook_url: "RUNBOOKS#quoratequotanearlyfull"
      - alert: QuorateBackupStale
        expr: >-
          max by (namespace, etcd_cluster) (quorate_cluster_condition{condition=~".*SnapshotBackupReady", status!="True", reason!~"Standby|HandedOver|Moved"})
          and max by (namespace, etcd_cluster) (quorate_cluster_replicas) > 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "The etcd cluster {{ $labels.namespace }}/{{ $labels.etcd_cluster }} is behind with its backup."
          runbook_url: "RUNBOOKS#quoratebackupstale"
      - alert: QuorateMirrorStale
        expr: >-
          max by (namespace, etcd_cluster) (quorate_cluster_condition{condition="MirrorBackupReady", status="False"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The etcd cluster {{ $labels.namespace }}/{{ $labels.etcd_cluster }} is behind with its second store."
          runbook_url: "RUNBOOKS#quoratemirrorstale"
      - alert: QuorateStandbyBehind
        expr: >-
          time() - max by (namespace, etcd_cluster) (quorate_cluster_standby_complete_timestamp_seconds) > 60
          or max by (namespace, etcd_cluster) (quorate_cluster_condition{condition="StandbyReady", status!="True"})
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "The standby {{ $labels.namespace }}/{{ $labels.etcd_cluster }} is not keeping up with its source."
          runbook_url: "RUNBOOKS#quoratestandbybehind"
      - alert: QuorateBackupUnsound
        expr: >-
          max by (namespace, etcd_cluster) (quorate_cluster_backup_verification_failed) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The etcd cluster {{ $labels.namespace }}/{{ $labels.etcd_cluster }} has a backup that failed its verification."
          runbook_url: "RUNBOOKS#quoratebackupunsound"
      - alert: QuorateBackupUnverified
        expr: >-
          time() - max by (namespace, etcd_cluster) (quorate_cluster_backup_verified_timestamp_seconds) > 7 * 86400
        for: 1d
        labels: {severity: warning}
        annotations:
          summary: "The etcd cluster {{ $labels.namespace }}/{{ $labels.etcd_cluster }} has a backup that nothing has verified lately."
          runbook_url: "RUNBOOKS#quoratebackupunverified"
      - alert: QuorateCertificateExpiring
        expr: >-
          max by (namespace, etcd_cluster) (quorate_cluster_condition{condition="CertificatesValid", status="False"})
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The etcd cluster {{ $labels.namespace }}/{{ $labels.etcd_cluster }} has a certificate that is unusable or near its end."
          runbook_url: "RUNBOOKS#quoratecertificateexpiring"
      - alert: QuorateOperationStuck
        expr: >-
          max by (namespace, etcd_cluster) (quorate_cluster_condition{condition="Progressing", status="True"})
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The etcd cluster {{ $labels.namespace }}/{{ $labels.etcd_cluster }} has been changing or waiting for an hour."
          runbook_url: "RUNBOOKS#quorateoperationstuck"
      - alert: QuorateDegraded
        expr: >-
          max by (namespace, etcd_cluster) (quorate_cluster_condition{condition="Degraded", status="True"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The etcd cluster {{ $labels.namespace }}/{{ $labels.etcd_cluster }} needs a person."
          runbook_url: "RUNBOOKS#quoratedegraded"
      - alert: QuorateOperatorDown
        expr: >-
          absent(quorate_operator_leader == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No Quorate operator leads, so no cluster is healed and most of these alerts are silent."
          runbook_url: "RUNBOOKS#quorateoperatordown"
