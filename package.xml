<?xml version="1.0"?>
<package format="3">
  <name>twin_node</name>
  <version>0.2.0</version>
  <description>A wear-aware digital twin and predictive-maintenance daemon for robots</description>
  <maintainer email="maintainers@example.org">The twin_node maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>audio_common_msgs</exec_depend>
  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>control_msgs</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>pinocchio</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>xacro</exec_depend>

  <!-- Ubuntu 22.04 and 24.04 have some of these too old, so pip is needed. See docs/arm.md. -->
  <exec_depend>python3-flask</exec_depend>
  <exec_depend>python3-influxdb-client-pip</exec_depend>
  <exec_depend>python3-jinja2</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-platformdirs</exec_depend>
  <exec_depend version_gte="2.5">python3-pydantic</exec_depend>
  <exec_depend>python3-rich</exec_depend>
  <exec_depend>python3-rosbags-pip</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend version_gte="0.16">python3-typer</exec_depend>
  <exec_depend>python3-urllib3</exec_depend>
  <exec_depend>python3-yaml</exec_depend>

  <test_depend>python3-hypothesis</test_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>

    <!-- By their names on PyPI. rosdep has no keys for these, and would refuse made-up ones. -->
    <pip_depend>apprise</pip_depend>
    <pip_depend>backports.zstd</pip_depend>
    <pip_depend>icalendar</pip_depend>
    <pip_depend>lz4</pip_depend>
    <pip_depend>mcap</pip_depend>
    <pip_depend>msgspec</pip_depend>
    <pip_depend>paho-mqtt</pip_depend>
    <pip_depend>plotly</pip_depend>
    <pip_depend>polars</pip_depend>
    <pip_depend>prometheus-client</pip_depend>
    <pip_depend>webencodings</pip_depend>

    <!-- Only single commands need these, so a robot's computer is spared them. -->
    <pip_depend extra="grafana">grafana-client</pip_depend>
    <pip_depend extra="gym">gymnasium</pip_depend>
    <pip_depend extra="isaaclab">isaaclab</pip_depend>
    <pip_depend extra="listen">sounddevice</pip_depend>
    <pip_depend extra="mjlab">mjlab</pip_depend>
    <pip_depend extra="mujoco">mujoco</pip_depend>
    <pip_depend extra="train">torch</pip_depend>
    <pip_depend extra="vibration">h5py</pip_depend>
    <pip_depend extra="vibration">lvm-read</pip_depend>
    <pip_depend extra="vibration">nptdms</pip_depend>
    <pip_depend extra="vibration">pyuff</pip_depend>
  </export>
</package>
