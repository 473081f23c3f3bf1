<robot name="three"><link name="base"/><link name="yaw_link"><inertial><origin xyz="0 0 0.1"/><mass value="4"/>
<inertia ixx="0.03" iyy="0.05" izz="0.05" ixy="0" ixz="0" iyz="0"/></inertial></link>
<joint name="yaw" type="revolute"><parent link="base"/><child link="yaw_link"/>
<origin xyz="0 0 0"/><axis xyz="0 0 1"/><limit lower="-3" upper="3" effort="120" velocity="3"/></joint>
<link name="lift_link"><inertial><origin xyz="0.25 0 0"/><mass value="5"/>
<inertia ixx="0.03" iyy="0.05" izz="0.05" ixy="0" ixz="0" iyz="0"/></inertial></link>
<joint name="lift" type="revolute"><parent link="yaw_link"/><child link="lift_link"/>
<origin xyz="0 0 0.2"/><axis xyz="0 1 0"/><limit lower="-3" upper="3" effort="120" velocity="3"/></joint>
<link name="bend_link"><inertial><origin xyz="0.2 0 0"/><mass value="2"/>
<inertia ixx="0.03" iyy="0.05" izz="0.05" ixy="0" ixz="0" iyz="0"/></inertial></link>
<joint name="bend" type="revolute"><parent link="lift_link"/><child link="bend_link"/>
<origin xyz="0.5 0 0"/><axis xyz="0 1 0"/><limit lower="-3" upper="3" effort="120" velocity="3"/></joint>
<link name="tool"/><joint name="flange" type="fixed"><parent link="bend_link"/><child link="tool"/><origin xyz="0.4 0 0"/></joint></robot>