"""The twin on ROS 2. docs/commands.md is the manual.

    supervisor ─┬─ estimator: all inputs in; owns the twin and its state; diagnostics out
                │       │ correction model        ▲ heartbeat
                └─ fast_loop: joint state in, residual out

Each is a process of its own, built on `twin_node.live`. Only `transport` touches rclpy's internals,
and nothing is imported here, so that the supervisor runs without rclpy.
"""
