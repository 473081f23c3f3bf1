robot: three
urdf: three.urdf
tool_links:
- tool
joints:
  yaw:
    gear_ratio: 100
    max_correction: 6.0
  lift:
    gear_ratio: 100
    max_correction: 6.0
  bend:
    gear_ratio: 100
    max_correction: 6.0
vibration:
  accel:
    joint: lift
    topic: /vibration
    rate_hz: 10000
