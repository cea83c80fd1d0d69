<?xml version="1.0"?>
<robot name="golfer">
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
  <joint name="spine_flexion" type="revolute">
    <parent link="pelvis" />
    <child link="spine_flexion_link" />
    <origin xyz="0 0 0.15063756461804" rpy="0 0 0" />
    <axis xyz="0 1 0" />
    <limit lower="-0.69813170079773" upper="1.0471975511966" effort="300" velocity="0" />
  </joint>
  <link name="spine_flexion_link" />
  <joint name="spine_bend" type="revolute">
    <parent link="spine_flexion_link" />
    <child link="spine_bend_link" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="1 0 0" />
    <limit lower="-0.78539816339745" upper="0.78539816339745" effort="300" velocity="0" />
  </joint>
  <link name="spine_bend_link" />
  <joint name="spine_rotation" type="revolute">
    <parent link="spine_bend_link" />
    <child link="thorax" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-1.3089969389958" upper="1.3089969389958" effort="220" velocity="0" />
  </joint>
  <link name="thorax">
    <inertial>
      <origin xyz="0 0 0.2978008134797" />
      <mass value="31.384" />
      <inertia ixx="1.3206907570127" ixy="0" ixz="0" iyy="1.1458462620061" iyz="0" izz="0.33859851046" />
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
    <visual>
      <origin xyz="0.005 0 0.47676335439403" rpy="0 0.04648867286877 0" />
      <geometry>
        <cylinder radius="0.048" length="0.21518366272058" />
      </geometry>
      <material name="thorax_9">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.0175 0 0.61673894313613" rpy="0 -0.14189705460416 0" />
      <geometry>
        <cylinder radius="0.088" length="0.03535533905933" />
      </geometry>
      <material name="thorax_10">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.02 0 0.59923894313613" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.088" />
      </geometry>
      <material name="thorax_11">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.015 0 0.63423894313613" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.088" />
      </geometry>
      <material name="thorax_12">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.012 0 0.65223894313613" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.088" />
      </geometry>
      <material name="thorax_13">
        <color rgba="0.25 0.28 0.33 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.085 0 0.65923894313613" rpy="0 0 0" />
      <geometry>
        <cylinder radius="0.07" length="0.01" />
      </geometry>
      <material name="thorax_14">
        <color rgba="0.25 0.28 0.33 1" />
      </material>
    </visual>
  </link>
  <joint name="lead_girdle_elevation" type="revolute">
    <parent link="thorax" />
    <child link="lead_girdle_elevation_link" />
    <origin xyz="0 0.025 0.39928776565192" rpy="0 0 0" />
    <axis xyz="1 0 0" />
    <limit lower="-0.43633231299858" upper="0.78539816339745" effort="180" velocity="0" />
  </joint>
  <link name="lead_girdle_elevation_link" />
  <joint name="lead_girdle_protraction" type="revolute">
    <parent link="lead_girdle_elevation_link" />
    <child link="lead_girdle" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 0 -1" />
    <limit lower="-0.61086523819802" upper="0.78539816339745" effort="180" velocity="0" />
  </joint>
  <link name="lead_girdle">
    <visual>
      <origin xyz="0 0.0775 -0.0225" rpy="0 -1.4743225516123 -1.5707963267949" />
      <geometry>
        <cylinder radius="0.056" length="0.15572411502397" />
      </geometry>
      <material name="lead_girdle_0">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.03" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.056" />
      </geometry>
      <material name="lead_girdle_1">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0.155 -0.015" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.056" />
      </geometry>
      <material name="lead_girdle_2">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
  </link>
  <joint name="lead_shoulder_flexion" type="revolute">
    <parent link="lead_girdle" />
    <child link="lead_shoulder_flexion_link" />
    <origin xyz="0 0.155 -0.015" rpy="0 0 0" />
    <axis xyz="0 -1 0" />
    <limit lower="-1.0471975511966" upper="3.1415926535898" effort="150" velocity="0" />
  </joint>
  <link name="lead_shoulder_flexion_link" />
  <joint name="lead_shoulder_abduction" type="revolute">
    <parent link="lead_shoulder_flexion_link" />
    <child link="lead_shoulder_abduction_link" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="1 0 0" />
    <limit lower="-1.0471975511966" upper="1.4835298641952" effort="150" velocity="0" />
  </joint>
  <link name="lead_shoulder_abduction_link" />
  <joint name="lead_shoulder_rotation" type="revolute">
    <parent link="lead_shoulder_abduction_link" />
    <child link="lead_upper_arm" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 0 -1" />
    <limit lower="-1.7453292519943" upper="1.7453292519943" effort="70" velocity="0" />
  </joint>
  <link name="lead_upper_arm">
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
      <material name="lead_upper_arm_0">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.052" />
      </geometry>
      <material name="lead_upper_arm_1">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.14562320505457" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.052" />
      </geometry>
      <material name="lead_upper_arm_2">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.21843480758185" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.041" length="0.14562320505457" />
      </geometry>
      <material name="lead_upper_arm_3">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.14562320505457" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.041" />
      </geometry>
      <material name="lead_upper_arm_4">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.29124641010913" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.041" />
      </geometry>
      <material name="lead_upper_arm_5">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
  </link>
  <joint name="lead_elbow_flexion" type="revolute">
    <parent link="lead_upper_arm" />
    <child link="lead_elbow_flexion_link" />
    <origin xyz="0 0 -0.29124641010913" rpy="0 0 0" />
    <axis xyz="0 -1 0" />
    <limit lower="-0.17453292519943" upper="2.6179938779915" effort="90" velocity="0" />
  </joint>
  <link name="lead_elbow_flexion_link" />
  <joint name="lead_forearm_pronation" type="revolute">
    <parent link="lead_elbow_flexion_link" />
    <child link="lead_forearm" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 0 -1" />
    <limit lower="-1.7453292519943" upper="1.7453292519943" effort="30" velocity="0" />
  </joint>
  <link name="lead_forearm">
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
      <material name="lead_forearm_0">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.038" />
      </geometry>
      <material name="lead_forearm_1">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.13900631820793" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.038" />
      </geometry>
      <material name="lead_forearm_2">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.20850947731189" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.029" length="0.13900631820793" />
      </geometry>
      <material name="lead_forearm_3">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.13900631820793" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.029" />
      </geometry>
      <material name="lead_forearm_4">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.27801263641585" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.029" />
      </geometry>
      <material name="lead_forearm_5">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
  </link>
  <joint name="lead_wrist_flexion" type="revolute">
    <parent link="lead_forearm" />
    <child link="lead_wrist_flexion_link" />
    <origin xyz="0 0 -0.27801263641585" rpy="0 0 0" />
    <axis xyz="-1 0 0" />
    <limit lower="-1.4835298641952" upper="1.3962634015955" effort="40" velocity="0" />
  </joint>
  <link name="lead_wrist_flexion_link" />
  <joint name="lead_wrist_deviation" type="revolute">
    <parent link="lead_wrist_flexion_link" />
    <child link="lead_hand" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 -1 0" />
    <limit lower="-0.95993108859688" upper="1.221730476396" effort="40" velocity="0" />
  </joint>
  <link name="lead_hand">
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
      <material name="lead_hand_0">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.029" />
      </geometry>
      <material name="lead_hand_1">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.06238483630098" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.029" />
      </geometry>
      <material name="lead_hand_2">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 -0.02 -0.08020907524411" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.038" />
      </geometry>
      <material name="lead_hand_3">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
  </link>
  <joint name="lead_palm_mount" type="fixed">
    <parent link="lead_hand" />
    <child link="lead_palm" />
    <origin xyz="0 -0.02 -0.08020907524411" rpy="-0.59466320968752 -0.87663826320787 0.72163220378451" />
  </joint>
  <link name="lead_palm" />
  <joint name="lead_grip" type="fixed">
    <parent link="lead_palm" />
    <child link="club" />
    <origin xyz="0 0 0" rpy="0 0 0" />
  </joint>
  <link name="club">
    <inertial>
      <origin xyz="0 0 -0.31652173913043" />
      <mass value="0.115" />
      <inertia ixx="0.01319297036232" ixy="0" ixz="0" iyy="0.01319297036232" iyz="0" izz="8.39e-06" />
    </inertial>
    <visual>
      <origin xyz="0 0 -0.51" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.0072" length="1.16" />
      </geometry>
      <material name="club_0">
        <color rgba="0.45 0.47 0.5 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.065" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.012" length="0.27" />
      </geometry>
      <material name="club_1">
        <color rgba="0.13 0.14 0.16 1" />
      </material>
    </visual>
  </link>
  <joint name="grip_trail_mount" type="fixed">
    <parent link="club" />
    <child link="grip_trail" />
    <origin xyz="0 0 -0.085" rpy="0 0 0" />
  </joint>
  <link name="grip_trail" />
  <joint name="hosel" type="fixed">
    <parent link="club" />
    <child link="club_head" />
    <origin xyz="0 0 -1.09" rpy="0 0 0" />
  </joint>
  <link name="club_head">
    <inertial>
      <origin xyz="0.03345379457071 -0.02350733491769 0.00447318479416" />
      <mass value="0.198" />
      <inertia ixx="0.00034924098658" ixy="-1.329342561e-05" ixz="7.880205106e-05" iyy="0.00034464937015" iyz="-2.127392801e-05" izz="0.00042610964328" />
    </inertial>
    <visual>
      <origin xyz="0.03312805361968 0.00610047055462 0.0039518903027" rpy="0.56612213734398 -0.15516638803008 1.4728955786947" />
      <geometry>
        <box size="0.012 0.09 0.045" />
      </geometry>
      <material name="club_head_0">
        <color rgba="0.45 0.47 0.5 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.0328945537143 -0.01822658932889 0.00357821234159" rpy="2.1293016874331 0 1.5707963267949" />
      <geometry>
        <cylinder radius="0.028" length="0.052" />
      </geometry>
      <material name="club_head_1">
        <color rgba="0.13 0.14 0.16 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.01084530321423 -0.01822658932889 0.01735611321166" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.028" />
      </geometry>
      <material name="club_head_2">
        <color rgba="0.13 0.14 0.16 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.05494380421437 -0.01822658932889 -0.01019968852847" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.028" />
      </geometry>
      <material name="club_head_3">
        <color rgba="0.13 0.14 0.16 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.03048030082465 -0.04280796201799 -0.00028539991955" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.032" />
      </geometry>
      <material name="club_head_4">
        <color rgba="0.13 0.14 0.16 1" />
      </material>
    </visual>
  </link>
  <joint name="clubhead_mount" type="fixed">
    <parent link="club_head" />
    <child link="clubhead" />
    <origin xyz="0.0337074743132 0.012 0.00487915724538" rpy="0.56612213734398 -0.15516638803008 1.4728955786947" />
  </joint>
  <link name="clubhead" />
  <joint name="mid_grip_mount" type="fixed">
    <parent link="club" />
    <child link="mid_grip" />
    <origin xyz="0 0 -0.0425" rpy="0 0 0" />
  </joint>
  <link name="mid_grip" />
  <joint name="trail_girdle_elevation" type="revolute">
    <parent link="thorax" />
    <child link="trail_girdle_elevation_link" />
    <origin xyz="0 -0.025 0.39928776565192" rpy="0 0 0" />
    <axis xyz="-1 0 0" />
    <limit lower="-0.43633231299858" upper="0.78539816339745" effort="180" velocity="0" />
  </joint>
  <link name="trail_girdle_elevation_link" />
  <joint name="trail_girdle_protraction" type="revolute">
    <parent link="trail_girdle_elevation_link" />
    <child link="trail_girdle" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-0.61086523819802" upper="0.78539816339745" effort="180" velocity="0" />
  </joint>
  <link name="trail_girdle">
    <visual>
      <origin xyz="0 -0.0775 -0.0225" rpy="0 -1.4743225516123 1.5707963267949" />
      <geometry>
        <cylinder radius="0.056" length="0.15572411502397" />
      </geometry>
      <material name="trail_girdle_0">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.03" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.056" />
      </geometry>
      <material name="trail_girdle_1">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 -0.155 -0.015" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.056" />
      </geometry>
      <material name="trail_girdle_2">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
  </link>
  <joint name="trail_shoulder_flexion" type="revolute">
    <parent link="trail_girdle" />
    <child link="trail_shoulder_flexion_link" />
    <origin xyz="0 -0.155 -0.015" rpy="0 0 0" />
    <axis xyz="0 -1 0" />
    <limit lower="-1.0471975511966" upper="3.1415926535898" effort="150" velocity="0" />
  </joint>
  <link name="trail_shoulder_flexion_link" />
  <joint name="trail_shoulder_abduction" type="revolute">
    <parent link="trail_shoulder_flexion_link" />
    <child link="trail_shoulder_abduction_link" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="-1 0 0" />
    <limit lower="-1.0471975511966" upper="1.4835298641952" effort="150" velocity="0" />
  </joint>
  <link name="trail_shoulder_abduction_link" />
  <joint name="trail_shoulder_rotation" type="revolute">
    <parent link="trail_shoulder_abduction_link" />
    <child link="trail_upper_arm" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-1.7453292519943" upper="1.7453292519943" effort="70" velocity="0" />
  </joint>
  <link name="trail_upper_arm">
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
      <material name="trail_upper_arm_0">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.052" />
      </geometry>
      <material name="trail_upper_arm_1">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.14562320505457" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.052" />
      </geometry>
      <material name="trail_upper_arm_2">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.21843480758185" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.041" length="0.14562320505457" />
      </geometry>
      <material name="trail_upper_arm_3">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.14562320505457" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.041" />
      </geometry>
      <material name="trail_upper_arm_4">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.29124641010913" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.041" />
      </geometry>
      <material name="trail_upper_arm_5">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
  </link>
  <joint name="trail_elbow_flexion" type="revolute">
    <parent link="trail_upper_arm" />
    <child link="trail_elbow_flexion_link" />
    <origin xyz="0 0 -0.29124641010913" rpy="0 0 0" />
    <axis xyz="0 -1 0" />
    <limit lower="-0.17453292519943" upper="2.6179938779915" effort="90" velocity="0" />
  </joint>
  <link name="trail_elbow_flexion_link" />
  <joint name="trail_forearm_pronation" type="revolute">
    <parent link="trail_elbow_flexion_link" />
    <child link="trail_forearm" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-1.7453292519943" upper="1.7453292519943" effort="30" velocity="0" />
  </joint>
  <link name="trail_forearm">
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
      <material name="trail_forearm_0">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.038" />
      </geometry>
      <material name="trail_forearm_1">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.13900631820793" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.038" />
      </geometry>
      <material name="trail_forearm_2">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.20850947731189" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.029" length="0.13900631820793" />
      </geometry>
      <material name="trail_forearm_3">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.13900631820793" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.029" />
      </geometry>
      <material name="trail_forearm_4">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.27801263641585" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.029" />
      </geometry>
      <material name="trail_forearm_5">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
  </link>
  <joint name="trail_wrist_flexion" type="revolute">
    <parent link="trail_forearm" />
    <child link="trail_wrist_flexion_link" />
    <origin xyz="0 0 -0.27801263641585" rpy="0 0 0" />
    <axis xyz="1 0 0" />
    <limit lower="-1.4835298641952" upper="1.3962634015955" effort="40" velocity="0" />
  </joint>
  <link name="trail_wrist_flexion_link" />
  <joint name="trail_wrist_deviation" type="revolute">
    <parent link="trail_wrist_flexion_link" />
    <child link="trail_hand" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 -1 0" />
    <limit lower="-0.95993108859688" upper="1.221730476396" effort="40" velocity="0" />
  </joint>
  <link name="trail_hand">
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
      <material name="trail_hand_0">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.029" />
      </geometry>
      <material name="trail_hand_1">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.06238483630098" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.029" />
      </geometry>
      <material name="trail_hand_2">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0.02 -0.08020907524411" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.038" />
      </geometry>
      <material name="trail_hand_3">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
  </link>
  <joint name="trail_palm_mount" type="fixed">
    <parent link="trail_hand" />
    <child link="trail_palm" />
    <origin xyz="0 0.02 -0.08020907524411" rpy="-0.10349703838439 -0.86814181747148 0.13527693064584" />
  </joint>
  <link name="trail_palm" />
</robot>
