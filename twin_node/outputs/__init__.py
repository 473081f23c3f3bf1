"""Ways out: the page, InfluxDB and exported models. Each reads a state folder, and owns none."""
