"""Headsets, controllers and hands, through OpenXR or a simulator."""

from ancon_xr._rig.controller import XrController
from ancon_xr._rig.hand import HandJoint, XrHand
from ancon_xr._rig.head import XrHead
from ancon_xr._rig.origin import XrOrigin
from ancon_xr._settings import XrSettings
from ancon_xr._simulator import SimulatedHand, XrSimulator
from ancon_xr._tracking import XrPose
from ancon_xr._xr import Xr, XrSupport

__all__ = [
    "HandJoint",
    "SimulatedHand",
    "Xr",
    "XrController",
    "XrHand",
    "XrHead",
    "XrOrigin",
    "XrPose",
    "XrSettings",
    "XrSimulator",
    "XrSupport",
]
