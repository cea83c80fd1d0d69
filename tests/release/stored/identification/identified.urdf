<?xml version="1.0"?>
<robot name="arm_2r">
  <link name="base">
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.05" />
      </geometry>
      <material name="base_0">
        <color rgba="0.2 0.24 0.3 1" />
      </material>
    </visual>
  </link>
  <joint name="shoulder" type="continuous">
    <parent link="base" />
    <child link="upper_arm" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 -1 0" />
    <limit lower="0" upper="0" effort="50" velocity="100" />
  </joint>
  <link name="upper_arm">
    <inertial>
      <origin xyz="0.49995626563798 0 -5.382941377e-05" />
      <mass value="0.99989003963106" />
      <inertia ixx="0.00019997798708" ixy="0" ixz="0" iyy="0.08340968726904" iyz="0" izz="0.08340968728989" />
    </inertial>
    <visual>
      <origin xyz="0.5 0 0" rpy="0 1.5707963267949 0" />
      <geometry>
        <cylinder radius="0.03" length="1" />
      </geometry>
      <material name="upper_arm_0">
        <color rgba="0.55 0.64 0.74 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="1 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.045" />
      </geometry>
      <material name="upper_arm_1">
        <color rgba="0.2 0.24 0.3 1" />
      </material>
    </visual>
  </link>
  <joint name="elbow" type="continuous">
    <parent link="upper_arm" />
    <child link="forearm" />
    <origin xyz="1 0 0" rpy="0 0 0" />
    <axis xyz="0 -1 0" />
    <limit lower="0" upper="0" effort="25" velocity="100" />
  </joint>
  <link name="forearm">
    <inertial>
      <origin xyz="0.50004386054145 0 1.933651e-08" />
      <mass value="0.99986658406198" />
      <inertia ixx="0.00019997330173" ixy="0" ixz="0" iyy="0.08341173064905" iyz="0" izz="0.08341173066413" />
    </inertial>
    <visual>
      <origin xyz="0.5 0 0" rpy="0 1.5707963267949 0" />
      <geometry>
        <cylinder radius="0.03" length="1" />
      </geometry>
      <material name="forearm_0">
        <color rgba="0.55 0.64 0.74 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="1 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.045" />
      </geometry>
      <material name="forearm_1">
        <color rgba="0.2 0.24 0.3 1" />
      </material>
    </visual>
  </link>
  <joint name="tip_mount" type="fixed">
    <parent link="forearm" />
    <child link="tip" />
    <origin xyz="1 0 0" rpy="0 0 0" />
  </joint>
  <link name="tip" />
</robot>
