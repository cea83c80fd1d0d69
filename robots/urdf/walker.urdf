<?xml version="1.0"?>
<!-- A rimless wheel of eight legs in the x-z plane. A body hangs from its hub, and the hip's torque acts between the two. -->
<robot name="walker">
  <material name="steel"><color rgba="0.45 0.5 0.56 1"/></material>
  <material name="marked"><color rgba="0.1 0.35 0.6 1"/></material>
  <material name="dark"><color rgba="0.25 0.28 0.33 1"/></material>
  <link name="ground"/>
  <link name="carriage"/>
  <link name="hub"/>
  <link name="legs">
    <inertial>
      <mass value="8"/>
      <inertia ixx="0.1" iyy="0.2" izz="0.1" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.25" rpy="0 0 0"/>
      <geometry><cylinder radius="0.012" length="0.5"/></geometry>
      <material name="marked"/>
    </visual>
    <visual>
      <origin xyz="-0.176777 0 -0.176777" rpy="0 0.785398 0"/>
      <geometry><cylinder radius="0.012" length="0.5"/></geometry>
      <material name="steel"/>
    </visual>
    <visual>
      <origin xyz="-0.25 0 0" rpy="0 1.5708 0"/>
      <geometry><cylinder radius="0.012" length="0.5"/></geometry>
      <material name="steel"/>
    </visual>
    <visual>
      <origin xyz="-0.176777 0 0.176777" rpy="0 2.35619 0"/>
      <geometry><cylinder radius="0.012" length="0.5"/></geometry>
      <material name="steel"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.25" rpy="0 3.14159 0"/>
      <geometry><cylinder radius="0.012" length="0.5"/></geometry>
      <material name="steel"/>
    </visual>
    <visual>
      <origin xyz="0.176777 0 0.176777" rpy="0 3.92699 0"/>
      <geometry><cylinder radius="0.012" length="0.5"/></geometry>
      <material name="steel"/>
    </visual>
    <visual>
      <origin xyz="0.25 0 0" rpy="0 4.71239 0"/>
      <geometry><cylinder radius="0.012" length="0.5"/></geometry>
      <material name="steel"/>
    </visual>
    <visual>
      <origin xyz="0.176777 0 -0.176777" rpy="0 5.49779 0"/>
      <geometry><cylinder radius="0.012" length="0.5"/></geometry>
      <material name="steel"/>
    </visual>
  </link>
  <link name="body">
    <inertial>
      <origin xyz="0 0 -0.2"/>
      <mass value="2"/>
      <inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 -0.05 -0.1"/>
      <geometry><cylinder radius="0.015" length="0.2"/></geometry>
      <material name="dark"/>
    </visual>
    <visual>
      <origin xyz="0 -0.08 -0.2"/>
      <geometry><sphere radius="0.06"/></geometry>
      <material name="dark"/>
    </visual>
  </link>
  <joint name="x" type="prismatic">
    <parent link="ground"/>
    <child link="carriage"/>
    <axis xyz="1 0 0"/>
    <limit effort="0" velocity="100"/>
  </joint>
  <joint name="z" type="prismatic">
    <parent link="carriage"/>
    <child link="hub"/>
    <axis xyz="0 0 1"/>
    <limit effort="0" velocity="100"/>
  </joint>
  <joint name="pitch" type="continuous">
    <parent link="hub"/>
    <child link="body"/>
    <axis xyz="0 1 0"/>
  </joint>
  <joint name="hip" type="continuous">
    <parent link="body"/>
    <child link="legs"/>
    <axis xyz="0 1 0"/>
    <limit effort="3" velocity="100"/>
    <dynamics damping="0.1"/>
  </joint>
</robot>
