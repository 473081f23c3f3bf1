# joint_trajectory_controller → twin_controller → hardware that takes positions.
# docs/corrections.md has every parameter, and the changes for hardware that takes torques.

controller_manager:
  ros__parameters:
    update_rate: 500
    joint_state_broadcaster:
      type: joint_state_broadcaster/JointStateBroadcaster
    twin_controller:
      type: twin_controller/TwinController
    joint_trajectory_controller:
      type: joint_trajectory_controller/JointTrajectoryController

twin_controller:
  ros__parameters:
    joints: [shoulder, elbow, wrist]
    command_interfaces: [position]
    max_offset: [0.005, 0.005, 0.005]  # rad. Start small.

joint_trajectory_controller:
  ros__parameters:
    joints: [shoulder, elbow, wrist]
    command_joints: [twin_controller/shoulder, twin_controller/elbow, twin_controller/wrist]
    # The velocity goes no further than twin_controller, which then need not derive it.
    command_interfaces: [position, velocity]
    state_interfaces: [position, velocity]
    # Start each trajectory from the last setpoint: the measured position includes the offset.
    interpolate_from_desired_state: true
    open_loop_control: true  # The same, for older releases.
