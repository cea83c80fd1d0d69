<?xml version="1.0"?>
<!-- A 1 kg point mass on a massless 1 m rod, in the x-z plane. The angle is from the downward vertical. -->
<robot name="pendulum">
  <material name="light"><color rgba="0.55 0.64 0.74 1"/></material>
  <material name="dark"><color rgba="0.2 0.24 0.3 1"/></material>
  <link name="base">
    <visual>
      <origin xyz="0 0 0"/>
      <geometry><sphere radius="0.05"/></geometry>
      <material name="dark"/>
    </visual>
  </link>
  <joint name="pivot" type="continuous">
    <parent link="base"/>
    <child link="rod"/>
    <origin xyz="0 0 0"/>
    <axis xyz="0 -1 0"/>
    <limit effort="20" velocity="100"/>
  </joint>
  <link name="rod">
    <inertial>
      <origin xyz="0 0 -1"/>
      <mass value="1"/>
      <inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.5"/>
      <geometry><cylinder radius="0.012" length="1"/></geometry>
      <material name="light"/>
    </visual>
    <visual>
      <origin xyz="0 0 -1"/>
      <geometry><sphere radius="0.08"/></geometry>
      <material name="dark"/>
    </visual>
  </link>
  <joint name="tip_mount" type="fixed">
    <parent link="rod"/>
    <child link="tip"/>
    <origin xyz="0 0 -1"/>
  </joint>
  <link name="tip"/>
</robot>
