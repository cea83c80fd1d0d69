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
      <origin xyz="0 0 0.09565625360231" />
      <mass value="7.6067" />
      <inertia ixx="0.05056748937612" ixy="0" ixz="0" iyy="0.04358606933281" iyz="0" izz="0.05316937306003" />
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
      <origin xyz="0 0 0.11297982708934" rpy="-1.5707963267949 -1.5707963267949 0" />
      <geometry>
        <cylinder radius="0.1" length="0.1" />
      </geometry>
      <material name="pelvis_3">
        <color rgba="0.25 0.28 0.33 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 -0.05 0.11297982708934" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.1" />
      </geometry>
      <material name="pelvis_4">
        <color rgba="0.25 0.28 0.33 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0.05 0.11297982708934" rpy="0 0 0" />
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
    <origin xyz="0 0 0.18829971181556" rpy="0 0 0" />
    <axis xyz="0 1 0" />
    <limit lower="-0.69813170079773" upper="1.0471975511966" effort="228.75" velocity="0" />
  </joint>
  <link name="spine_flexion_link" />
  <joint name="spine_bend" type="revolute">
    <parent link="spine_flexion_link" />
    <child link="spine_bend_link" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="1 0 0" />
    <limit lower="-0.78539816339745" upper="0.78539816339745" effort="228.75" velocity="0" />
  </joint>
  <link name="spine_bend_link" />
  <joint name="spine_rotation" type="revolute">
    <parent link="spine_bend_link" />
    <child link="thorax" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-1.3089969389958" upper="1.3089969389958" effort="167.75" velocity="0" />
  </joint>
  <link name="thorax">
    <inertial>
      <origin xyz="0 0 0.29056646608497" />
      <mass value="22.4358" />
      <inertia ixx="0.8353550712249" ixy="0" ixz="0" iyy="0.750963274818" iyz="0" izz="0.1937548023602" />
    </inertial>
    <visual>
      <origin xyz="0 -0.053625 0.14541498559078" rpy="0.1200199951755 0 0" />
      <geometry>
        <cylinder radius="0.098" length="0.25264745584102" />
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
      <origin xyz="0 -0.06875 0.27082997118156" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.098" />
      </geometry>
      <material name="thorax_2">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 0.14541498559078" rpy="0 0 0" />
      <geometry>
        <cylinder radius="0.098" length="0.25082997118156" />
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
      <origin xyz="0 0 0.27082997118156" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.098" />
      </geometry>
      <material name="thorax_5">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0.053625 0.14541498559078" rpy="-0.1200199951755 0 0" />
      <geometry>
        <cylinder radius="0.098" length="0.25264745584102" />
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
      <origin xyz="0 0.06875 0.27082997118156" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.098" />
      </geometry>
      <material name="thorax_8">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.005 0 0.44659654178674" rpy="0 0.04316353535243 0" />
      <geometry>
        <cylinder radius="0.048" length="0.23174899240071" />
      </geometry>
      <material name="thorax_9">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.0175 0 0.59486311239193" rpy="0 -0.14189705460416 0" />
      <geometry>
        <cylinder radius="0.088" length="0.03535533905933" />
      </geometry>
      <material name="thorax_10">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.02 0 0.57736311239193" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.088" />
      </geometry>
      <material name="thorax_11">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.015 0 0.61236311239193" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.088" />
      </geometry>
      <material name="thorax_12">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.012 0 0.63036311239193" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.088" />
      </geometry>
      <material name="thorax_13">
        <color rgba="0.25 0.28 0.33 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.085 0 0.63736311239193" rpy="0 0 0" />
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
    <origin xyz="0 0.025 0.36082997118156" rpy="0 0 0" />
    <axis xyz="1 0 0" />
    <limit lower="-0.43633231299858" upper="0.78539816339745" effort="137.25" velocity="0" />
  </joint>
  <link name="lead_girdle_elevation_link" />
  <joint name="lead_girdle_protraction" type="revolute">
    <parent link="lead_girdle_elevation_link" />
    <child link="lead_girdle" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 0 -1" />
    <limit lower="-0.61086523819802" upper="0.78539816339745" effort="137.25" velocity="0" />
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
    <limit lower="-1.0471975511966" upper="3.1415926535898" effort="114.375" velocity="0" />
  </joint>
  <link name="lead_shoulder_flexion_link" />
  <joint name="lead_shoulder_abduction" type="revolute">
    <parent link="lead_shoulder_flexion_link" />
    <child link="lead_shoulder_abduction_link" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="1 0 0" />
    <limit lower="-1.0471975511966" upper="1.4835298641952" effort="114.375" velocity="0" />
  </joint>
  <link name="lead_shoulder_abduction_link" />
  <joint name="lead_shoulder_rotation" type="revolute">
    <parent link="lead_shoulder_abduction_link" />
    <child link="lead_upper_arm" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 0 -1" />
    <limit lower="-1.7453292519943" upper="1.7453292519943" effort="53.375" velocity="0" />
  </joint>
  <link name="lead_upper_arm">
    <inertial>
      <origin xyz="0 0 -0.16422280806916" />
      <mass value="1.5555" />
      <inertia ixx="0.00979234802256" ixy="0" ixz="0" iyy="0.00856532692828" iyz="0" izz="0.00277536865439" />
    </inertial>
    <visual>
      <origin xyz="0 0 -0.07135158501441" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.052" length="0.14270317002882" />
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
      <origin xyz="0 0 -0.14270317002882" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.052" />
      </geometry>
      <material name="lead_upper_arm_2">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.21405475504323" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.041" length="0.14270317002882" />
      </geometry>
      <material name="lead_upper_arm_3">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.14270317002882" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.041" />
      </geometry>
      <material name="lead_upper_arm_4">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.28540634005764" rpy="0 0 0" />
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
    <origin xyz="0 0 -0.28540634005764" rpy="0 0 0" />
    <axis xyz="0 -1 0" />
    <limit lower="-0.17453292519943" upper="2.6179938779915" effort="68.625" velocity="0" />
  </joint>
  <link name="lead_elbow_flexion_link" />
  <joint name="lead_forearm_pronation" type="revolute">
    <parent link="lead_elbow_flexion_link" />
    <child link="lead_forearm" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 0 -1" />
    <limit lower="-1.7453292519943" upper="1.7453292519943" effort="22.875" velocity="0" />
  </joint>
  <link name="lead_forearm">
    <inertial>
      <origin xyz="0 0 -0.12500856829971" />
      <mass value="0.8418" />
      <inertia ixx="0.00431151909943" ixy="0" ixz="0" iyy="0.00418037793042" iyz="0" izz="0.00055924873038" />
    </inertial>
    <visual>
      <origin xyz="0 0 -0.06855043227666" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.038" length="0.13710086455331" />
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
      <origin xyz="0 0 -0.13710086455331" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.038" />
      </geometry>
      <material name="lead_forearm_2">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.20565129682997" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.029" length="0.13710086455331" />
      </geometry>
      <material name="lead_forearm_3">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.13710086455331" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.029" />
      </geometry>
      <material name="lead_forearm_4">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.27420172910663" rpy="0 0 0" />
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
    <origin xyz="0 0 -0.27420172910663" rpy="0 0 0" />
    <axis xyz="-1 0 0" />
    <limit lower="-1.4835298641952" upper="1.3962634015955" effort="30.5" velocity="0" />
  </joint>
  <link name="lead_wrist_flexion_link" />
  <joint name="lead_wrist_deviation" type="revolute">
    <parent link="lead_wrist_flexion_link" />
    <child link="lead_hand" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 -1 0" />
    <limit lower="-0.95993108859688" upper="1.221730476396" effort="30.5" velocity="0" />
  </joint>
  <link name="lead_hand">
    <inertial>
      <origin xyz="0 0 -0.06048124495677" />
      <mass value="0.3416" />
      <inertia ixx="0.00046106783397" ixy="0" ixz="0" iyy="0.00063072807319" iyz="0" izz="0.00025103988854" />
    </inertial>
    <visual>
      <origin xyz="0 0 -0.02832276657061" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.029" length="0.05664553314121" />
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
      <origin xyz="0 0 -0.05664553314121" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.029" />
      </geometry>
      <material name="lead_hand_2">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 -0.02 -0.07282997118156" rpy="0 0 0" />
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
    <origin xyz="0 -0.02 -0.07282997118156" rpy="-0.59466320968752 -0.87663826320787 0.72163220378451" />
  </joint>
  <link name="lead_palm" />
  <joint name="lead_grip" type="fixed">
    <parent link="lead_palm" />
    <child link="club" />
    <origin xyz="0 0 0" rpy="0 0 0" />
  </joint>
  <link name="club">
    <inertial>
      <origin xyz="0 0 -0.269" />
      <mass value="0.12" />
      <inertia ixx="0.00904008" ixy="0" ixz="0" iyy="0.00904008" iyz="0" izz="8.4e-06" />
    </inertial>
    <visual>
      <origin xyz="0 0 -0.405" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.0072" length="0.95" />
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
    <origin xyz="0 0 -0.88" rpy="0 0 0" />
  </joint>
  <link name="club_head">
    <inertial>
      <origin xyz="0.03129475559458 0.00521561523075 0.00347545890035" />
      <mass value="0.253" />
      <inertia ixx="0.00010435237401" ixy="8.43916491e-06" ixz="8.34146836e-05" iyy="0.00027876742294" iyz="1.587176079e-05" izz="0.00021688020305" />
    </inertial>
    <visual>
      <origin xyz="0.03179231964484 0.00691171142306 0.00441124077788" rpy="0.56002206873706 -0.48690287335048 1.2854438341915" />
      <geometry>
        <box size="0.012 0.09 0.045" />
      </geometry>
      <material name="club_head_0">
        <color rgba="0.45 0.47 0.5 1" />
      </material>
    </visual>
  </link>
  <joint name="clubhead_mount" type="fixed">
    <parent link="club_head" />
    <child link="clubhead" />
    <origin xyz="0.03328501179562 0.012 0.00721858641046" rpy="0.56002206873706 -0.48690287335048 1.2854438341915" />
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
    <origin xyz="0 -0.025 0.36082997118156" rpy="0 0 0" />
    <axis xyz="-1 0 0" />
    <limit lower="-0.43633231299858" upper="0.78539816339745" effort="137.25" velocity="0" />
  </joint>
  <link name="trail_girdle_elevation_link" />
  <joint name="trail_girdle_protraction" type="revolute">
    <parent link="trail_girdle_elevation_link" />
    <child link="trail_girdle" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-0.61086523819802" upper="0.78539816339745" effort="137.25" velocity="0" />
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
    <limit lower="-1.0471975511966" upper="3.1415926535898" effort="114.375" velocity="0" />
  </joint>
  <link name="trail_shoulder_flexion_link" />
  <joint name="trail_shoulder_abduction" type="revolute">
    <parent link="trail_shoulder_flexion_link" />
    <child link="trail_shoulder_abduction_link" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="-1 0 0" />
    <limit lower="-1.0471975511966" upper="1.4835298641952" effort="114.375" velocity="0" />
  </joint>
  <link name="trail_shoulder_abduction_link" />
  <joint name="trail_shoulder_rotation" type="revolute">
    <parent link="trail_shoulder_abduction_link" />
    <child link="trail_upper_arm" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-1.7453292519943" upper="1.7453292519943" effort="53.375" velocity="0" />
  </joint>
  <link name="trail_upper_arm">
    <inertial>
      <origin xyz="0 0 -0.16422280806916" />
      <mass value="1.5555" />
      <inertia ixx="0.00979234802256" ixy="0" ixz="0" iyy="0.00856532692828" iyz="0" izz="0.00277536865439" />
    </inertial>
    <visual>
      <origin xyz="0 0 -0.07135158501441" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.052" length="0.14270317002882" />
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
      <origin xyz="0 0 -0.14270317002882" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.052" />
      </geometry>
      <material name="trail_upper_arm_2">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.21405475504323" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.041" length="0.14270317002882" />
      </geometry>
      <material name="trail_upper_arm_3">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.14270317002882" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.041" />
      </geometry>
      <material name="trail_upper_arm_4">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.28540634005764" rpy="0 0 0" />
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
    <origin xyz="0 0 -0.28540634005764" rpy="0 0 0" />
    <axis xyz="0 -1 0" />
    <limit lower="-0.17453292519943" upper="2.6179938779915" effort="68.625" velocity="0" />
  </joint>
  <link name="trail_elbow_flexion_link" />
  <joint name="trail_forearm_pronation" type="revolute">
    <parent link="trail_elbow_flexion_link" />
    <child link="trail_forearm" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-1.7453292519943" upper="1.7453292519943" effort="22.875" velocity="0" />
  </joint>
  <link name="trail_forearm">
    <inertial>
      <origin xyz="0 0 -0.12500856829971" />
      <mass value="0.8418" />
      <inertia ixx="0.00431151909943" ixy="0" ixz="0" iyy="0.00418037793042" iyz="0" izz="0.00055924873038" />
    </inertial>
    <visual>
      <origin xyz="0 0 -0.06855043227666" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.038" length="0.13710086455331" />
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
      <origin xyz="0 0 -0.13710086455331" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.038" />
      </geometry>
      <material name="trail_forearm_2">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.20565129682997" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.029" length="0.13710086455331" />
      </geometry>
      <material name="trail_forearm_3">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.13710086455331" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.029" />
      </geometry>
      <material name="trail_forearm_4">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.27420172910663" rpy="0 0 0" />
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
    <origin xyz="0 0 -0.27420172910663" rpy="0 0 0" />
    <axis xyz="1 0 0" />
    <limit lower="-1.4835298641952" upper="1.3962634015955" effort="30.5" velocity="0" />
  </joint>
  <link name="trail_wrist_flexion_link" />
  <joint name="trail_wrist_deviation" type="revolute">
    <parent link="trail_wrist_flexion_link" />
    <child link="trail_hand" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 -1 0" />
    <limit lower="-0.95993108859688" upper="1.221730476396" effort="30.5" velocity="0" />
  </joint>
  <link name="trail_hand">
    <inertial>
      <origin xyz="0 0 -0.06048124495677" />
      <mass value="0.3416" />
      <inertia ixx="0.00046106783397" ixy="0" ixz="0" iyy="0.00063072807319" iyz="0" izz="0.00025103988854" />
    </inertial>
    <visual>
      <origin xyz="0 0 -0.02832276657061" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.029" length="0.05664553314121" />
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
      <origin xyz="0 0 -0.05664553314121" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.029" />
      </geometry>
      <material name="trail_hand_2">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0.02 -0.07282997118156" rpy="0 0 0" />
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
    <origin xyz="0 0.02 -0.07282997118156" rpy="-0.10349703838439 -0.86814181747148 0.13527693064584" />
  </joint>
  <link name="trail_palm" />
</robot>
