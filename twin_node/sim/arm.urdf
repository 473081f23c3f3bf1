<?xml version="1.0"?>
<!-- An invented six-joint cobot with 0.9 m of reach, upright at zero. Each link has the inertia
     of a solid box; the flange includes a gripper. -->
<robot name="simulated_arm">
  <link name="pedestal"/>

  <joint name="base" type="revolute">
    <parent link="pedestal"/>
    <child link="turret"/>
    <origin xyz="0 0 0.16"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.14" upper="3.14" effort="230" velocity="3.14"/>
  </joint>
  <link name="turret">
    <inertial>
      <origin xyz="0 0.01 0"/>
      <mass value="3.5"/>
      <inertia ixx="0.0132" iyy="0.0132" izz="0.0114" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>

  <joint name="shoulder" type="revolute">
    <parent link="turret"/>
    <child link="upper_arm"/>
    <origin xyz="0 0.13 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-3.14" upper="3.14" effort="300" velocity="3.14"/>
  </joint>
  <link name="upper_arm">
    <inertial>
      <origin xyz="0 0 0.2"/>
      <mass value="7.0"/>
      <inertia ixx="0.165" iyy="0.165" izz="0.0141" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>

  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/>
    <child link="forearm"/>
    <origin xyz="0 -0.12 0.43"/>
    <axis xyz="0 1 0"/>
    <limit lower="-3.14" upper="3.14" effort="150" velocity="3.14"/>
  </joint>
  <link name="forearm">
    <inertial>
      <origin xyz="0 0 0.18"/>
      <mass value="2.8"/>
      <inertia ixx="0.0509" iyy="0.0509" izz="0.00299" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>

  <joint name="wrist_1" type="revolute">
    <parent link="forearm"/>
    <child link="wrist_1_link"/>
    <origin xyz="0 0 0.39"/>
    <axis xyz="0 1 0"/>
    <limit lower="-3.14" upper="3.14" effort="45" velocity="3.14"/>
  </joint>
  <link name="wrist_1_link">
    <inertial>
      <origin xyz="0 0.06 0.01"/>
      <mass value="1.2"/>
      <inertia ixx="0.00244" iyy="0.00164" izz="0.00208" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>

  <joint name="wrist_2" type="revolute">
    <parent link="wrist_1_link"/>
    <child link="wrist_2_link"/>
    <origin xyz="0 0.11 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.14" upper="3.14" effort="45" velocity="3.14"/>
  </joint>
  <link name="wrist_2_link">
    <inertial>
      <origin xyz="0 0.01 0.07"/>
      <mass value="1.2"/>
      <inertia ixx="0.00244" iyy="0.00208" izz="0.00164" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>

  <joint name="wrist_3" type="revolute">
    <parent link="wrist_2_link"/>
    <child link="flange"/>
    <origin xyz="0 0 0.1"/>
    <axis xyz="0 1 0"/>
    <limit lower="-3.14" upper="3.14" effort="45" velocity="3.14"/>
  </joint>
  <link name="flange">
    <inertial>
      <origin xyz="0.005 0.08 0"/>
      <mass value="0.9"/>
      <inertia ixx="0.00195" iyy="0.00123" izz="0.00222" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>

  <joint name="tool_mount" type="fixed">
    <parent link="flange"/>
    <child link="tool"/>
    <origin xyz="0 0.15 0"/>
  </joint>
  <link name="tool"/>
</robot>
