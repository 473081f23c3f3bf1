# Grafana fills these in from its environment. docs/dashboards.md has the form for InfluxDB 2 and 3.
apiVersion: 1
datasources:
  - name: twin_node
    uid: twin-influxdb
    type: influxdb
    access: proxy
    url: $TWIN_INFLUX_URL
    user: $TWIN_INFLUX_USER
    jsonData:
      dbName: $TWIN_INFLUX_DATABASE
      httpMode: GET
      timeInterval: 1m
    secureJsonData:
      password: $TWIN_INFLUX_PASSWORD
