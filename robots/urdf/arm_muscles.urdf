<?xml version="1.0"?>
<!-- An arm that hangs along -z and flexes towards +x. arm_muscles.toml adds its six muscles. -->
<robot name="arm_muscles">
  <material name="bone"><color rgba="0.62 0.68 0.75 1"/></material>
  <link name="base">
    <visual><geometry><sphere radius="0.022"/></geometry><material name="bone"/></visual>
  </link>
  <joint name="shoulder" type="revolute">
    <parent link="base"/>
    <child link="upper_arm"/>
    <axis xyz="0 -1 0"/>
    <limit lower="-0.5" upper="1.6" effort="60" velocity="20"/>
    <dynamics damping="0.05"/>
  </joint>
  <link name="upper_arm">
    <inertial>
      <origin xyz="0 0 -0.17"/>
      <mass value="2"/>
      <inertia ixx="0.0146" iyy="0.0146" izz="0.0045" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.15"/>
      <geometry><cylinder radius="0.011" length="0.3"/></geometry>
      <material name="bone"/>
    </visual>
  </link>
  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/>
    <child link="forearm"/>
    <origin xyz="0 0 -0.3"/>
    <axis xyz="0 -1 0"/>
    <limit lower="0" upper="2.2" effort="50" velocity="20"/>
    <dynamics damping="0.05"/>
  </joint>
  <link name="forearm">
    <inertial>
      <origin xyz="0 0 -0.18"/>
      <mass value="1.6"/>
      <inertia ixx="0.02" iyy="0.02" izz="0.0016" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><geometry><sphere radius="0.017"/></geometry><material name="bone"/></visual>
    <visual>
      <origin xyz="0 0 -0.165"/>
      <geometry><cylinder radius="0.009" length="0.33"/></geometry>
      <material name="bone"/>
    </visual>
    <visual>
      <origin xyz="0 0 -0.33"/>
      <geometry><sphere radius="0.025"/></geometry>
      <material name="bone"/>
    </visual>
  </link>
  <joint name="hand_mount" type="fixed">
    <parent link="forearm"/>
    <child link="hand"/>
    <origin xyz="0 0 -0.33"/>
  </joint>
  <link name="hand"/>
</robot>
