<?xml version="1.0"?>
<!-- Arm and club in the swing plane (x-z), with figures from AffineDrift's proximal-distal energy
     transfer study. The arm's angle is from the downward vertical; the wrist's is relative.
     The club's inertia is 0.2402 kg m^2 about the wrist. golfer_planar.toml sets the in-plane gravity. -->
<robot name="golfer_planar">
  <material name="light"><color rgba="0.55 0.64 0.74 1"/></material>
  <material name="dark"><color rgba="0.2 0.24 0.3 1"/></material>
  <link name="base">
    <visual>
      <origin xyz="0 0 0"/>
      <geometry><sphere radius="0.05"/></geometry>
      <material name="dark"/>
    </visual>
  </link>
  <joint name="shoulder" type="continuous">
    <parent link="base"/>
    <child link="arm"/>
    <origin xyz="0 0 0"/>
    <axis xyz="0 -1 0"/>
    <limit effort="150" velocity="100"/>
    <dynamics damping="0.4"/>
  </joint>
  <link name="arm">
    <inertial>
      <origin xyz="0 0 -0.3375"/>
      <mass value="7.5"/>
      <inertia ixx="0.3516" iyy="0.3516" izz="0.008" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.375"/>
      <geometry><cylinder radius="0.04" length="0.75"/></geometry>
      <material name="light"/>
    </visual>
    <visual>
      <origin xyz="0 0 -0.75"/>
      <geometry><sphere radius="0.048"/></geometry>
      <material name="light"/>
    </visual>
  </link>
  <joint name="wrist" type="continuous">
    <parent link="arm"/>
    <child link="club"/>
    <origin xyz="0 0 -0.75"/>
    <axis xyz="0 -1 0"/>
    <limit effort="30" velocity="100"/>
    <dynamics damping="0.25"/>
  </joint>
  <link name="club">
    <inertial>
      <origin xyz="0 0 -0.7557"/>
      <mass value="0.35"/>
      <inertia ixx="0.0403211285" iyy="0.0403211285" izz="0.0001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.5"/>
      <geometry><cylinder radius="0.01" length="1"/></geometry>
      <material name="dark"/>
    </visual>
    <visual>
      <origin xyz="-0.02 0 -1"/>
      <geometry><box size="0.07 0.11 0.05"/></geometry>
      <material name="dark"/>
    </visual>
  </link>
  <joint name="clubhead_mount" type="fixed">
    <parent link="club"/>
    <child link="clubhead"/>
    <origin xyz="0 0 -1"/>
  </joint>
  <link name="clubhead"/>
</robot>
