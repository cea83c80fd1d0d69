<?xml version="1.0"?>
<!-- Two 1 m links in the x-z plane, each with a 1 kg point mass at its middle.
     The first angle is from the downward vertical; the second is relative to the first. -->
<robot name="double_pendulum">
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
    <child link="upper"/>
    <origin xyz="0 0 0"/>
    <axis xyz="0 -1 0"/>
    <limit effort="30" velocity="100"/>
  </joint>
  <link name="upper">
    <inertial>
      <origin xyz="0 0 -0.5"/>
      <mass value="1"/>
      <inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.5"/>
      <geometry><cylinder radius="0.015" length="1"/></geometry>
      <material name="light"/>
    </visual>
    <visual>
      <origin xyz="0 0 -0.5"/>
      <geometry><sphere radius="0.08"/></geometry>
      <material name="dark"/>
    </visual>
    <visual>
      <origin xyz="0 0 -1"/>
      <geometry><sphere radius="0.03"/></geometry>
      <material name="light"/>
    </visual>
  </link>
  <joint name="elbow" type="continuous">
    <parent link="upper"/>
    <child link="lower"/>
    <origin xyz="0 0 -1"/>
    <axis xyz="0 -1 0"/>
    <limit effort="15" velocity="100"/>
  </joint>
  <link name="lower">
    <inertial>
      <origin xyz="0 0 -0.5"/>
      <mass value="1"/>
      <inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.5"/>
      <geometry><cylinder radius="0.015" length="1"/></geometry>
      <material name="light"/>
    </visual>
    <visual>
      <origin xyz="0 0 -0.5"/>
      <geometry><sphere radius="0.08"/></geometry>
      <material name="dark"/>
    </visual>
    <visual>
      <origin xyz="0 0 -1"/>
      <geometry><sphere radius="0.03"/></geometry>
      <material name="light"/>
    </visual>
  </link>
  <joint name="tip_mount" type="fixed">
    <parent link="lower"/>
    <child link="tip"/>
    <origin xyz="0 0 -1"/>
  </joint>
  <link name="tip"/>
</robot>
