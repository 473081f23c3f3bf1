# InfluxDB and Grafana, reachable from this machine only. It does not start until the four
# passwords are set. docs/dashboards.md says how, and what of this has been tested.
name: twin

services:
  influxdb:
    image: influxdb:1.11
    restart: unless-stopped
    ports: ["127.0.0.1:8086:8086"]
    volumes: ["influxdb:/var/lib/influxdb"]
    environment:
      INFLUXDB_REPORTING_DISABLED: "true"
      INFLUXDB_HTTP_AUTH_ENABLED: "true"
      INFLUXDB_DB: twin
      INFLUXDB_ADMIN_USER: admin
      INFLUXDB_ADMIN_PASSWORD: ${INFLUX_ADMIN_PASSWORD:?choose a password for InfluxDB's admin}
      INFLUXDB_USER: robot
      INFLUXDB_USER_PASSWORD: ${INFLUX_ROBOT_PASSWORD:?choose a password for the robots}
      INFLUXDB_READ_USER: grafana
      INFLUXDB_READ_USER_PASSWORD: &reader ${INFLUX_READ_PASSWORD:?choose a password for reading}

  grafana:
    image: grafana/grafana:12.3.0
    restart: unless-stopped
    depends_on: [influxdb]
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - grafana:/var/lib/grafana
      - ./provisioning:/etc/grafana/provisioning:ro
      - ./json:/etc/twin_node/dashboards:ro
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_ADMIN_PASSWORD:?choose a password for Grafana's admin}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/twin_node/dashboards/fleet.json
      TWIN_DASHBOARDS: /etc/twin_node/dashboards
      TWIN_INFLUX_URL: http://influxdb:8086
      TWIN_INFLUX_DATABASE: twin
      TWIN_INFLUX_USER: grafana
      TWIN_INFLUX_PASSWORD: *reader

volumes:
  influxdb:
  grafana:
