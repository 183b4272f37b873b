# promtool test rules deploy/prometheus/rules.test.yml
# A case with no exp_alerts requires silence.
rule_files: [rules.yml]

tests:
  - name: only a χ that stays high
    interval: 1m
    input_series:
      - {series: 'phasetrack_chi{map="confused"}', values: 0.5x70}
      - {series: 'phasetrack_chi{map="learning"}', values: 0.8x30 0.02x40}
    alert_rule_test:
      - {alertname: PhasetrackChiHigh, eval_time: 30m}
      - alertname: PhasetrackChiHigh
        eval_time: 65m
        exp_alerts:
          - exp_labels: {map: confused, severity: warning}
            exp_annotations: {summary: Map confused confuses 50% of its labelled readings.}

  - name: a stale stream is reported once, by name if it has series
    interval: 1m
    input_series:
      - {series: 'phasetrack_stale{instance="a", map="silent"}', values: 0x4 1x30}
      - {series: 'phasetrack_stale{instance="a", map="late"}', values: 0x4 1x2 0x27}
      - {series: 'phasetrack_maps{instance="a", state="stale"}', values: 0x4 2x2 1x10 4x16}
      - {series: 'phasetrack_exported_maps{instance="a"}', values: 2x35}
      - {series: 'phasetrack_maps{instance="b", state="stale"}', values: 0x18 7x16}
      - {series: 'phasetrack_exported_maps{instance="b"}', values: 0x35}
    alert_rule_test:
      - {alertname: PhasetrackStreamStale, eval_time: 7m}
      - alertname: PhasetrackStreamStale
        eval_time: 15m
        exp_alerts:
          - exp_labels: {instance: a, map: silent, severity: warning}
            exp_annotations: {summary: Map silent has stopped getting readings.}
      - {alertname: PhasetrackOtherStreamsStale, eval_time: 15m}
      - alertname: PhasetrackOtherStreamsStale
        eval_time: 30m
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations: {summary: "Stale maps that have no series of their own: 3."}
          - exp_labels: {instance: b, severity: warning}
            exp_annotations: {summary: "Stale maps that have no series of their own: 7."}

  - name: a new change, but not an old one or a map made afresh
    interval: 1m
    input_series:
      - {series: 'phasetrack_changes_total{map="changed"}', values: 0x9 1x50}
      - {series: 'phasetrack_changes_total{map="settled"}', values: 3x60}
      - {series: 'phasetrack_changes_total{map="replaced"}', values: 3x9 0x50}
    alert_rule_test:
      - alertname: PhasetrackDynamicsChanged
        eval_time: 12m
        exp_alerts:
          - exp_labels: {map: changed, severity: info}
            exp_annotations: {summary: The stream of map changed has changed its pattern.}
      - {alertname: PhasetrackDynamicsChanged, eval_time: 50m}

  - name: a damaged map
    interval: 1m
    input_series:
      - {series: 'phasetrack_maps{instance="a", state="damaged"}', values: 0x4 2x5}
      - {series: 'phasetrack_maps{instance="a", state="tracking"}', values: 9x10}
    alert_rule_test:
      - {alertname: PhasetrackMapDamaged, eval_time: 3m}
      - alertname: PhasetrackMapDamaged
        eval_time: 6m
        exp_alerts:
          - exp_labels: {instance: a, severity: critical}
            exp_annotations: {summary: "Damaged maps set aside on a: 2."}

  - name: a store that is full or keeps failing, but not one failure
    interval: 30s
    input_series:
      - {series: 'phasetrack_store_failing{instance="full"}', values: 0x3 1x20}
      - {series: 'phasetrack_store_failures_total{instance="full"}', values: 0x3 1+5x20}
      - {series: 'phasetrack_store_failures_total{instance="flaky"}', values: 0x3 1+1x20}
      - {series: 'phasetrack_store_failures_total{instance="once"}', values: 0x3 1x20}
    alert_rule_test:
      - {alertname: PhasetrackStoreFailing, eval_time: 4m}
      - alertname: PhasetrackStoreFailing
        eval_time: 5m
        exp_alerts:
          - exp_labels: {instance: full, severity: critical}
            exp_annotations: {summary: "full cannot write to its store, and refuses readings."}
          - exp_labels: {instance: flaky, severity: critical}
            exp_annotations: {summary: "flaky cannot write to its store, and refuses readings."}

  - name: a server that is down or gone, but not a restart
    interval: 1m
    input_series:
      - {series: 'up{job="phasetrack", instance="a"}', values: 1 1 0 1 1 0x4 stale}
    alert_rule_test:
      - {alertname: PhasetrackServerDown, eval_time: 2m}
      - alertname: PhasetrackServerDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: {job: phasetrack, instance: a, severity: critical}
            exp_annotations: {summary: phasetrack does not answer Prometheus at a.}
      - alertname: PhasetrackServerDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: {job: phasetrack, severity: critical}
            exp_annotations: {summary: phasetrack does not answer Prometheus.}
