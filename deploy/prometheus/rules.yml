# docs/monitoring.md says what to do about each. The rules expect the scrape job to be named phasetrack.
groups:
  - name: phasetrack-maps
    rules:
      - alert: PhasetrackChiHigh
        expr: phasetrack_chi > 0.3
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Map {{ $labels.map }} confuses {{ $value | humanizePercentage }} of its labelled readings."

      - alert: PhasetrackStreamStale
        expr: phasetrack_stale == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Map {{ $labels.map }} has stopped getting readings."

      - alert: PhasetrackOtherStreamsStale
        expr: |
          sum without (state) (phasetrack_maps{state="stale"})
            - (sum without (map) (phasetrack_stale) or 0 * phasetrack_exported_maps) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Stale maps that have no series of their own: {{ $value }}."

      - alert: PhasetrackDynamicsChanged
        expr: increase(phasetrack_changes_total[30m]) > 0
        labels: {severity: info}
        annotations:
          summary: "The stream of map {{ $labels.map }} has changed its pattern."

  - name: phasetrack-server
    rules:
      - alert: PhasetrackMapDamaged
        expr: sum without (state) (phasetrack_maps{state="damaged"}) > 0
        labels: {severity: critical}
        annotations:
          summary: "Damaged maps set aside on {{ $labels.instance }}: {{ $value }}."

      - alert: PhasetrackStoreFailing
        # The second part catches a store that fails now and then. A single failure has left it in time.
        expr: phasetrack_store_failing == 1 or increase(phasetrack_store_failures_total[2m]) > 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot write to its store, and refuses readings."

      - alert: PhasetrackServerDown
        expr: up{job="phasetrack"} == 0 or absent(up{job="phasetrack"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "phasetrack does not answer Prometheus{{ with $labels.instance }} at {{ . }}{{ end }}."
