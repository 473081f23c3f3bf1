"""What is known before any data: the configuration, the physical laws, the robot description."""
