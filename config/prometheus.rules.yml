# Prometheus alerting rules for twins that are scraped as the job `twin`.
# docs/dashboards.md has the scrape configuration.
groups:
  - name: twin_node
    rules:
      - alert: TwinDown
        expr: up{job="twin"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The twin at {{ $labels.instance }} does not answer. Its robot is not watched."

      - alert: TwinNotScraped
        expr: absent(up{job="twin"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Prometheus has no target in the job twin. No robot is watched."

      # A day, since many robots are switched off for the night.
      - alert: TwinDataOld
        expr: twin_data_age_seconds > 24 * 3600
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.robot }} has sent no data for over a day."

      # Until the first data there is no age.
      - alert: TwinWithoutData
        expr: twin_data_state{state="waiting"} == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The twin of {{ $labels.robot }} has never had data. Run twin doctor."

      - alert: TwinAlertOpen
        expr: twin_alert_open{level=~"warning|critical", acknowledged="false"} > 0
        labels: {severity: "{{ $labels.level }}"}
        annotations:
          summary: "{{ $labels.robot }} has an open {{ $labels.kind }} alert. Its page says what to do."

      - alert: TwinJointBlind
        expr: twin_joint_state{state="blind"} == 1
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "Wear on {{ $labels.joint }} of {{ $labels.robot }} would go unseen. Its page says why."
