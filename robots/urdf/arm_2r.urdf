<?xml version="1.0"?>
<!-- Two uniform 1 kg, 1 m rods in the x-z plane.
     The first angle is up from the horizontal; the second is relative to the first. -->
<robot name="arm_2r">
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
    <child link="upper_arm"/>
    <origin xyz="0 0 0"/>
    <axis xyz="0 -1 0"/>
    <limit effort="50" velocity="100"/>
  </joint>
  <link name="upper_arm">
    <inertial>
      <origin xyz="0.5 0 0"/>
      <mass value="1"/>
      <inertia ixx="0" iyy="0.08333333333333333" izz="0.08333333333333333" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.5 0 0" rpy="0 1.5707963267948966 0"/>
      <geometry><cylinder radius="0.03" length="1"/></geometry>
      <material name="light"/>
    </visual>
    <visual>
      <origin xyz="1 0 0"/>
      <geometry><sphere radius="0.045"/></geometry>
      <material name="dark"/>
    </visual>
  </link>
  <joint name="elbow" type="continuous">
    <parent link="upper_arm"/>
    <child link="forearm"/>
    <origin xyz="1 0 0"/>
    <axis xyz="0 -1 0"/>
    <limit effort="25" velocity="100"/>
  </joint>
  <link name="forearm">
    <inertial>
      <origin xyz="0.5 0 0"/>
      <mass value="1"/>
      <inertia ixx="0" iyy="0.08333333333333333" izz="0.08333333333333333" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.5 0 0" rpy="0 1.5707963267948966 0"/>
      <geometry><cylinder radius="0.03" length="1"/></geometry>
      <material name="light"/>
    </visual>
    <visual>
      <origin xyz="1 0 0"/>
      <geometry><sphere radius="0.045"/></geometry>
      <material name="dark"/>
    </visual>
  </link>
  <joint name="tip_mount" type="fixed">
    <parent link="forearm"/>
    <child link="tip"/>
    <origin xyz="1 0 0"/>
  </joint>
  <link name="tip"/>
</robot>
