"""The scene as data, with no graphics API: meshes, materials, cameras, lights, and the services that plugins share."""

from ancon_scene._assets.color_lut import ColorLut
from ancon_scene._assets.light_probes import LightProbes
from ancon_scene._assets.material import Material, StandardMaterial, StorageBuffer
from ancon_scene._assets.mesh import BlendShape, Bounds, Mesh
from ancon_scene._assets.shader import Shader, SourceLine, Uniform
from ancon_scene._assets.skin import Skin
from ancon_scene._assets.texture import ColorFormat, Cubemap, DepthTexture, RenderTexture, Texture, TextureMap
from ancon_scene._assets.watching import AssetWatcher
from ancon_scene._color import ColorLike, rgba, to_linear, to_srgb
from ancon_scene._components.camera import Camera
from ancon_scene._components.camera_effects import CameraEffects
from ancon_scene._components.fly import FreeFly
from ancon_scene._components.fog import HeightFog
from ancon_scene._components.light import Light
from ancon_scene._components.light_probes import LightProbeVolume
from ancon_scene._components.pixel_perfect import PixelPerfect
from ancon_scene._components.pointer import Pointer, PointerAim, PointerDriver, PointerSample
from ancon_scene._components.post import Bloom, Fxaa, PostEffect, PostStack, PostVolume, Tonemap
from ancon_scene._components.renderer import MeshRenderer, SkinnedMeshRenderer
from ancon_scene._components.screen_effects import (
    AmbientOcclusion,
    AutoExposure,
    ColorGrading,
    DepthOfField,
    ScreenSpaceReflections,
    TemporalAa,
    Vignette,
)
from ancon_scene._components.sky import ReflectionProbe, Skybox
from ancon_scene._display import Captures, Display, GpuInfo, LightingFeature
from ancon_scene._drawing.draw import Draw
from ancon_scene._drawing.records import LineDraw, MeshDraw, OverlayDraw
from ancon_scene._drawing.sprites import BitmapFont, Sprite
from ancon_scene._effects.billboard import Billboard
from ancon_scene._effects.decal import Decal
from ancon_scene._effects.decals import DecalList, Decals
from ancon_scene._effects.line import LineRenderer
from ancon_scene._effects.trail import TrailRenderer
from ancon_scene._environment import Environment
from ancon_scene._errors import DisplayError, ShaderError
from ancon_scene._hits import Hit, HitQuery, HitTester, HitTesters
from ancon_scene._lod.component import Lod
from ancon_scene._lod.table import LodTable
from ancon_scene._monitors import Monitor, VideoMode
from ancon_scene._particles.emitters import Emitter
from ancon_scene._particles.system import ParticleSystem
from ancon_scene._quality import Quality
from ancon_scene._recorder import VideoRecorder
from ancon_scene._sprites.animation import SpriteAnimation
from ancon_scene._sprites.renderer import SpriteRenderer
from ancon_scene._tables.looks import Look
from ancon_scene._tables.renderables import Renderables
from ancon_scene._tables.scene import LightTable, Scene
from ancon_scene._view import Ray, View

__all__ = [
    "AmbientOcclusion",
    "AssetWatcher",
    "AutoExposure",
    "Billboard",
    "BitmapFont",
    "BlendShape",
    "Bloom",
    "Bounds",
    "Camera",
    "CameraEffects",
    "Captures",
    "ColorFormat",
    "ColorGrading",
    "ColorLike",
    "ColorLut",
    "Cubemap",
    "Decal",
    "DecalList",
    "Decals",
    "DepthOfField",
    "DepthTexture",
    "Display",
    "DisplayError",
    "Draw",
    "Emitter",
    "Environment",
    "FreeFly",
    "Fxaa",
    "GpuInfo",
    "HeightFog",
    "Hit",
    "HitQuery",
    "HitTester",
    "HitTesters",
    "Light",
    "LightProbeVolume",
    "LightProbes",
    "LightTable",
    "LightingFeature",
    "LineDraw",
    "LineRenderer",
    "Lod",
    "LodTable",
    "Look",
    "Material",
    "Mesh",
    "MeshDraw",
    "MeshRenderer",
    "Monitor",
    "OverlayDraw",
    "ParticleSystem",
    "PixelPerfect",
    "Pointer",
    "PointerAim",
    "PointerDriver",
    "PointerSample",
    "PostEffect",
    "PostStack",
    "PostVolume",
    "Quality",
    "Ray",
    "ReflectionProbe",
    "RenderTexture",
    "Renderables",
    "Scene",
    "ScreenSpaceReflections",
    "Shader",
    "ShaderError",
    "Skin",
    "SkinnedMeshRenderer",
    "Skybox",
    "SourceLine",
    "Sprite",
    "SpriteAnimation",
    "SpriteRenderer",
    "StandardMaterial",
    "StorageBuffer",
    "TemporalAa",
    "Texture",
    "TextureMap",
    "Tonemap",
    "TrailRenderer",
    "Uniform",
    "VideoMode",
    "VideoRecorder",
    "View",
    "Vignette",
    "rgba",
    "to_linear",
    "to_srgb",
]
