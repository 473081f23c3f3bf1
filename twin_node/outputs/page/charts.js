window.twinCharts = { draw() {}, update() {} };
