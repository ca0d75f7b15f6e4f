# A Grafana dashboard. The chart ships it as JSON.
uid: quorate
title: Quorate
schemaVersion: 39
time: {from: now-6h, to: now}
templating:
  list:
    - {name: source, label: Data source, type: datasource, query: prometheus}
    - name: namespace
      query: label_values(quorate_cluster_replicas, namespace)
      <<: &choice {type: query, datasource: &source {type: prometheus, uid: $source}, refresh: 2, multi: true, includeAll: true}
    - name: cluster
      query: label_values(quorate_cluster_replicas{namespace=~"$namespace"}, etcd_cluster)
      <<: *choice
panels:
  - title: Clusters by readiness
    type: timeseries
    datasource: *source
    gridPos: {x: 0, "y": 0, w: 8, h: 8}
    fieldConfig: {defaults: {unit: none}}
    targets:
      - expr: count by (reason) (quorate_cluster_condition{condition="Ready", namespace=~"$namespace", etcd_cluster=~"$cluster"})
        legendFormat: "{{reason}}"
  - title: Members that serve
    type: timeseries
    datasource: *source
    gridPos: {x: 8, "y": 0, w: 8, h: 8}
    fieldConfig: {defaults: {unit: none}}
    targets:
      - expr: sum by (namespace, etcd_cluster) (quorate_member_serving{namespace=~"$namespace", etcd_cluster=~"$cluster"})
        legendFormat: "{{namespace}}/{{etcd_cluster}}"
  - title: Database against quota
    type: timeseries
    datasource: *source
    gridPos: {x: 16, "y": 0, w: 8, h: 8}
    fieldConfig: {defaults: {unit: percentunit}}
    targets:
      - expr: max by (namespace, etcd_cluster) (quorate_member_db_size_bytes{namespace=~"$namespace", etcd_cluster=~"$cluster"}) / max by (namespace, etcd_cluster) (quorate_cluster_quota_bytes)
        legendFormat: "{{namespace}}/{{etcd_cluster}}"
  - title: Room on the volumes
    type: timeseries
    datasource: *source
    gridPos: {x: 0, "y": 8, w: 8, h: 8}
    fieldConfig: {defaults: {unit: bytes}}
    targets:
      - expr: quorate_agent_disk_free_bytes{namespace=~"$namespace", etcd_cluster=~"$cluster"}
        legendFormat: "{{namespace}}/{{member}}"
  - title: Writes
    type: timeseries
    datasource: *source
    gridPos: {x: 8, "y": 8, w: 8, h: 8}
    fieldConfig: {defaults: {unit: ops}}
    targets:
      - expr: max by (namespace, etcd_cluster) (rate(etcd_mvcc_put_total{namespace=~"$namespace", etcd_cluster=~"$cluster"}[$__rate_interval]))
        legendFormat: "{{namespace}}/{{etcd_cluster}}"
  - title: Log sync, 99th percentile
    type: timeseries
    datasource: *source
    gridPos: {x: 16, "y": 8, w: 8, h: 8}
    fieldConfig: {defaults: {unit: s}}
    targets:
      - expr: histogram_quantile(0.99, rate(etcd_disk_wal_fsync_duration_seconds_bucket{namespace=~"$namespace", etcd_cluster=~"$cluster"}[$__rate_interval]))
        legendFormat: "{{namespace}}/{{member}}"
  - title: Leader changes in 15 minutes
    type: timeseries
    datasource: *source
    gridPos: {x: 0, "y": 16, w: 8, h: 8}
    fieldConfig: {defaults: {unit: none}}
    targets:
      - expr: max by (namespace, etcd_cluster) (increase(etcd_server_leader_changes_seen_total{namespace=~"$namespace", etcd_cluster=~"$cluster"}[15m]))
        legendFormat: "{{namespace}}/{{etcd_cluster}}"
  - title: Lag in log entries
    type: timeseries
    datasource: *source
    gridPos: {x: 8, "y": 16, w: 8, h: 8}
    fieldConfig: {defaults: {unit: none}}
    targets:
      - expr: quorate_member_lag_entries{namespace=~"$namespace", etcd_cluster=~"$cluster"}
        legendFormat: "{{namespace}}/{{member}}"
  - title: Revisions not yet in the backup
    type: timeseries
    datasource: *source
    gridPos: {x: 16, "y": 16, w: 8, h: 8}
    fieldConfig: {defaults: {unit: none}}
    targets:
      - expr: max by (namespace, etcd_cluster) (quorate_backup_unstored_revisions{namespace=~"$namespace", etcd_cluster=~"$cluster"})
        legendFormat: "{{namespace}}/{{etcd_cluster}}"
  - title: Age of the last full snapshot
    type: timeseries
    datasource: *source
    gridPos: {x: 0, "y": 24, w: 8, h: 8}
    fieldConfig: {defaults: {unit: s}}
    targets:
      - expr: time() - max by (namespace, etcd_cluster) (quorate_backup_last_full_timestamp_seconds{namespace=~"$namespace", etcd_cluster=~"$cluster"})
        legendFormat: "{{namespace}}/{{etcd_cluster}}"
  - title: Time left of the first certificate to end
    type: timeseries
    datasource: *source
    gridPos: {x: 8, "y": 24, w: 8, h: 8}
    fieldConfig: {defaults: {unit: s}}
    targets:
      - expr: min by (namespace, etcd_cluster) (quorate_cluster_certificate_expiry_timestamp_seconds{namespace=~"$namespace", etcd_cluster=~"$cluster"}) - time()
        legendFormat: "{{namespace}}/{{etcd_cluster}}"
  - title: The operator's steps
    type: timeseries
    datasource: *source
    gridPos: {x: 16, "y": 24, w: 8, h: 8}
    fieldConfig: {defaults: {unit: ops}}
    targets:
      - expr: sum by (type, outcome) (rate(quorate_operator_steps_total[$__rate_interval]))
        legendFormat: "{{type}} {{outcome}}"
  - title: Time of a linearizable read
    type: timeseries
    datasource: *source
    gridPos: {x: 0, "y": 32, w: 8, h: 8}
    fieldConfig: {defaults: {unit: s}}
    targets:
      - expr: rate(quorate_agent_read_seconds_total{namespace=~"$namespace", etcd_cluster=~"$cluster"}[$__rate_interval]) / rate(quorate_agent_reads_total{namespace=~"$namespace", etcd_cluster=~"$cluster"}[$__rate_interval])
        legendFormat: "{{namespace}}/{{member}}"
  - title: Requests that took over 100 ms to apply
    type: timeseries
    datasource: *source
    gridPos: {x: 8, "y": 32, w: 8, h: 8}
    fieldConfig: {defaults: {unit: ops}}
    targets:
      - expr: rate(etcd_server_slow_apply_total{namespace=~"$namespace", etcd_cluster=~"$cluster"}[$__rate_interval])
        legendFormat: "{{namespace}}/{{member}}"
  - title: Round trips to peers, 99th percentile
    type: timeseries
    datasource: *source
    gridPos: {x: 16, "y": 32, w: 8, h: 8}
    fieldConfig: {defaults: {unit: s}}
    targets:
      - expr: histogram_quantile(0.99, sum by (namespace, member, le) (rate(etcd_network_peer_round_trip_time_seconds_bucket{namespace=~"$namespace", etcd_cluster=~"$cluster"}[5m])))
        legendFormat: "{{namespace}}/{{member}}"
  - title: Watchers
    type: timeseries
    datasource: *source
    gridPos: {x: 0, "y": 40, w: 8, h: 8}
    fieldConfig: {defaults: {unit: none}}
    targets:
      - expr: etcd_debugging_mvcc_watcher_total{namespace=~"$namespace", etcd_cluster=~"$cluster"}
        legendFormat: "{{namespace}}/{{member}}"
      - expr: etcd_debugging_mvcc_slow_watcher_total{namespace=~"$namespace", etcd_cluster=~"$cluster"}
        legendFormat: "{{namespace}}/{{member}} behind"
  - title: Growth in an hour
    type: timeseries
    datasource: *source
    gridPos: {x: 8, "y": 40, w: 8, h: 8}
    fieldConfig: {defaults: {unit: bytes}}
    targets:
      - expr: 3600 * deriv(etcd_mvcc_db_total_size_in_use_in_bytes{namespace=~"$namespace", etcd_cluster=~"$cluster"}[30m])
        legendFormat: "{{namespace}}/{{member}}"
  - title: Periods in which the CPU limit was reached
    type: timeseries
    datasource: *source
    gridPos: {x: 16, "y": 40, w: 8, h: 8}
    fieldConfig: {defaults: {unit: percentunit}}
    targets:
      - expr: rate(quorate_agent_cpu_throttled_periods_total{namespace=~"$namespace", etcd_cluster=~"$cluster"}[$__rate_interval]) / rate(quorate_agent_cpu_periods_total{namespace=~"$namespace", etcd_cluster=~"$cluster"}[$__rate_interval])
        legendFormat: "{{namespace}}/{{member}}"
