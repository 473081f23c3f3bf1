"""The twin beside a running robot, whatever carries its data. `twin_node.ros` builds on this.

    control loop ── samples ──► estimator: owns the twin and its state
         ▲                          │
         └──── correction model ────┘

The estimator is a process of its own, which the loop never waits for. With `LiveTwin` the loop is
the caller's; under `twin run` it is the fast loop. Nothing is imported here, so that a supervisor
stays small.
"""
