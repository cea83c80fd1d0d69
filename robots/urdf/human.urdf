<?xml version="1.0"?>
<robot name="human">
  <link name="ground" />
  <joint name="pelvis_x" type="prismatic">
    <parent link="ground" />
    <child link="pelvis_x_link" />
    <origin xyz="0 0 0.954" rpy="0 0 0" />
    <axis xyz="1 0 0" />
    <limit lower="0" upper="0" effort="0" velocity="0" />
  </joint>
  <link name="pelvis_x_link" />
  <joint name="pelvis_y" type="prismatic">
    <parent link="pelvis_x_link" />
    <child link="pelvis_y_link" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 1 0" />
    <limit lower="0" upper="0" effort="0" velocity="0" />
  </joint>
  <link name="pelvis_y_link" />
  <joint name="pelvis_z" type="prismatic">
    <parent link="pelvis_y_link" />
    <child link="pelvis_z_link" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="0" upper="0" effort="0" velocity="0" />
  </joint>
  <link name="pelvis_z_link" />
  <joint name="pelvis_yaw" type="revolute">
    <parent link="pelvis_z_link" />
    <child link="pelvis_yaw_link" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="0" upper="0" effort="0" velocity="0" />
  </joint>
  <link name="pelvis_yaw_link" />
  <joint name="pelvis_tilt" type="revolute">
    <parent link="pelvis_yaw_link" />
    <child link="pelvis_tilt_link" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 1 0" />
    <limit lower="0" upper="0" effort="0" velocity="0" />
  </joint>
  <link name="pelvis_tilt_link" />
  <joint name="pelvis_list" type="revolute">
    <parent link="pelvis_tilt_link" />
    <child link="pelvis" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="1 0 0" />
    <limit lower="0" upper="0" effort="0" velocity="0" />
  </joint>
  <link name="pelvis">
    <inertial>
      <origin xyz="0 0 0.05852269385411" />
      <mass value="8.936" />
      <inertia ixx="0.0766937481843" ixy="0" ixz="0" iyy="0.06156202959217" iyz="0" izz="0.06986922630211" />
    </inertial>
    <visual>
      <origin xyz="0 0 0.02" rpy="-1.5707963267949 -1.5707963267949 0" />
      <geometry>
        <cylinder radius="0.105" length="0.13" />
      </geometry>
      <material name="pelvis_0">
        <color rgba="0.25 0.28 0.33 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 -0.065 0.02" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.105" />
      </geometry>
      <material name="pelvis_1">
        <color rgba="0.25 0.28 0.33 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0.065 0.02" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.105" />
      </geometry>
      <material name="pelvis_2">
        <color rgba="0.25 0.28 0.33 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 0.09038253877082" rpy="-1.5707963267949 -1.5707963267949 0" />
      <geometry>
        <cylinder radius="0.1" length="0.1" />
      </geometry>
      <material name="pelvis_3">
        <color rgba="0.25 0.28 0.33 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 -0.05 0.09038253877082" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.1" />
      </geometry>
      <material name="pelvis_4">
        <color rgba="0.25 0.28 0.33 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0.05 0.09038253877082" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.1" />
      </geometry>
      <material name="pelvis_5">
        <color rgba="0.25 0.28 0.33 1" />
      </material>
    </visual>
  </link>
  <joint name="left_hip_flexion" type="revolute">
    <parent link="pelvis" />
    <child link="left_hip_flexion_link" />
    <origin xyz="0 0.09 0" rpy="0 0 0" />
    <axis xyz="0 -1 0" />
    <limit lower="-0.95993108859688" upper="2.5307274153918" effort="480" velocity="0" />
  </joint>
  <link name="left_hip_flexion_link" />
  <joint name="left_hip_abduction" type="revolute">
    <parent link="left_hip_flexion_link" />
    <child link="left_hip_abduction_link" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="1 0 0" />
    <limit lower="-0.95993108859688" upper="1.3089969389958" effort="320" velocity="0" />
  </joint>
  <link name="left_hip_abduction_link" />
  <joint name="left_hip_rotation" type="revolute">
    <parent link="left_hip_abduction_link" />
    <child link="left_thigh" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 0 -1" />
    <limit lower="-1.3089969389958" upper="1.3089969389958" effort="160" velocity="0" />
  </joint>
  <link name="left_thigh">
    <inertial>
      <origin xyz="0 0 -0.17874992533027" />
      <mass value="11.328" />
      <inertia ixx="0.2336301899951" ixy="0" ixz="0" iyy="0.2336301899951" iyz="0" izz="0.04791921589861" />
    </inertial>
    <visual>
      <origin xyz="0 0 -0.21825387708214" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.072" length="0.43650775416427" />
      </geometry>
      <material name="left_thigh_0">
        <color rgba="0.25 0.28 0.33 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.072" />
      </geometry>
      <material name="left_thigh_1">
        <color rgba="0.25 0.28 0.33 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.43650775416427" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.072" />
      </geometry>
      <material name="left_thigh_2">
        <color rgba="0.25 0.28 0.33 1" />
      </material>
    </visual>
  </link>
  <joint name="left_knee_flexion" type="revolute">
    <parent link="left_thigh" />
    <child link="left_shank" />
    <origin xyz="0 0 -0.43650775416427" rpy="0 0 0" />
    <axis xyz="0 1 0" />
    <limit lower="-0.61086523819802" upper="2.8797932657906" effort="400" velocity="0" />
  </joint>
  <link name="left_shank">
    <inertial>
      <origin xyz="0 0 -0.20007873635841" />
      <mass value="3.464" />
      <inertia ixx="0.04535082283525" ixy="0" ixz="0" iyy="0.04324177418852" iyz="0" izz="0.00739910618161" />
    </inertial>
    <visual>
      <origin xyz="0 0 -0.20640551407237" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.052" length="0.41281102814474" />
      </geometry>
      <material name="left_shank_0">
        <color rgba="0.25 0.28 0.33 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.052" />
      </geometry>
      <material name="left_shank_1">
        <color rgba="0.25 0.28 0.33 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.41281102814474" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.052" />
      </geometry>
      <material name="left_shank_2">
        <color rgba="0.25 0.28 0.33 1" />
      </material>
    </visual>
  </link>
  <joint name="left_ankle_dorsiflexion" type="revolute">
    <parent link="left_shank" />
    <child link="left_ankle_dorsiflexion_link" />
    <origin xyz="0 0 -0.44870763928777" rpy="0 0 0" />
    <axis xyz="0 -1 0" />
    <limit lower="-1.3089969389958" upper="1.1344640137963" effort="320" velocity="0" />
  </joint>
  <link name="left_ankle_dorsiflexion_link" />
  <joint name="left_ankle_inversion" type="revolute">
    <parent link="left_ankle_dorsiflexion_link" />
    <child link="left_ankle_inversion_link" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="-1 0 0" />
    <limit lower="-0.95993108859688" upper="1.1344640137963" effort="128" velocity="0" />
  </joint>
  <link name="left_ankle_inversion_link" />
  <joint name="left_ankle_rotation" type="revolute">
    <parent link="left_ankle_inversion_link" />
    <child link="left_foot" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 0 -1" />
    <limit lower="-1.221730476396" upper="1.221730476396" effort="96" velocity="0" />
  </joint>
  <link name="left_foot">
    <inertial>
      <origin xyz="0.05281279149914 0 -0.04" />
      <mass value="1.096" />
      <inertia ixx="0.00119998937726" ixy="0" ixz="0" iyy="0.00468453189191" iyz="0" izz="0.00515466300589" />
    </inertial>
    <visual>
      <origin xyz="0.0725 0 -0.07" rpy="0 0 0" />
      <geometry>
        <box size="0.295 0.08 0.02" />
      </geometry>
      <material name="left_foot_0">
        <color rgba="0.25 0.28 0.33 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.075 0 -0.035" rpy="1.6183794300719 0 1.5707963267949" />
      <geometry>
        <cylinder radius="0.04" length="0.21023796041629" />
      </geometry>
      <material name="left_foot_1">
        <color rgba="0.93 0.93 0.92 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="-0.03 0 -0.03" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.04" />
      </geometry>
      <material name="left_foot_2">
        <color rgba="0.93 0.93 0.92 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.18 0 -0.04" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.04" />
      </geometry>
      <material name="left_foot_3">
        <color rgba="0.93 0.93 0.92 1" />
      </material>
    </visual>
  </link>
  <joint name="right_hip_flexion" type="revolute">
    <parent link="pelvis" />
    <child link="right_hip_flexion_link" />
    <origin xyz="0 -0.09 0" rpy="0 0 0" />
    <axis xyz="0 -1 0" />
    <limit lower="-0.95993108859688" upper="2.5307274153918" effort="480" velocity="0" />
  </joint>
  <link name="right_hip_flexion_link" />
  <joint name="right_hip_abduction" type="revolute">
    <parent link="right_hip_flexion_link" />
    <child link="right_hip_abduction_link" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="-1 0 0" />
    <limit lower="-0.95993108859688" upper="1.3089969389958" effort="320" velocity="0" />
  </joint>
  <link name="right_hip_abduction_link" />
  <joint name="right_hip_rotation" type="revolute">
    <parent link="right_hip_abduction_link" />
    <child link="right_thigh" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-1.3089969389958" upper="1.3089969389958" effort="160" velocity="0" />
  </joint>
  <link name="right_thigh">
    <inertial>
      <origin xyz="0 0 -0.17874992533027" />
      <mass value="11.328" />
      <inertia ixx="0.2336301899951" ixy="0" ixz="0" iyy="0.2336301899951" iyz="0" izz="0.04791921589861" />
    </inertial>
    <visual>
      <origin xyz="0 0 -0.21825387708214" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.072" length="0.43650775416427" />
      </geometry>
      <material name="right_thigh_0">
        <color rgba="0.25 0.28 0.33 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.072" />
      </geometry>
      <material name="right_thigh_1">
        <color rgba="0.25 0.28 0.33 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.43650775416427" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.072" />
      </geometry>
      <material name="right_thigh_2">
        <color rgba="0.25 0.28 0.33 1" />
      </material>
    </visual>
  </link>
  <joint name="right_knee_flexion" type="revolute">
    <parent link="right_thigh" />
    <child link="right_shank" />
    <origin xyz="0 0 -0.43650775416427" rpy="0 0 0" />
    <axis xyz="0 1 0" />
    <limit lower="-0.61086523819802" upper="2.8797932657906" effort="400" velocity="0" />
  </joint>
  <link name="right_shank">
    <inertial>
      <origin xyz="0 0 -0.20007873635841" />
      <mass value="3.464" />
      <inertia ixx="0.04535082283525" ixy="0" ixz="0" iyy="0.04324177418852" iyz="0" izz="0.00739910618161" />
    </inertial>
    <visual>
      <origin xyz="0 0 -0.20640551407237" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.052" length="0.41281102814474" />
      </geometry>
      <material name="right_shank_0">
        <color rgba="0.25 0.28 0.33 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.052" />
      </geometry>
      <material name="right_shank_1">
        <color rgba="0.25 0.28 0.33 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.41281102814474" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.052" />
      </geometry>
      <material name="right_shank_2">
        <color rgba="0.25 0.28 0.33 1" />
      </material>
    </visual>
  </link>
  <joint name="right_ankle_dorsiflexion" type="revolute">
    <parent link="right_shank" />
    <child link="right_ankle_dorsiflexion_link" />
    <origin xyz="0 0 -0.44870763928777" rpy="0 0 0" />
    <axis xyz="0 -1 0" />
    <limit lower="-1.3089969389958" upper="1.1344640137963" effort="320" velocity="0" />
  </joint>
  <link name="right_ankle_dorsiflexion_link" />
  <joint name="right_ankle_inversion" type="revolute">
    <parent link="right_ankle_dorsiflexion_link" />
    <child link="right_ankle_inversion_link" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="1 0 0" />
    <limit lower="-0.95993108859688" upper="1.1344640137963" effort="128" velocity="0" />
  </joint>
  <link name="right_ankle_inversion_link" />
  <joint name="right_ankle_rotation" type="revolute">
    <parent link="right_ankle_inversion_link" />
    <child link="right_foot" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-1.221730476396" upper="1.221730476396" effort="96" velocity="0" />
  </joint>
  <link name="right_foot">
    <inertial>
      <origin xyz="0.05281279149914 0 -0.04" />
      <mass value="1.096" />
      <inertia ixx="0.00119998937726" ixy="0" ixz="0" iyy="0.00468453189191" iyz="0" izz="0.00515466300589" />
    </inertial>
    <visual>
      <origin xyz="0.0725 0 -0.07" rpy="0 0 0" />
      <geometry>
        <box size="0.295 0.08 0.02" />
      </geometry>
      <material name="right_foot_0">
        <color rgba="0.25 0.28 0.33 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.075 0 -0.035" rpy="1.6183794300719 0 1.5707963267949" />
      <geometry>
        <cylinder radius="0.04" length="0.21023796041629" />
      </geometry>
      <material name="right_foot_1">
        <color rgba="0.93 0.93 0.92 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="-0.03 0 -0.03" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.04" />
      </geometry>
      <material name="right_foot_2">
        <color rgba="0.93 0.93 0.92 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.18 0 -0.04" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.04" />
      </geometry>
      <material name="right_foot_3">
        <color rgba="0.93 0.93 0.92 1" />
      </material>
    </visual>
  </link>
  <joint name="spine_flexion" type="revolute">
    <parent link="pelvis" />
    <child link="spine_flexion_link" />
    <origin xyz="0 0 0.15063756461804" rpy="0 0 0" />
    <axis xyz="0 1 0" />
    <limit lower="-1.1344640137963" upper="1.4835298641952" effort="480" velocity="0" />
  </joint>
  <link name="spine_flexion_link" />
  <joint name="spine_bend" type="revolute">
    <parent link="spine_flexion_link" />
    <child link="spine_bend_link" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="1 0 0" />
    <limit lower="-1.221730476396" upper="1.221730476396" effort="480" velocity="0" />
  </joint>
  <link name="spine_bend_link" />
  <joint name="spine_rotation" type="revolute">
    <parent link="spine_bend_link" />
    <child link="thorax" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-1.7453292519943" upper="1.7453292519943" effort="352" velocity="0" />
  </joint>
  <link name="thorax">
    <inertial>
      <origin xyz="0 0 0.23314594734003" />
      <mass value="25.832" />
      <inertia ixx="0.67813728047458" ixy="0" ixz="0" iyy="0.50069608607655" iyz="0" izz="0.31474606180226" />
    </inertial>
    <visual>
      <origin xyz="0 -0.053625 0.16464388282596" rpy="0.10418851817228 0 0" />
      <geometry>
        <cylinder radius="0.098" length="0.29086504405975" />
      </geometry>
      <material name="thorax_0">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 -0.0385 0.02" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.098" />
      </geometry>
      <material name="thorax_1">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 -0.06875 0.30928776565192" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.098" />
      </geometry>
      <material name="thorax_2">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 0.16464388282596" rpy="0 0 0" />
      <geometry>
        <cylinder radius="0.098" length="0.28928776565192" />
      </geometry>
      <material name="thorax_3">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 0.02" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.098" />
      </geometry>
      <material name="thorax_4">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 0.30928776565192" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.098" />
      </geometry>
      <material name="thorax_5">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0.053625 0.16464388282596" rpy="-0.10418851817228 0 0" />
      <geometry>
        <cylinder radius="0.098" length="0.29086504405975" />
      </geometry>
      <material name="thorax_6">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0.0385 0.02" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.098" />
      </geometry>
      <material name="thorax_7">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0.06875 0.30928776565192" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.098" />
      </geometry>
      <material name="thorax_8">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
  </link>
  <joint name="left_girdle_elevation" type="revolute">
    <parent link="thorax" />
    <child link="left_girdle_elevation_link" />
    <origin xyz="0 0.025 0.39928776565192" rpy="0 0 0" />
    <axis xyz="1 0 0" />
    <limit lower="-0.87266462599716" upper="1.221730476396" effort="288" velocity="0" />
  </joint>
  <link name="left_girdle_elevation_link" />
  <joint name="left_girdle_protraction" type="revolute">
    <parent link="left_girdle_elevation_link" />
    <child link="left_girdle" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 0 -1" />
    <limit lower="-1.0471975511966" upper="1.221730476396" effort="288" velocity="0" />
  </joint>
  <link name="left_girdle">
    <visual>
      <origin xyz="0 0.0775 -0.0225" rpy="0 -1.4743225516123 -1.5707963267949" />
      <geometry>
        <cylinder radius="0.056" length="0.15572411502397" />
      </geometry>
      <material name="left_girdle_0">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.03" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.056" />
      </geometry>
      <material name="left_girdle_1">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0.155 -0.015" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.056" />
      </geometry>
      <material name="left_girdle_2">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
  </link>
  <joint name="left_shoulder_flexion" type="revolute">
    <parent link="left_girdle" />
    <child link="left_shoulder_flexion_link" />
    <origin xyz="0 0.155 -0.015" rpy="0 0 0" />
    <axis xyz="0 -1 0" />
    <limit lower="-1.5707963267949" upper="3.3161255787892" effort="250" velocity="0" />
  </joint>
  <link name="left_shoulder_flexion_link" />
  <joint name="left_shoulder_abduction" type="revolute">
    <parent link="left_shoulder_flexion_link" />
    <child link="left_shoulder_abduction_link" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="1 0 0" />
    <limit lower="-1.0471975511966" upper="1.4835298641952" effort="250" velocity="0" />
  </joint>
  <link name="left_shoulder_abduction_link" />
  <joint name="left_shoulder_rotation" type="revolute">
    <parent link="left_shoulder_abduction_link" />
    <child link="left_upper_arm" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 0 -1" />
    <limit lower="-2.6179938779915" upper="2.0943951023932" effort="250" velocity="0" />
  </joint>
  <link name="left_upper_arm">
    <inertial>
      <origin xyz="0 0 -0.16810742791499" />
      <mass value="2.168" />
      <inertia ixx="0.01493723315102" ixy="0" ixz="0" iyy="0.01330714839078" iyz="0" izz="0.00459086596962" />
    </inertial>
    <visual>
      <origin xyz="0 0 -0.07281160252728" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.052" length="0.14562320505457" />
      </geometry>
      <material name="left_upper_arm_0">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.052" />
      </geometry>
      <material name="left_upper_arm_1">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.14562320505457" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.052" />
      </geometry>
      <material name="left_upper_arm_2">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.21843480758185" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.041" length="0.14562320505457" />
      </geometry>
      <material name="left_upper_arm_3">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.14562320505457" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.041" />
      </geometry>
      <material name="left_upper_arm_4">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.29124641010913" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.041" />
      </geometry>
      <material name="left_upper_arm_5">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
  </link>
  <joint name="left_elbow_flexion" type="revolute">
    <parent link="left_upper_arm" />
    <child link="left_elbow_flexion_link" />
    <origin xyz="0 0 -0.29124641010913" rpy="0 0 0" />
    <axis xyz="0 -1 0" />
    <limit lower="-0.61086523819802" upper="3.0543261909901" effort="144" velocity="0" />
  </joint>
  <link name="left_elbow_flexion_link" />
  <joint name="left_forearm_pronation" type="revolute">
    <parent link="left_elbow_flexion_link" />
    <child link="left_forearm" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 0 -1" />
    <limit lower="-2.1816615649929" upper="2.1816615649929" effort="48" velocity="0" />
  </joint>
  <link name="left_forearm">
    <inertial>
      <origin xyz="0 0 -0.12716297989661" />
      <mass value="1.296" />
      <inertia ixx="0.00763048667144" ixy="0" ixz="0" iyy="0.00703437994253" iyz="0" izz="0.00146657681365" />
    </inertial>
    <visual>
      <origin xyz="0 0 -0.06950315910396" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.038" length="0.13900631820793" />
      </geometry>
      <material name="left_forearm_0">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.038" />
      </geometry>
      <material name="left_forearm_1">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.13900631820793" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.038" />
      </geometry>
      <material name="left_forearm_2">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.20850947731189" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.029" length="0.13900631820793" />
      </geometry>
      <material name="left_forearm_3">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.13900631820793" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.029" />
      </geometry>
      <material name="left_forearm_4">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.27801263641585" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.029" />
      </geometry>
      <material name="left_forearm_5">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
  </link>
  <joint name="left_wrist_flexion" type="revolute">
    <parent link="left_forearm" />
    <child link="left_wrist_flexion_link" />
    <origin xyz="0 0 -0.27801263641585" rpy="0 0 0" />
    <axis xyz="-1 0 0" />
    <limit lower="-1.9198621771938" upper="1.832595714594" effort="64" velocity="0" />
  </joint>
  <link name="left_wrist_flexion_link" />
  <joint name="left_wrist_deviation" type="revolute">
    <parent link="left_wrist_flexion_link" />
    <child link="left_hand" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 -1 0" />
    <limit lower="-1.3962634015955" upper="1.6580627893946" effort="64" velocity="0" />
  </joint>
  <link name="left_hand">
    <inertial>
      <origin xyz="0 0 -0.07040574382539" />
      <mass value="0.488" />
      <inertia ixx="0.0010200384716" ixy="0" ixz="0" iyy="0.00152862553182" iyz="0" izz="0.00062326188218" />
    </inertial>
    <visual>
      <origin xyz="0 0 -0.03119241815049" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.029" length="0.06238483630098" />
      </geometry>
      <material name="left_hand_0">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.029" />
      </geometry>
      <material name="left_hand_1">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.06238483630098" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.029" />
      </geometry>
      <material name="left_hand_2">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 -0.02 -0.08020907524411" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.038" />
      </geometry>
      <material name="left_hand_3">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
  </link>
  <joint name="neck_flexion" type="revolute">
    <parent link="thorax" />
    <child link="neck_flexion_link" />
    <origin xyz="0 0 0.47310740953475" rpy="0 0 0" />
    <axis xyz="0 1 0" />
    <limit lower="-1.4835298641952" upper="1.6580627893946" effort="80" velocity="0" />
  </joint>
  <link name="neck_flexion_link" />
  <joint name="neck_bend" type="revolute">
    <parent link="neck_flexion_link" />
    <child link="neck_bend_link" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="1 0 0" />
    <limit lower="-1.3089969389958" upper="1.3089969389958" effort="64" velocity="0" />
  </joint>
  <link name="neck_bend_link" />
  <joint name="neck_rotation" type="revolute">
    <parent link="neck_bend_link" />
    <child link="head" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-2.0071286397935" upper="2.0071286397935" effort="32" velocity="0" />
  </joint>
  <link name="head">
    <inertial>
      <origin xyz="0 0 0.12551554049397" />
      <mass value="5.552" />
      <inertia ixx="0.0321467603062" ixy="0" ixz="0" iyy="0.03474345969766" iyz="0" izz="0.02385244865774" />
    </inertial>
    <visual>
      <origin xyz="0.005 0 0.00365594485928" rpy="0 0.04648867286877 0" />
      <geometry>
        <cylinder radius="0.048" length="0.21518366272058" />
      </geometry>
      <material name="head_0">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.0175 0 0.14363153360138" rpy="0 -0.14189705460416 0" />
      <geometry>
        <cylinder radius="0.088" length="0.03535533905933" />
      </geometry>
      <material name="head_1">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.02 0 0.12613153360138" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.088" />
      </geometry>
      <material name="head_2">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.015 0 0.16113153360138" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.088" />
      </geometry>
      <material name="head_3">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.012 0 0.17913153360138" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.088" />
      </geometry>
      <material name="head_4">
        <color rgba="0.25 0.28 0.33 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.085 0 0.18613153360138" rpy="0 0 0" />
      <geometry>
        <cylinder radius="0.07" length="0.01" />
      </geometry>
      <material name="head_5">
        <color rgba="0.25 0.28 0.33 1" />
      </material>
    </visual>
  </link>
  <joint name="right_girdle_elevation" type="revolute">
    <parent link="thorax" />
    <child link="right_girdle_elevation_link" />
    <origin xyz="0 -0.025 0.39928776565192" rpy="0 0 0" />
    <axis xyz="-1 0 0" />
    <limit lower="-0.87266462599716" upper="1.221730476396" effort="288" velocity="0" />
  </joint>
  <link name="right_girdle_elevation_link" />
  <joint name="right_girdle_protraction" type="revolute">
    <parent link="right_girdle_elevation_link" />
    <child link="right_girdle" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-1.0471975511966" upper="1.221730476396" effort="288" velocity="0" />
  </joint>
  <link name="right_girdle">
    <visual>
      <origin xyz="0 -0.0775 -0.0225" rpy="0 -1.4743225516123 1.5707963267949" />
      <geometry>
        <cylinder radius="0.056" length="0.15572411502397" />
      </geometry>
      <material name="right_girdle_0">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.03" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.056" />
      </geometry>
      <material name="right_girdle_1">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 -0.155 -0.015" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.056" />
      </geometry>
      <material name="right_girdle_2">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
  </link>
  <joint name="right_shoulder_flexion" type="revolute">
    <parent link="right_girdle" />
    <child link="right_shoulder_flexion_link" />
    <origin xyz="0 -0.155 -0.015" rpy="0 0 0" />
    <axis xyz="0 -1 0" />
    <limit lower="-1.5707963267949" upper="3.3161255787892" effort="250" velocity="0" />
  </joint>
  <link name="right_shoulder_flexion_link" />
  <joint name="right_shoulder_abduction" type="revolute">
    <parent link="right_shoulder_flexion_link" />
    <child link="right_shoulder_abduction_link" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="-1 0 0" />
    <limit lower="-1.0471975511966" upper="1.4835298641952" effort="250" velocity="0" />
  </joint>
  <link name="right_shoulder_abduction_link" />
  <joint name="right_shoulder_rotation" type="revolute">
    <parent link="right_shoulder_abduction_link" />
    <child link="right_upper_arm" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-2.6179938779915" upper="2.0943951023932" effort="250" velocity="0" />
  </joint>
  <link name="right_upper_arm">
    <inertial>
      <origin xyz="0 0 -0.16810742791499" />
      <mass value="2.168" />
      <inertia ixx="0.01493723315102" ixy="0" ixz="0" iyy="0.01330714839078" iyz="0" izz="0.00459086596962" />
    </inertial>
    <visual>
      <origin xyz="0 0 -0.07281160252728" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.052" length="0.14562320505457" />
      </geometry>
      <material name="right_upper_arm_0">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.052" />
      </geometry>
      <material name="right_upper_arm_1">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.14562320505457" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.052" />
      </geometry>
      <material name="right_upper_arm_2">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.21843480758185" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.041" length="0.14562320505457" />
      </geometry>
      <material name="right_upper_arm_3">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.14562320505457" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.041" />
      </geometry>
      <material name="right_upper_arm_4">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.29124641010913" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.041" />
      </geometry>
      <material name="right_upper_arm_5">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
  </link>
  <joint name="right_elbow_flexion" type="revolute">
    <parent link="right_upper_arm" />
    <child link="right_elbow_flexion_link" />
    <origin xyz="0 0 -0.29124641010913" rpy="0 0 0" />
    <axis xyz="0 -1 0" />
    <limit lower="-0.61086523819802" upper="3.0543261909901" effort="144" velocity="0" />
  </joint>
  <link name="right_elbow_flexion_link" />
  <joint name="right_forearm_pronation" type="revolute">
    <parent link="right_elbow_flexion_link" />
    <child link="right_forearm" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-2.1816615649929" upper="2.1816615649929" effort="48" velocity="0" />
  </joint>
  <link name="right_forearm">
    <inertial>
      <origin xyz="0 0 -0.12716297989661" />
      <mass value="1.296" />
      <inertia ixx="0.00763048667144" ixy="0" ixz="0" iyy="0.00703437994253" iyz="0" izz="0.00146657681365" />
    </inertial>
    <visual>
      <origin xyz="0 0 -0.06950315910396" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.038" length="0.13900631820793" />
      </geometry>
      <material name="right_forearm_0">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.038" />
      </geometry>
      <material name="right_forearm_1">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.13900631820793" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.038" />
      </geometry>
      <material name="right_forearm_2">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.20850947731189" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.029" length="0.13900631820793" />
      </geometry>
      <material name="right_forearm_3">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.13900631820793" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.029" />
      </geometry>
      <material name="right_forearm_4">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.27801263641585" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.029" />
      </geometry>
      <material name="right_forearm_5">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
  </link>
  <joint name="right_wrist_flexion" type="revolute">
    <parent link="right_forearm" />
    <child link="right_wrist_flexion_link" />
    <origin xyz="0 0 -0.27801263641585" rpy="0 0 0" />
    <axis xyz="1 0 0" />
    <limit lower="-1.9198621771938" upper="1.832595714594" effort="64" velocity="0" />
  </joint>
  <link name="right_wrist_flexion_link" />
  <joint name="right_wrist_deviation" type="revolute">
    <parent link="right_wrist_flexion_link" />
    <child link="right_hand" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 -1 0" />
    <limit lower="-1.3962634015955" upper="1.6580627893946" effort="64" velocity="0" />
  </joint>
  <link name="right_hand">
    <inertial>
      <origin xyz="0 0 -0.07040574382539" />
      <mass value="0.488" />
      <inertia ixx="0.0010200384716" ixy="0" ixz="0" iyy="0.00152862553182" iyz="0" izz="0.00062326188218" />
    </inertial>
    <visual>
      <origin xyz="0 0 -0.03119241815049" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.029" length="0.06238483630098" />
      </geometry>
      <material name="right_hand_0">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.029" />
      </geometry>
      <material name="right_hand_1">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.06238483630098" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.029" />
      </geometry>
      <material name="right_hand_2">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0.02 -0.08020907524411" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.038" />
      </geometry>
      <material name="right_hand_3">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
  </link>
</robot>
