cmake_minimum_required(VERSION 3.16)
project(twin_controller LANGUAGES CXX)

# colcon's default is no optimisation, which has no place in a control cycle.
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()

foreach(package ament_cmake controller_interface hardware_interface pluginlib rclcpp
    rclcpp_lifecycle sensor_msgs std_msgs)
  find_package(${package} REQUIRED)
endforeach()

add_library(twin_controller SHARED src/twin_controller.cpp)
target_compile_features(twin_controller PRIVATE cxx_std_17)
target_compile_options(twin_controller PRIVATE -Wall -Wextra)
target_compile_definitions(twin_controller PRIVATE
  ROS2_CONTROL_MAJOR=${controller_interface_VERSION_MAJOR}
  ROS2_CONTROL_MINOR=${controller_interface_VERSION_MINOR})

# twin_node's headers lie beside this folder, which a workspace may hold as a symbolic link.
get_filename_component(here "${CMAKE_CURRENT_SOURCE_DIR}" REALPATH)
target_include_directories(twin_controller PRIVATE "${here}/..")
target_link_libraries(twin_controller PRIVATE
  controller_interface::controller_interface
  hardware_interface::hardware_interface
  pluginlib::pluginlib
  rclcpp::rclcpp
  rclcpp_lifecycle::rclcpp_lifecycle
  ${sensor_msgs_TARGETS}
  ${std_msgs_TARGETS})

pluginlib_export_plugin_description_file(controller_interface plugin.xml)
install(TARGETS twin_controller LIBRARY DESTINATION lib)
install(FILES controllers.yaml DESTINATION share/twin_controller)
ament_package()
