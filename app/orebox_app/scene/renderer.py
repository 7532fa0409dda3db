"""Meshes as VTK actors, in a window or off the screen."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, numpy_to_vtkIdTypeArray, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkPoints, vtkUnsignedCharArray
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPlane, vtkPolyData
from vtkmodules.vtkCommonMath import vtkMatrix4x4
from vtkmodules.vtkRenderingCore import vtkActor, vtkLight, vtkPolyDataMapper

from orebox.base.record import Array
from orebox.display.legend import rgb
from orebox_app.scene.geometry.camera import Viewport
from orebox_app.scene.geometry.mesh import ON_TOP, Mesh
from orebox_app.scene.palette import LIGHT, Palette

# From over the right shoulder, so that a block's three visible faces differ. With these shares, a
# face that looks at the camera has the legend's own colour.
LIGHT_FROM = (0.35, 0.65, 1.0)
AMBIENT, DIFFUSE = 0.6, 0.497
VEIL_OPACITY = 0.55


class Renderer:
    """With `depth_around`, it draws only what is about as far away as that point, so that closing
    in on a place inside the deposit clears all that is in front of it and behind it."""

    def __init__(self, renderer: Any) -> None:
        self._renderer = renderer
        self._actors: dict[Mesh, vtkActor] = {}
        self.palette: Palette = LIGHT
        self.depth_around: Array | None = None
        square = np.array([[(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]], np.float32)
        self._veil = actor_of(Mesh(np.zeros(3), square, "sky", opacity=VEIL_OPACITY, lit=False))
        self._veil.VisibilityOff()
        renderer.AddViewProp(self._veil)
        light = vtkLight()
        light.SetLightTypeToCameraLight()
        light.SetPosition(*LIGHT_FROM)
        renderer.RemoveAllLights()
        renderer.AddLight(light)
        renderer.GradientBackgroundOn()
        renderer.GetActiveCamera().ParallelProjectionOn()

    @property
    def contents(self) -> object:
        """Compares equal while the same viewport would give the same picture."""
        around = None if self.depth_around is None else tuple(self.depth_around)
        return set(self._actors), self._veil.GetVisibility(), self.palette, around

    def show(self, meshes: Sequence[Mesh], *, veiled: bool = False) -> None:
        """A veil pales all that is not on top."""
        self._veil.SetVisibility(veiled)
        for mesh in self._actors.keys() - set(meshes):
            self._renderer.RemoveViewProp(self._actors.pop(mesh))
        for mesh in meshes:
            if mesh not in self._actors:
                self._actors[mesh] = actor_of(mesh)
                self._renderer.AddViewProp(self._actors[mesh])

    def aim(self, viewport: Viewport, *, moving: bool = False, scale: float = 1) -> None:
        """Get ready to draw, with `scale` pixels of the picture for each of the viewport's."""
        self._renderer.SetBackground(*self._colour("ground"))
        self._renderer.SetBackground2(*self._colour("sky"))
        focus, forward = np.array(viewport.camera.focus), viewport.forward
        shown = {
            m: a for m, a in self._actors.items() if m.shown != ("still" if moving else "moving")
        }
        reach = viewport.camera.height + max(
            (_reach(mesh, actor, focus) for mesh, actor in shown.items()), default=0
        )
        # Each tier is twice `reach` deep. All depths here are measured from the focus.
        near, far, tier = -(2 * ON_TOP + 1.5) * reach, 3.5 * reach, 2 * reach
        if self.depth_around is not None:
            middle, half = (self.depth_around - focus) @ forward, viewport.camera.height / 2
            near, far, tier = middle - half, middle + half, 0
        self._place_camera(viewport, near, far)
        self._place_veil(viewport, focus - (2 * ON_TOP - 1) * reach * forward)
        for mesh, actor in self._actors.items():
            actor.SetVisibility(mesh in shown)
            self._place(mesh, -(mesh.lift * viewport.pixel + mesh.tier * tier) * forward, scale)

    def reaches(self, viewport: Viewport, xyz: Array) -> bool:
        around = self.depth_around
        return (
            around is None or abs((xyz - around) @ viewport.forward) <= viewport.camera.height / 2
        )

    def capture(self, viewport: Viewport, scale: float) -> Array:
        """The picture as rows of RGB from the top, `scale` times the viewport's size."""
        window = self._renderer.GetRenderWindow()
        before = window.GetSize()
        width, height = round(viewport.width * scale), round(viewport.height * scale)
        window.SetSize(width, height)
        self.aim(viewport, scale=scale)
        window.Render()
        pixels = vtkUnsignedCharArray()
        window.GetPixelData(0, 0, width - 1, height - 1, 1, pixels, 0)
        window.SetSize(*before)
        return vtk_to_numpy(pixels).reshape(height, width, 3)[::-1].copy()

    def _place_camera(self, viewport: Viewport, near: float, far: float) -> None:
        camera, depth = self._renderer.GetActiveCamera(), far - near
        position = viewport.camera.focus + (near - depth / 10) * viewport.forward
        camera.SetPosition(*position)
        camera.SetFocalPoint(*(position + depth * viewport.forward))
        camera.SetViewUp(*-viewport.basis[1])
        camera.SetParallelScale(viewport.camera.height / 2)
        camera.SetClippingRange(depth / 10, depth * 1.1)

    def _place_veil(self, viewport: Viewport, centre: Array) -> None:
        placing = np.eye(4)
        placing[:3, :3] = viewport.basis.T * viewport.pixel * max(viewport.width, viewport.height)
        placing[:3, 3] = centre
        matrix = vtkMatrix4x4()
        matrix.DeepCopy(placing.ravel().tolist())
        self._veil.SetUserMatrix(matrix)
        self._veil.GetProperty().SetColor(*self._colour("sky"))

    def _place(self, mesh: Mesh, shift: Array, scale: float) -> None:
        actor = self._actors[mesh]
        actor.SetPosition(*(mesh.origin + shift))
        look = actor.GetProperty()
        look.SetLineWidth(mesh.size * scale)
        look.SetPointSize(mesh.size * scale)
        if isinstance(mesh.colours, str):
            look.SetColor(*self._colour(mesh.colours))
        if mesh.clipped_by:
            plane = actor.GetMapper().GetClippingPlanes().GetItem(0)
            plane.SetOrigin(*(mesh.clipped_by.point + shift))

    def _colour(self, name: str) -> Array:
        return rgb([getattr(self.palette, name, name)])[0] / 255


def actor_of(mesh: Mesh) -> vtkActor:
    mapper = vtkPolyDataMapper()
    mapper.SetInputData(_poly_data(mesh))
    mapper.SetColorModeToDirectScalars()
    if mesh.clipped_by:
        plane = vtkPlane()
        plane.SetNormal(*mesh.clipped_by.normal)
        mapper.AddClippingPlane(plane)
    actor = vtkActor()
    actor.SetMapper(mapper)
    look = actor.GetProperty()
    look.SetOpacity(mesh.opacity)
    look.SetAmbient(AMBIENT if mesh.lit else 1)
    look.SetDiffuse(DIFFUSE if mesh.lit else 0)
    look.SetBackfaceCulling(mesh.closed)
    dots = mesh.corners.shape[1] == 1
    look.SetRenderPointsAsSpheres(dots)
    look.SetLighting(mesh.lit or dots)
    return actor


def _poly_data(mesh: Mesh) -> vtkPolyData:
    """It shares the mesh's memory, so the mesh must outlive it."""
    offsets, indices, colours = mesh.buffers
    points, cells, data = vtkPoints(), vtkCellArray(), vtkPolyData()
    points.SetData(numpy_to_vtk(mesh.corners.reshape(-1, 3)))
    cells.SetData(numpy_to_vtkIdTypeArray(offsets), numpy_to_vtkIdTypeArray(indices))
    data.SetPoints(points)
    {1: data.SetVerts, 2: data.SetLines}.get(mesh.corners.shape[1], data.SetPolys)(cells)
    if colours is not None:
        data.GetPointData().SetScalars(numpy_to_vtk(colours))
    return data


def _reach(mesh: Mesh, actor: vtkActor, focus: Array) -> float:
    """How far from the focus the mesh extends, at most."""
    bounds = np.reshape(actor.GetMapper().GetInput().GetPoints().GetBounds(), (3, 2)).T
    return float(np.linalg.norm(np.abs(bounds + mesh.origin - focus).max(axis=0)))
