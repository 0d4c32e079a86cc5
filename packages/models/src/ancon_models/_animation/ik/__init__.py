"""Inverse kinematics: limbs that reach, heads that look, and feet that rest on the ground."""
