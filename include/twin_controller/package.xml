<?xml version="1.0"?>
<package format="3">
  <name>twin_controller</name>
  <version>0.2.0</version>
  <description>A chainable ros2_control controller that adds twin_node's torque or position offset</description>
  <maintainer email="maintainers@example.org">The twin_node maintainers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>

  <depend>controller_interface</depend>
  <depend>hardware_interface</depend>
  <depend>pluginlib</depend>
  <depend>rclcpp</depend>
  <depend>rclcpp_lifecycle</depend>
  <depend>sensor_msgs</depend>
  <depend>std_msgs</depend>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
