"""Runs the demo, which keeps to a ROS domain of its own: ros2 launch twin_node demo.launch.py"""

from launch_ros.actions import Node

from launch import LaunchDescription


def generate_launch_description():
    demo = Node(
        package="twin_node",
        executable="twin",
        arguments=["demo"],
        output="screen",
        emulate_tty=True,
        sigterm_timeout="60",  # Time to compare the runs and write the report.
    )
    return LaunchDescription([demo])
