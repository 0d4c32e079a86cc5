<?xml version="1.0"?>
<robot name="arm">
  <material name="dark"><color rgba="0.2 0.22 0.26 1"/></material>
  <material name="orange"><color rgba="0.95 0.45 0.1 1"/></material>

  <link name="base">
    <inertial><origin xyz="0 0 0.05"/><mass value="8"/><inertia ixx="0.05" iyy="0.05" izz="0.09"/></inertial>
    <visual><origin xyz="0 0 0.05"/><geometry><cylinder radius="0.15" length="0.1"/></geometry><material name="dark"/></visual>
    <collision><origin xyz="0 0 0.05"/><geometry><cylinder radius="0.15" length="0.1"/></geometry></collision>
  </link>

  <joint name="waist" type="revolute">
    <parent link="base"/><child link="turret"/><origin xyz="0 0 0.1"/><axis xyz="0 0 1"/>
    <limit lower="-3" upper="3" effort="60" velocity="3"/>
  </joint>
  <link name="turret">
    <inertial><origin xyz="0 0 0.08"/><mass value="2"/><inertia ixx="0.008" iyy="0.008" izz="0.006"/></inertial>
    <visual><origin xyz="0 0 0.075"/><geometry><cylinder radius="0.08" length="0.15"/></geometry><material name="orange"/></visual>
  </link>

  <joint name="shoulder" type="revolute">
    <parent link="turret"/><child link="upper_arm"/><origin xyz="0 0 0.2"/><axis xyz="0 1 0"/>
    <limit lower="-1.7" upper="1.7" effort="60" velocity="3"/>
  </joint>
  <link name="upper_arm">
    <inertial><origin xyz="0 0 0.25"/><mass value="2"/><inertia ixx="0.045" iyy="0.045" izz="0.003"/></inertial>
    <visual><origin rpy="1.5708 0 0"/><geometry><cylinder radius="0.08" length="0.18"/></geometry><material name="dark"/></visual>
    <visual><origin xyz="0 0 0.25"/><geometry><cylinder radius="0.05" length="0.5"/></geometry><material name="orange"/></visual>
    <collision><origin xyz="0 0 0.25"/><geometry><capsule radius="0.05" length="0.5"/></geometry></collision>
  </link>

  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/><child link="forearm"/><origin xyz="0 0 0.5"/><axis xyz="0 1 0"/>
    <limit lower="-2.5" upper="2.5" effort="30" velocity="3"/>
  </joint>
  <link name="forearm">
    <inertial><origin xyz="0 0 0.22"/><mass value="1"/><inertia ixx="0.018" iyy="0.018" izz="0.001"/></inertial>
    <visual><origin rpy="1.5708 0 0"/><geometry><cylinder radius="0.065" length="0.14"/></geometry><material name="dark"/></visual>
    <visual><origin xyz="0 0 0.22"/><geometry><cylinder radius="0.035" length="0.44"/></geometry><material name="orange"/></visual>
    <collision><origin xyz="0 0 0.22"/><geometry><capsule radius="0.035" length="0.44"/></geometry></collision>
  </link>

  <joint name="wrist" type="fixed"><parent link="forearm"/><child link="hand"/><origin xyz="0 0 0.45"/></joint>
  <link name="hand">
    <visual><geometry><sphere radius="0.045"/></geometry><material name="dark"/></visual>
  </link>
</robot>
