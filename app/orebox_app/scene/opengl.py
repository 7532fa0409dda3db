"""Asking what OpenGL can do, before VTK is given a context that would crash it."""

from functools import cache

from PySide6.QtGui import QOffscreenSurface, QOpenGLContext, QSurfaceFormat

NEEDED = (3, 2)
GL_RENDERER = 0x1F01
SOFTWARE_DRIVERS = ("llvmpipe", "softpipe", "swiftshader", "software", "basic render")


def opengl_problem() -> str | None:
    """Why the 3D view cannot run here, or None if it can. Needs a QApplication."""
    version, _ = _driver()
    if version is not None and version >= NEEDED:
        return None
    offered = "none" if version is None else f"only {version[0]}.{version[1]}"
    return (
        f"The 3D view needs OpenGL 3.2, and this display offers {offered}. This is common over a "
        "remote desktop. Update the graphics driver, or work at the computer itself. "
        "Estimating, plots and exports still work."
    )


def drawn_in_software() -> bool:
    return any(name in _driver()[1].lower() for name in SOFTWARE_DRIVERS)


@cache
def _driver() -> tuple[tuple[int, int] | None, str]:
    wanted = QSurfaceFormat()
    wanted.setRenderableType(QSurfaceFormat.RenderableType.OpenGL)
    wanted.setProfile(QSurfaceFormat.OpenGLContextProfile.CoreProfile)
    wanted.setVersion(*NEEDED)
    context, surface = QOpenGLContext(), QOffscreenSurface()
    context.setFormat(wanted)
    surface.setFormat(wanted)
    surface.create()
    if not context.create() or not context.makeCurrent(surface):
        return None, ""
    given = context.format()
    name = str(context.functions().glGetString(GL_RENDERER))
    context.doneCurrent()
    return (given.majorVersion(), given.minorVersion()), name
