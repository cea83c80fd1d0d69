<?xml version="1.0"?>
<robot name="golfer">
  <link name="ground" />
  <joint name="pelvis_x" type="prismatic">
    <parent link="ground" />
    <child link="pelvis_x_link" />
    <origin xyz="0 0 0.91955" rpy="0 0 0" />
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
      <origin xyz="0 0 0.092202" />
      <mass value="8.9784" />
      <inertia ixx="0.05545337730683" ixy="0" ixz="0" iyy="0.04779740457463" iyz="0" izz="0.05830665793065" />
    </inertial>
    <visual>
      <origin xyz="0 0 0.02" rpy="-1.5707963267949 -1.5707963267949 0" />
      <geometry>
        <cylinder radius="0.10120833333333" length="0.12530555555556" />
      </geometry>
      <material name="pelvis_0">
        <color rgba="0.25 0.28 0.33 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 -0.06265277777778 0.02" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.10120833333333" />
      </geometry>
      <material name="pelvis_1">
        <color rgba="0.25 0.28 0.33 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0.06265277777778 0.02" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.10120833333333" />
      </geometry>
      <material name="pelvis_2">
        <color rgba="0.25 0.28 0.33 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 0.1089" rpy="-1.5707963267949 -1.5707963267949 0" />
      <geometry>
        <cylinder radius="0.09638888888889" length="0.09638888888889" />
      </geometry>
      <material name="pelvis_3">
        <color rgba="0.25 0.28 0.33 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 -0.04819444444444 0.1089" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.09638888888889" />
      </geometry>
      <material name="pelvis_4">
        <color rgba="0.25 0.28 0.33 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0.04819444444444 0.1089" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.09638888888889" />
      </geometry>
      <material name="pelvis_5">
        <color rgba="0.25 0.28 0.33 1" />
      </material>
    </visual>
  </link>
  <joint name="WaistLBack_mount" type="fixed">
    <parent link="pelvis" />
    <child link="WaistLBack" />
    <origin xyz="-0.11361303083165 0.08936584509313 0.06569445048732" rpy="0 0 0" />
  </joint>
  <link name="WaistLBack" />
  <joint name="WaistLeft_mount" type="fixed">
    <parent link="pelvis" />
    <child link="WaistLeft" />
    <origin xyz="0.02220512896531 0.16442972549997 0.07367263294115" rpy="0 0 0" />
  </joint>
  <link name="WaistLeft" />
  <joint name="WaistRBack_mount" type="fixed">
    <parent link="pelvis" />
    <child link="WaistRBack" />
    <origin xyz="-0.12890180794849 -0.08387287715465 0.07027374560583" rpy="0 0 0" />
  </joint>
  <link name="WaistRBack" />
  <joint name="WaistRight_mount" type="fixed">
    <parent link="pelvis" />
    <child link="WaistRight" />
    <origin xyz="0.01774342125725 -0.16808352384687 0.07381096569271" rpy="0 0 0" />
  </joint>
  <link name="WaistRight" />
  <joint name="spine_flexion" type="revolute">
    <parent link="pelvis" />
    <child link="spine_flexion_link" />
    <origin xyz="0.00033664925454 0 0.15098346186423" rpy="0 0 0" />
    <axis xyz="0 1 0" />
    <limit lower="-0.69813170079773" upper="1.0471975511966" effort="270" velocity="0" />
  </joint>
  <link name="spine_flexion_link" />
  <joint name="spine_bend" type="revolute">
    <parent link="spine_flexion_link" />
    <child link="spine_bend_link" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="1 0 0" />
    <limit lower="-0.78539816339745" upper="0.78539816339745" effort="270" velocity="0" />
  </joint>
  <link name="spine_bend_link" />
  <joint name="spine_rotation" type="revolute">
    <parent link="spine_bend_link" />
    <child link="thorax" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-1.3089969389958" upper="1.3089969389958" effort="198" velocity="0" />
  </joint>
  <link name="thorax">
    <inertial>
      <origin xyz="0 0 0.26801965145882" />
      <mass value="26.4816" />
      <inertia ixx="0.75533162399042" ixy="0" ixz="0" iyy="0.66275737087559" iyz="0" izz="0.21251105160181" />
    </inertial>
    <visual>
      <origin xyz="0 -0.05168854166667 0.1389" rpy="0.12200513946442 0 0" />
      <geometry>
        <cylinder radius="0.09446111111111" length="0.23958090054421" />
      </geometry>
      <material name="thorax_0">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 -0.03710972222222 0.02" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.09446111111111" />
      </geometry>
      <material name="thorax_1">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 -0.06626736111111 0.2578" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.09446111111111" />
      </geometry>
      <material name="thorax_2">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 0.1389" rpy="0 0 0" />
      <geometry>
        <cylinder radius="0.09446111111111" length="0.2378" />
      </geometry>
      <material name="thorax_3">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 0.02" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.09446111111111" />
      </geometry>
      <material name="thorax_4">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 0.2578" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.09446111111111" />
      </geometry>
      <material name="thorax_5">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0.05168854166667 0.1389" rpy="-0.12200513946442 0 0" />
      <geometry>
        <cylinder radius="0.09446111111111" length="0.23958090054421" />
      </geometry>
      <material name="thorax_6">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0.03710972222222 0.02" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.09446111111111" />
      </geometry>
      <material name="thorax_7">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0.06626736111111 0.2578" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.09446111111111" />
      </geometry>
      <material name="thorax_8">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.005 0 0.39675416666667" rpy="0 0.06324342608323 0" />
      <geometry>
        <cylinder radius="0.04626666666667" length="0.15822465590454" />
      </geometry>
      <material name="thorax_9">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.0175 0 0.50703472222222" rpy="0 -0.14713803639336 0" />
      <geometry>
        <cylinder radius="0.08482222222222" length="0.03410462128365" />
      </geometry>
      <material name="thorax_10">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.02 0 0.49016666666667" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.08482222222222" />
      </geometry>
      <material name="thorax_11">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.015 0 0.52390277777778" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.08482222222222" />
      </geometry>
      <material name="thorax_12">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.012 0 0.54125277777778" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.08482222222222" />
      </geometry>
      <material name="thorax_13">
        <color rgba="0.25 0.28 0.33 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.08193055555556 0 0.548" rpy="0 0 0" />
      <geometry>
        <cylinder radius="0.06747222222222" length="0.00963888888889" />
      </geometry>
      <material name="thorax_14">
        <color rgba="0.25 0.28 0.33 1" />
      </material>
    </visual>
  </link>
  <joint name="BackLeft_mount" type="fixed">
    <parent link="thorax" />
    <child link="BackLeft" />
    <origin xyz="-0.13760652418671 0.08617356265822 0.22287382042269" rpy="0 0 0" />
  </joint>
  <link name="BackLeft" />
  <joint name="BackRight_mount" type="fixed">
    <parent link="thorax" />
    <child link="BackRight" />
    <origin xyz="-0.1359642141431 -0.08090909518379 0.22314043494984" rpy="0 0 0" />
  </joint>
  <link name="BackRight" />
  <joint name="BackTop_mount" type="fixed">
    <parent link="thorax" />
    <child link="BackTop" />
    <origin xyz="-0.13088443507416 -0.00048194281876 0.38813758289879" rpy="0 0 0" />
  </joint>
  <link name="BackTop" />
  <joint name="lead_girdle_elevation" type="revolute">
    <parent link="thorax" />
    <child link="lead_girdle_elevation_link" />
    <origin xyz="-0.00738077685947 0.02226661475826 0.38798454042053" rpy="0 0 0" />
    <axis xyz="1 0 0" />
    <limit lower="-0.43633231299858" upper="0.78539816339745" effort="162" velocity="0" />
  </joint>
  <link name="lead_girdle_elevation_link" />
  <joint name="lead_girdle_protraction" type="revolute">
    <parent link="lead_girdle_elevation_link" />
    <child link="lead_girdle" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 0 -1" />
    <limit lower="-0.61086523819802" upper="0.78539816339745" effort="162" velocity="0" />
  </joint>
  <link name="lead_girdle">
    <visual>
      <origin xyz="0 0.07470138888889 -0.02222916666667" rpy="0 -1.4671438515682 -1.5707963267949" />
      <geometry>
        <cylinder radius="0.05397777777778" length="0.15020896581261" />
      </geometry>
      <material name="lead_girdle_0">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.03" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.05397777777778" />
      </geometry>
      <material name="lead_girdle_1">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0.14940277777778 -0.01445833333333" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.05397777777778" />
      </geometry>
      <material name="lead_girdle_2">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
  </link>
  <joint name="LShoulderBack_mount" type="fixed">
    <parent link="lead_girdle" />
    <child link="LShoulderBack" />
    <origin xyz="-0.09706275477334 0.11815835365502 -0.00162021348113" rpy="0 0 0" />
  </joint>
  <link name="LShoulderBack" />
  <joint name="LShoulderTop_mount" type="fixed">
    <parent link="lead_girdle" />
    <child link="LShoulderTop" />
    <origin xyz="0.0054275537431 0.14160254299518 0.05907980551283" rpy="0 0 0" />
  </joint>
  <link name="LShoulderTop" />
  <joint name="lead_shoulder_flexion" type="revolute">
    <parent link="lead_girdle" />
    <child link="lead_shoulder_flexion_link" />
    <origin xyz="0 0.15602677002538 -0.01445833333333" rpy="0 0 0" />
    <axis xyz="0 -1 0" />
    <limit lower="-1.0471975511966" upper="3.1415926535898" effort="135" velocity="0" />
  </joint>
  <link name="lead_shoulder_flexion_link" />
  <joint name="lead_shoulder_abduction" type="revolute">
    <parent link="lead_shoulder_flexion_link" />
    <child link="lead_shoulder_abduction_link" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="1 0 0" />
    <limit lower="-1.0471975511966" upper="1.4835298641952" effort="135" velocity="0" />
  </joint>
  <link name="lead_shoulder_abduction_link" />
  <joint name="lead_shoulder_rotation" type="revolute">
    <parent link="lead_shoulder_abduction_link" />
    <child link="lead_upper_arm" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 0 -1" />
    <limit lower="-1.7453292519943" upper="1.7453292519943" effort="63" velocity="0" />
  </joint>
  <link name="lead_upper_arm">
    <inertial>
      <origin xyz="0 0 -0.16361965408682" />
      <mass value="1.836" />
      <inertia ixx="0.01147343590727" ixy="0" ixz="0" iyy="0.01003576765347" iyz="0" izz="0.00325182625269" />
    </inertial>
    <visual>
      <origin xyz="0 0 -0.07108952645413" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.05012222222222" length="0.14217905290825" />
      </geometry>
      <material name="lead_upper_arm_0">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.05012222222222" />
      </geometry>
      <material name="lead_upper_arm_1">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.14217905290825" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.05012222222222" />
      </geometry>
      <material name="lead_upper_arm_2">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.21326857936238" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.03951944444444" length="0.14217905290825" />
      </geometry>
      <material name="lead_upper_arm_3">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.14217905290825" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.03951944444444" />
      </geometry>
      <material name="lead_upper_arm_4">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.28435810581651" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.03951944444444" />
      </geometry>
      <material name="lead_upper_arm_5">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
  </link>
  <joint name="LElbowOut_mount" type="fixed">
    <parent link="lead_upper_arm" />
    <child link="LElbowOut" />
    <origin xyz="-0.02420592526471 0.03224723688177 -0.27483882762294" rpy="0 0 0" />
  </joint>
  <link name="LElbowOut" />
  <joint name="LUArmHigh_mount" type="fixed">
    <parent link="lead_upper_arm" />
    <child link="LUArmHigh" />
    <origin xyz="-0.02464791286984 0.05422812354111 -0.13461410292596" rpy="0 0 0" />
  </joint>
  <link name="LUArmHigh" />
  <joint name="lead_elbow_flexion" type="revolute">
    <parent link="lead_upper_arm" />
    <child link="lead_elbow_flexion_link" />
    <origin xyz="0 0 -0.28435810581651" rpy="0 0 0" />
    <axis xyz="0 -1 0" />
    <limit lower="-0.17453292519943" upper="2.6179938779915" effort="81" velocity="0" />
  </joint>
  <link name="lead_elbow_flexion_link" />
  <joint name="lead_forearm_pronation" type="revolute">
    <parent link="lead_elbow_flexion_link" />
    <child link="lead_forearm" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 0 -1" />
    <limit lower="-1.7453292519943" upper="1.7453292519943" effort="27" velocity="0" />
  </joint>
  <link name="lead_forearm">
    <inertial>
      <origin xyz="0 0 -0.12191911874547" />
      <mass value="0.9936" />
      <inertia ixx="0.00484057599544" ixy="0" ixz="0" iyy="0.00469334278597" iyz="0" izz="0.00062787289523" />
    </inertial>
    <visual>
      <origin xyz="0 0 -0.06685628358492" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.03662777777778" length="0.13371256716985" />
      </geometry>
      <material name="lead_forearm_0">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.03662777777778" />
      </geometry>
      <material name="lead_forearm_1">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.13371256716985" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.03662777777778" />
      </geometry>
      <material name="lead_forearm_2">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.20056885075477" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.02795277777778" length="0.13371256716985" />
      </geometry>
      <material name="lead_forearm_3">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.13371256716985" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.02795277777778" />
      </geometry>
      <material name="lead_forearm_4">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.26742513433969" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.02795277777778" />
      </geometry>
      <material name="lead_forearm_5">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
  </link>
  <joint name="LWristTop_mount" type="fixed">
    <parent link="lead_forearm" />
    <child link="LWristTop" />
    <origin xyz="-0.00890168811012 0.04419710130419 -0.23855357416253" rpy="0 0 0" />
  </joint>
  <link name="LWristTop" />
  <joint name="lead_wrist_flexion" type="revolute">
    <parent link="lead_forearm" />
    <child link="lead_wrist_flexion_link" />
    <origin xyz="0 0 -0.26742513433969" rpy="0 0 0" />
    <axis xyz="-1 0 0" />
    <limit lower="-1.4835298641952" upper="1.3962634015955" effort="36" velocity="0" />
  </joint>
  <link name="lead_wrist_flexion_link" />
  <joint name="lead_wrist_deviation" type="revolute">
    <parent link="lead_wrist_flexion_link" />
    <child link="lead_hand" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 -1 0" />
    <limit lower="-0.95993108859688" upper="1.221730476396" effort="36" velocity="0" />
  </joint>
  <link name="lead_hand">
    <inertial>
      <origin xyz="0 0 -0.0582972" />
      <mass value="0.4032" />
      <inertia ixx="0.00069166973192" ixy="0" ixz="0" iyy="0.00050561672878" iyz="0" izz="0.00027529564608" />
    </inertial>
    <visual>
      <origin xyz="0 0 -0.0273" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.02795277777778" length="0.0546" />
      </geometry>
      <material name="lead_hand_0">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.02795277777778" />
      </geometry>
      <material name="lead_hand_1">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.0546" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.02795277777778" />
      </geometry>
      <material name="lead_hand_2">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 -0.01927777777778 -0.0702" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.03662777777778" />
      </geometry>
      <material name="lead_hand_3">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
  </link>
  <joint name="lead_palm_mount" type="fixed">
    <parent link="lead_hand" />
    <child link="lead_palm" />
    <origin xyz="-0.00981800184512 -0.01096354406224 -0.07494968339248" rpy="-0.42390948997858 -0.89410473265859 0.77396901237745" />
  </joint>
  <link name="lead_palm" />
  <joint name="lead_grip" type="fixed">
    <parent link="lead_palm" />
    <child link="club" />
    <origin xyz="0 0 -0.00961581365702" rpy="0 0 0" />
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
  <joint name="Marker_3:3:1_mount" type="fixed">
    <parent link="club" />
    <child link="Marker_3:3:1" />
    <origin xyz="-0.00043191915887 0.02019972336311 -0.2007327494419" rpy="0 0 0" />
  </joint>
  <link name="Marker_3:3:1" />
  <joint name="Marker_3:3:2_mount" type="fixed">
    <parent link="club" />
    <child link="Marker_3:3:2" />
    <origin xyz="0.02016844630485 -0.01968305937083 -0.26065563497068" rpy="0 0 0" />
  </joint>
  <link name="Marker_3:3:2" />
  <joint name="Marker_3:3:3_mount" type="fixed">
    <parent link="club" />
    <child link="Marker_3:3:3" />
    <origin xyz="-0.0199349075571 -4.524290372e-05 -0.31988744487479" rpy="0 0 0" />
  </joint>
  <link name="Marker_3:3:3" />
  <joint name="grip_trail_mount" type="fixed">
    <parent link="club" />
    <child link="grip_trail" />
    <origin xyz="0 0 -0.0727101693448" rpy="0 0 0" />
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
  <joint name="Marker_2:2:1_mount" type="fixed">
    <parent link="club_head" />
    <child link="Marker_2:2:1" />
    <origin xyz="0.00663957341279 -0.03263881773641 0.04587105693103" rpy="0 0 0" />
  </joint>
  <link name="Marker_2:2:1" />
  <joint name="Marker_2:2:2_mount" type="fixed">
    <parent link="club_head" />
    <child link="Marker_2:2:2" />
    <origin xyz="0.06774953477019 -0.00761742991372 0.01245964542913" rpy="0 0 0" />
  </joint>
  <link name="Marker_2:2:2" />
  <joint name="Marker_2:2:3_mount" type="fixed">
    <parent link="club_head" />
    <child link="Marker_2:2:3" />
    <origin xyz="0.05898832742852 -0.0571785849329 0.00742755311108" rpy="0 0 0" />
  </joint>
  <link name="Marker_2:2:3" />
  <joint name="clubhead_mount" type="fixed">
    <parent link="club_head" />
    <child link="clubhead" />
    <origin xyz="0.0337074743132 0.012 0.00487915724538" rpy="0.56612213734398 -0.15516638803008 1.4728955786947" />
  </joint>
  <link name="clubhead" />
  <joint name="mid_grip_mount" type="fixed">
    <parent link="club" />
    <child link="mid_grip" />
    <origin xyz="0 0 -0.03154717784389" rpy="0 0 0" />
  </joint>
  <link name="mid_grip" />
  <joint name="trail_girdle_elevation" type="revolute">
    <parent link="thorax" />
    <child link="trail_girdle_elevation_link" />
    <origin xyz="-0.00738077685947 -0.02226661475826 0.38798454042053" rpy="0 0 0" />
    <axis xyz="-1 0 0" />
    <limit lower="-0.43633231299858" upper="0.78539816339745" effort="162" velocity="0" />
  </joint>
  <link name="trail_girdle_elevation_link" />
  <joint name="trail_girdle_protraction" type="revolute">
    <parent link="trail_girdle_elevation_link" />
    <child link="trail_girdle" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-0.61086523819802" upper="0.78539816339745" effort="162" velocity="0" />
  </joint>
  <link name="trail_girdle">
    <visual>
      <origin xyz="0 -0.07470138888889 -0.02222916666667" rpy="0 -1.4671438515682 1.5707963267949" />
      <geometry>
        <cylinder radius="0.05397777777778" length="0.15020896581261" />
      </geometry>
      <material name="trail_girdle_0">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.03" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.05397777777778" />
      </geometry>
      <material name="trail_girdle_1">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 -0.14940277777778 -0.01445833333333" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.05397777777778" />
      </geometry>
      <material name="trail_girdle_2">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
  </link>
  <joint name="RShoulderBack_mount" type="fixed">
    <parent link="trail_girdle" />
    <child link="RShoulderBack" />
    <origin xyz="-0.09710111369779 -0.12801100578589 -0.00367022335022" rpy="0 0 0" />
  </joint>
  <link name="RShoulderBack" />
  <joint name="RShoulderTop_mount" type="fixed">
    <parent link="trail_girdle" />
    <child link="RShoulderTop" />
    <origin xyz="0.00440301243461 -0.14924116495134 0.05405321132846" rpy="0 0 0" />
  </joint>
  <link name="RShoulderTop" />
  <joint name="trail_shoulder_flexion" type="revolute">
    <parent link="trail_girdle" />
    <child link="trail_shoulder_flexion_link" />
    <origin xyz="0 -0.15602677002538 -0.01445833333333" rpy="0 0 0" />
    <axis xyz="0 -1 0" />
    <limit lower="-1.0471975511966" upper="3.1415926535898" effort="135" velocity="0" />
  </joint>
  <link name="trail_shoulder_flexion_link" />
  <joint name="trail_shoulder_abduction" type="revolute">
    <parent link="trail_shoulder_flexion_link" />
    <child link="trail_shoulder_abduction_link" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="-1 0 0" />
    <limit lower="-1.0471975511966" upper="1.4835298641952" effort="135" velocity="0" />
  </joint>
  <link name="trail_shoulder_abduction_link" />
  <joint name="trail_shoulder_rotation" type="revolute">
    <parent link="trail_shoulder_abduction_link" />
    <child link="trail_upper_arm" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-1.7453292519943" upper="1.7453292519943" effort="63" velocity="0" />
  </joint>
  <link name="trail_upper_arm">
    <inertial>
      <origin xyz="0 0 -0.16361965408682" />
      <mass value="1.836" />
      <inertia ixx="0.01147343590727" ixy="0" ixz="0" iyy="0.01003576765347" iyz="0" izz="0.00325182625269" />
    </inertial>
    <visual>
      <origin xyz="0 0 -0.07108952645413" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.05012222222222" length="0.14217905290825" />
      </geometry>
      <material name="trail_upper_arm_0">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.05012222222222" />
      </geometry>
      <material name="trail_upper_arm_1">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.14217905290825" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.05012222222222" />
      </geometry>
      <material name="trail_upper_arm_2">
        <color rgba="0.42 0.52 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.21326857936238" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.03951944444444" length="0.14217905290825" />
      </geometry>
      <material name="trail_upper_arm_3">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.14217905290825" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.03951944444444" />
      </geometry>
      <material name="trail_upper_arm_4">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.28435810581651" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.03951944444444" />
      </geometry>
      <material name="trail_upper_arm_5">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
  </link>
  <joint name="RElbowOut_mount" type="fixed">
    <parent link="trail_upper_arm" />
    <child link="RElbowOut" />
    <origin xyz="-0.01274534583822 -0.03553427544839 -0.28236157805227" rpy="0 0 0" />
  </joint>
  <link name="RElbowOut" />
  <joint name="RUArmHigh_mount" type="fixed">
    <parent link="trail_upper_arm" />
    <child link="RUArmHigh" />
    <origin xyz="-0.0235392812238 -0.05621895073403 -0.13457106083615" rpy="0 0 0" />
  </joint>
  <link name="RUArmHigh" />
  <joint name="trail_elbow_flexion" type="revolute">
    <parent link="trail_upper_arm" />
    <child link="trail_elbow_flexion_link" />
    <origin xyz="0 0 -0.28435810581651" rpy="0 0 0" />
    <axis xyz="0 -1 0" />
    <limit lower="-0.17453292519943" upper="2.6179938779915" effort="81" velocity="0" />
  </joint>
  <link name="trail_elbow_flexion_link" />
  <joint name="trail_forearm_pronation" type="revolute">
    <parent link="trail_elbow_flexion_link" />
    <child link="trail_forearm" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-1.7453292519943" upper="1.7453292519943" effort="27" velocity="0" />
  </joint>
  <link name="trail_forearm">
    <inertial>
      <origin xyz="0 0 -0.12191911874547" />
      <mass value="0.9936" />
      <inertia ixx="0.00484057599544" ixy="0" ixz="0" iyy="0.00469334278597" iyz="0" izz="0.00062787289523" />
    </inertial>
    <visual>
      <origin xyz="0 0 -0.06685628358492" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.03662777777778" length="0.13371256716985" />
      </geometry>
      <material name="trail_forearm_0">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.03662777777778" />
      </geometry>
      <material name="trail_forearm_1">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.13371256716985" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.03662777777778" />
      </geometry>
      <material name="trail_forearm_2">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.20056885075477" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.02795277777778" length="0.13371256716985" />
      </geometry>
      <material name="trail_forearm_3">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.13371256716985" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.02795277777778" />
      </geometry>
      <material name="trail_forearm_4">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.26742513433969" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.02795277777778" />
      </geometry>
      <material name="trail_forearm_5">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
  </link>
  <joint name="RWristTop_mount" type="fixed">
    <parent link="trail_forearm" />
    <child link="RWristTop" />
    <origin xyz="0.0079268175562 -0.02590997084536 -0.25168467185265" rpy="0 0 0" />
  </joint>
  <link name="RWristTop" />
  <joint name="trail_wrist_flexion" type="revolute">
    <parent link="trail_forearm" />
    <child link="trail_wrist_flexion_link" />
    <origin xyz="0 0 -0.26742513433969" rpy="0 0 0" />
    <axis xyz="1 0 0" />
    <limit lower="-1.4835298641952" upper="1.3962634015955" effort="36" velocity="0" />
  </joint>
  <link name="trail_wrist_flexion_link" />
  <joint name="trail_wrist_deviation" type="revolute">
    <parent link="trail_wrist_flexion_link" />
    <child link="trail_hand" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 -1 0" />
    <limit lower="-0.95993108859688" upper="1.221730476396" effort="36" velocity="0" />
  </joint>
  <link name="trail_hand">
    <inertial>
      <origin xyz="0 0 -0.0582972" />
      <mass value="0.4032" />
      <inertia ixx="0.00069166973192" ixy="0" ixz="0" iyy="0.00050561672878" iyz="0" izz="0.00027529564608" />
    </inertial>
    <visual>
      <origin xyz="0 0 -0.0273" rpy="-3.1415926535898 0 0" />
      <geometry>
        <cylinder radius="0.02795277777778" length="0.0546" />
      </geometry>
      <material name="trail_hand_0">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.02795277777778" />
      </geometry>
      <material name="trail_hand_1">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.0546" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.02795277777778" />
      </geometry>
      <material name="trail_hand_2">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0.01927777777778 -0.0702" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.03662777777778" />
      </geometry>
      <material name="trail_hand_3">
        <color rgba="0.85 0.69 0.58 1" />
      </material>
    </visual>
  </link>
  <joint name="trail_palm_mount" type="fixed">
    <parent link="trail_hand" />
    <child link="trail_palm" />
    <origin xyz="0.00507539332537 0.01869064541886 -0.07333422585356" rpy="-0.22022283722194 -1.0270089901989 0.14097611992404" />
  </joint>
  <link name="trail_palm" />
  <joint name="target_line_mount" type="fixed">
    <parent link="ground" />
    <child link="target_line" />
    <origin xyz="0 0 0" rpy="0 0 1.5921253300068" />
  </joint>
  <link name="target_line" />
</robot>
