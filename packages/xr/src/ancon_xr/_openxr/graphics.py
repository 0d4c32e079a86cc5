"""Hands the app's GL context to the runtime, and wraps the runtime's images as render textures."""

import ctypes
from collections.abc import Collection, Mapping
from contextlib import ExitStack
from ctypes import byref, c_int, c_uint32, c_ulong, c_void_p
from typing import Any, Literal

import xr

from ancon_scene import ColorFormat, Display, RenderTexture
from ancon_xr._openxr.library import extension, reason, succeed
from ancon_xr._tracking import XrError

OPENGL, EGL = "XR_KHR_opengl_enable", "XR_MNDX_egl_enable"
# In order of preference. The runtime treats all but the first as linear light, which is how they are drawn.
_FORMATS: dict[int, ColorFormat] = {0x8C43: "srgb8", 0x881A: "rgba16f", 0x8058: "rgba8"}
_OTHER_API: dict[str, Literal["glx", "egl"]] = {"glx": "egl", "egl": "glx"}
_GLX_VISUAL_ID, _GLX_SCREEN, _GLX_FBCONFIG_ID = 0x800B, 0x800C, 0x8013


def create_session(instance: Any, system: Any, display: Display, extensions: Collection[str], notes: list[str]) -> Any:
    """Create a session on the app's GL context or, if the runtime refuses that type of context, on one of the other
    type.
    """
    if OPENGL not in extensions:  # As with Windows Mixed Reality's. No other context would do better.
        raise XrError(
            f"The OpenXR runtime takes no OpenGL graphics context (it lacks {OPENGL}). "
            "Make one that does, such as SteamVR, the active runtime."
        )
    first = str(display.native_handles()["api"])
    try:
        return _create(instance, system, display, extensions)
    except (xr.XrException, XrError) as error:
        refusal = f"The OpenXR runtime refused the game's {first.upper()} graphics context ({reason(error)})"
    other = _OTHER_API.get(first)
    if other and (other != "egl" or EGL in extensions) and display.switch_api(other):
        try:
            session = _create(instance, system, display, extensions)
        except (xr.XrException, XrError) as error:
            refusal += f", and one of {other.upper()} too ({reason(error)})"
        else:
            notes.append(f"{refusal}, so {other.upper()} is used.")
            return session
    raise XrError(f"{refusal}. Run the game on the GPU that the headset is plugged into, and update its driver.")


def _create(instance: Any, system: Any, display: Display, extensions: Collection[str]) -> Any:
    handles = display.native_handles()
    if handles["api"] == "egl" and EGL not in extensions:
        raise XrError(f"it lacks {EGL}")
    with display.context():
        requirements = xr.GraphicsRequirementsOpenGLKHR()  # OpenXR requires this call before a session is created.
        succeed(extension(instance, "xrGetOpenGLGraphicsRequirementsKHR")(instance, system, byref(requirements)))
        binding = binding_for(handles)
        chained = ctypes.cast(ctypes.pointer(binding), c_void_p)
        return xr.create_session(instance, xr.SessionCreateInfo(system_id=system, next=chained))


def binding_for(handles: Mapping[str, Any]) -> ctypes.Structure:
    """Our own structures, since pyopenxr's want PyOpenGL's pointer types, and exist only on their own platforms."""
    kinds = xr.StructureType
    fields: list[tuple[Any, Any]]
    if handles["api"] == "wgl":
        kind, fields = (
            kinds.GRAPHICS_BINDING_OPENGL_WIN32_KHR,
            [(c_void_p, handles[name]) for name in ("dc", "context")],
        )
    elif handles["api"] == "egl":
        names = ("get_proc_address", "display", "config", "context")
        kind, fields = kinds.GRAPHICS_BINDING_EGL_MNDX, [(c_void_p, handles[name]) for name in names]
    else:
        visual, config = _glx_config(c_void_p(handles["display"]), c_void_p(handles["context"]))
        kind, fields = kinds.GRAPHICS_BINDING_OPENGL_XLIB_KHR, [(c_void_p, handles["display"]), (c_uint32, visual)]
        fields += [(c_void_p, config), (c_ulong, handles["drawable"]), (c_void_p, handles["context"])]
    fields = [(c_int, int(kind)), (c_void_p, None), *fields]
    layout = [(f"field_{number}", field_type) for number, (field_type, _) in enumerate(fields)]
    binding: ctypes.Structure = type("Binding", (ctypes.Structure,), {"_fields_": layout})(
        *(value for _, value in fields)
    )
    return binding


def _glx_config(display: c_void_p, context: c_void_p) -> tuple[int, int | None]:
    glx, number, screen, count, visual = ctypes.CDLL("libGL.so.1"), c_int(), c_int(), c_int(), c_int()
    glx.glXChooseFBConfig.restype = ctypes.POINTER(c_void_p)
    glx.glXQueryContext(display, context, _GLX_FBCONFIG_ID, byref(number))
    glx.glXQueryContext(display, context, _GLX_SCREEN, byref(screen))
    configs = glx.glXChooseFBConfig(display, screen, (c_int * 3)(_GLX_FBCONFIG_ID, number.value, 0), byref(count))
    if not count.value:
        return 0, None
    config: int = configs[0]
    ctypes.CDLL("libX11.so.6").XFree(configs)
    glx.glXGetFBConfigAttrib(display, c_void_p(config), _GLX_VISUAL_ID, byref(visual))
    return visual.value, config


class Swapchain:
    """One eye's images. Every call needs the GL context to be current."""

    def __init__(self, session: Any, view: Any, scale: float, display: Display, cleanup: ExitStack) -> None:
        offered = list(xr.enumerate_swapchain_formats(session))
        code = next((code for code in _FORMATS if code in offered), None)
        if code is None:
            raise XrError("The OpenXR runtime offers no image format that the engine can draw. Update the runtime.")
        size = (
            min(max(round(view.recommended_image_rect_width * scale), 1), view.max_image_rect_width),
            min(max(round(view.recommended_image_rect_height * scale), 1), view.max_image_rect_height),
        )
        usage = xr.SwapchainUsageFlags.COLOR_ATTACHMENT_BIT | xr.SwapchainUsageFlags.SAMPLED_BIT
        counts = {"sample_count": 1, "face_count": 1, "array_size": 1, "mip_count": 1}
        info = xr.SwapchainCreateInfo(usage_flags=usage, format=code, width=size[0], height=size[1], **counts)
        self._handle = xr.create_swapchain(session, info)
        cleanup.callback(xr.raw_functions.xrDestroySwapchain, self._handle)
        images = xr.enumerate_swapchain_images(self._handle, xr.SwapchainImageOpenGLKHR)
        self._targets = [display.wrap_texture(image.image, size, _FORMATS[code]) for image in images]
        cleanup.callback(self._targets.clear)
        self.sub_image = xr.SwapchainSubImage(self._handle, xr.Rect2Di(xr.Offset2Di(0, 0), xr.Extent2Di(*size)))
        self._infos = (
            xr.SwapchainImageAcquireInfo(),
            xr.SwapchainImageWaitInfo(xr.INFINITE_DURATION),
            xr.SwapchainImageReleaseInfo(),
        )

    def acquire(self) -> RenderTexture:
        index = c_uint32()
        succeed(xr.raw_functions.xrAcquireSwapchainImage(self._handle, self._infos[0], byref(index)))
        succeed(xr.raw_functions.xrWaitSwapchainImage(self._handle, self._infos[1]))
        return self._targets[index.value]

    def release(self) -> None:
        succeed(xr.raw_functions.xrReleaseSwapchainImage(self._handle, self._infos[2]))
