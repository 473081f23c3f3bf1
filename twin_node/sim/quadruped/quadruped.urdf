<?xml version="1.0"?>
<!-- An invented quadruped of 23 kg, with its legs straight down at zero. Each link has the inertia
     of a solid box. The IMU is mounted upside down and ahead of the trunk's centre. -->
<robot name="simulated_quadruped">
  <link name="trunk">
    <inertial>
      <origin xyz="0.01 0 0"/>
      <mass value="11.5"/>
      <inertia ixx="0.0652" iyy="0.319" izz="0.347" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <geometry><box size="0.56 0.22 0.14"/></geometry>
    </collision>
  </link>

  <joint name="imu_mount" type="fixed">
    <parent link="trunk"/>
    <child link="imu_link"/>
    <origin xyz="0.12 0.02 0.04" rpy="3.141592654 0 0"/>
  </joint>
  <link name="imu_link"/>

  <joint name="lf_hip" type="revolute">
    <parent link="trunk"/>
    <child link="lf_yoke"/>
    <origin xyz="0.31 0.08 0"/>
    <axis xyz="1 0 0"/>
    <limit lower="-0.7" upper="0.7" effort="40" velocity="25"/>
  </joint>
  <link name="lf_yoke">
    <inertial>
      <origin xyz="0 0.015 0"/>
      <mass value="1.0"/>
      <inertia ixx="0.00124" iyy="0.00167" izz="0.00124" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <joint name="lf_thigh" type="revolute">
    <parent link="lf_yoke"/>
    <child link="lf_upper_leg"/>
    <origin xyz="0 0.1 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.2" upper="2.6" effort="50" velocity="25"/>
  </joint>
  <link name="lf_upper_leg">
    <inertial>
      <origin xyz="0 -0.02 -0.05"/>
      <mass value="1.5"/>
      <inertia ixx="0.00751" iyy="0.008" izz="0.00111" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <joint name="lf_knee" type="revolute">
    <parent link="lf_upper_leg"/>
    <child link="lf_shank"/>
    <origin xyz="0 0 -0.27"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2.6" upper="-0.3" effort="60" velocity="25"/>
  </joint>
  <link name="lf_shank">
    <inertial>
      <origin xyz="0.005 0 -0.13"/>
      <mass value="0.3"/>
      <inertia ixx="0.00212" iyy="0.00212" izz="4.5e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <joint name="lf_ankle" type="fixed">
    <parent link="lf_shank"/>
    <child link="lf_foot"/>
    <origin xyz="0 0 -0.29"/>
  </joint>
  <link name="lf_foot">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.07"/>
      <inertia ixx="2.36e-05" iyy="2.36e-05" izz="2.36e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <geometry><sphere radius="0.03"/></geometry>
    </collision>
  </link>

  <joint name="rf_hip" type="revolute">
    <parent link="trunk"/>
    <child link="rf_yoke"/>
    <origin xyz="0.31 -0.08 0"/>
    <axis xyz="1 0 0"/>
    <limit lower="-0.7" upper="0.7" effort="40" velocity="25"/>
  </joint>
  <link name="rf_yoke">
    <inertial>
      <origin xyz="0 -0.015 0"/>
      <mass value="1.0"/>
      <inertia ixx="0.00124" iyy="0.00167" izz="0.00124" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <joint name="rf_thigh" type="revolute">
    <parent link="rf_yoke"/>
    <child link="rf_upper_leg"/>
    <origin xyz="0 -0.1 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.2" upper="2.6" effort="50" velocity="25"/>
  </joint>
  <link name="rf_upper_leg">
    <inertial>
      <origin xyz="0 0.02 -0.05"/>
      <mass value="1.5"/>
      <inertia ixx="0.00751" iyy="0.008" izz="0.00111" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <joint name="rf_knee" type="revolute">
    <parent link="rf_upper_leg"/>
    <child link="rf_shank"/>
    <origin xyz="0 0 -0.27"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2.6" upper="-0.3" effort="60" velocity="25"/>
  </joint>
  <link name="rf_shank">
    <inertial>
      <origin xyz="0.005 0 -0.13"/>
      <mass value="0.3"/>
      <inertia ixx="0.00212" iyy="0.00212" izz="4.5e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <joint name="rf_ankle" type="fixed">
    <parent link="rf_shank"/>
    <child link="rf_foot"/>
    <origin xyz="0 0 -0.29"/>
  </joint>
  <link name="rf_foot">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.07"/>
      <inertia ixx="2.36e-05" iyy="2.36e-05" izz="2.36e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <geometry><sphere radius="0.03"/></geometry>
    </collision>
  </link>

  <joint name="lh_hip" type="revolute">
    <parent link="trunk"/>
    <child link="lh_yoke"/>
    <origin xyz="-0.31 0.08 0"/>
    <axis xyz="1 0 0"/>
    <limit lower="-0.7" upper="0.7" effort="40" velocity="25"/>
  </joint>
  <link name="lh_yoke">
    <inertial>
      <origin xyz="0 0.015 0"/>
      <mass value="1.0"/>
      <inertia ixx="0.00124" iyy="0.00167" izz="0.00124" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <joint name="lh_thigh" type="revolute">
    <parent link="lh_yoke"/>
    <child link="lh_upper_leg"/>
    <origin xyz="0 0.1 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.2" upper="2.6" effort="50" velocity="25"/>
  </joint>
  <link name="lh_upper_leg">
    <inertial>
      <origin xyz="0 -0.02 -0.05"/>
      <mass value="1.5"/>
      <inertia ixx="0.00751" iyy="0.008" izz="0.00111" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <joint name="lh_knee" type="revolute">
    <parent link="lh_upper_leg"/>
    <child link="lh_shank"/>
    <origin xyz="0 0 -0.27"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2.6" upper="-0.3" effort="60" velocity="25"/>
  </joint>
  <link name="lh_shank">
    <inertial>
      <origin xyz="0.005 0 -0.13"/>
      <mass value="0.3"/>
      <inertia ixx="0.00212" iyy="0.00212" izz="4.5e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <joint name="lh_ankle" type="fixed">
    <parent link="lh_shank"/>
    <child link="lh_foot"/>
    <origin xyz="0 0 -0.29"/>
  </joint>
  <link name="lh_foot">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.07"/>
      <inertia ixx="2.36e-05" iyy="2.36e-05" izz="2.36e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <geometry><sphere radius="0.03"/></geometry>
    </collision>
  </link>

  <joint name="rh_hip" type="revolute">
    <parent link="trunk"/>
    <child link="rh_yoke"/>
    <origin xyz="-0.31 -0.08 0"/>
    <axis xyz="1 0 0"/>
    <limit lower="-0.7" upper="0.7" effort="40" velocity="25"/>
  </joint>
  <link name="rh_yoke">
    <inertial>
      <origin xyz="0 -0.015 0"/>
      <mass value="1.0"/>
      <inertia ixx="0.00124" iyy="0.00167" izz="0.00124" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <joint name="rh_thigh" type="revolute">
    <parent link="rh_yoke"/>
    <child link="rh_upper_leg"/>
    <origin xyz="0 -0.1 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.2" upper="2.6" effort="50" velocity="25"/>
  </joint>
  <link name="rh_upper_leg">
    <inertial>
      <origin xyz="0 0.02 -0.05"/>
      <mass value="1.5"/>
      <inertia ixx="0.00751" iyy="0.008" izz="0.00111" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <joint name="rh_knee" type="revolute">
    <parent link="rh_upper_leg"/>
    <child link="rh_shank"/>
    <origin xyz="0 0 -0.27"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2.6" upper="-0.3" effort="60" velocity="25"/>
  </joint>
  <link name="rh_shank">
    <inertial>
      <origin xyz="0.005 0 -0.13"/>
      <mass value="0.3"/>
      <inertia ixx="0.00212" iyy="0.00212" izz="4.5e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <joint name="rh_ankle" type="fixed">
    <parent link="rh_shank"/>
    <child link="rh_foot"/>
    <origin xyz="0 0 -0.29"/>
  </joint>
  <link name="rh_foot">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.07"/>
      <inertia ixx="2.36e-05" iyy="2.36e-05" izz="2.36e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <geometry><sphere radius="0.03"/></geometry>
    </collision>
  </link>
</robot>
