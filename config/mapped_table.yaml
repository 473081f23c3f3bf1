# Replaying a logger's own table. docs/recordings.md describes every key under `table`.
#
#   twin replay run.csv --start 1750000000 --config mapped_table.yaml
robot: logged_arm
joints:
  shoulder_pan_joint:
  shoulder_lift_joint:
  elbow_joint:
  wrist_1_joint:
  wrist_2_joint:
  wrist_3_joint:

# No header: milliseconds since power-on, then six each of degrees, rpm and milliamperes, then the
# elbow's temperature. Columns count from 1, and a range or list follows the order of `joints`.
table:
  time: {column: 1, unit: ms}  # Or `rate_hz: 500`, for a table without times.
  position: {columns: 2-7, unit: deg}
  velocity: {columns: 8-13, unit: rpm}
  effort: {columns: 14-19, unit: mA}  # Each joint's `torque_per_effort` is then in Nm per ampere.
  temperature:
    joints: {elbow_joint: 20}

# A table with a header may name its columns instead, and each joint may have its own scaling:
#
# table:
#   time: Timestamp
#   time_zone: Europe/Berlin
#   position: [q1, q2, q3, q4, q5, null]
#   output_position:
#     joints:
#       elbow_joint: {column: Encoder 3, counts_per_turn: 4096, offset: -3.1416}
#   bus_voltage: {column: Battery, unit: mV}
#   ambient_temperature: {column: Hall, unit: °F}
