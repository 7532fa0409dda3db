# The PyInstaller recipe for Linux, Windows and macOS. `python -m installer.package` runs it.

import re
import sys
from importlib.metadata import version
from pathlib import Path
from pkgutil import iter_modules

import vtkmodules
from PyInstaller.utils.hooks import (
    collect_data_files,
    collect_dynamic_libs,
    collect_submodules,
    copy_metadata,
)

HERE = Path(SPECPATH)
BUILD = HERE.parent / "build"
ICON = None if sys.platform == "linux" else str(BUILD / "orebox.png")
OURS = ["orebox", "orebox_app", "orebox_resources"]

# pyvista names every VTK module but loads only these. Packaging draws a picture to check the list.
USED_VTK = [
    f"vtkmodules.vtk{name}"
    for name in """
    ChartsCore CommonColor CommonCore CommonDataModel CommonExecutionModel CommonMath CommonMisc
    CommonSystem CommonTransforms FiltersCore FiltersGeneral FiltersPython FiltersSources IOCore
    IOImage ImagingCore ImagingMath ImagingSources InteractionStyle InteractionWidgets ParallelCore
    PythonContext2D RenderingAnnotation RenderingContext2D RenderingContextOpenGL2 RenderingCore
    RenderingFreeType RenderingHyperTreeGrid RenderingLabel RenderingMatplotlib RenderingOpenGL2
    RenderingUI RenderingVolume RenderingVolumeOpenGL2 ViewsContext2D ViewsCore
    """.split()
]
VTK_MODULES = [module.name for module in iter_modules(vtkmodules.__path__, "vtkmodules.")]
UNUSED_MODULES = [
    *(name for name in VTK_MODULES if name.startswith("vtkmodules.vtk") and name not in USED_VTK),
    *"IPython PIL.AvifImagePlugin PIL._avif yaml dask distributed hypothesis mypy openpyxl pytest setuptools".split(),
    *"tkinter trame vtk vtkmodules.all pyarrow.flight pyarrow.substrait pyqtgraph.opengl".split(),
    *(f"pyarrow._{name}" for name in "flight substrait s3fs gcsfs azurefs".split()),
    *(f"PySide6.Qt{name}" for name in "Network Qml Quick Sql Designer UiTools Help".split()),
]
UNUSED_FILES = re.compile(
    r"Qt6?(Qml|Quick|Pdf|Network|VirtualKeyboard|EglF)|Qt[/\\]translations|PySide6[/\\]translations"
    r"|arrow_(python_)?(flight|s3|gcs|azure)|pyarrow[/\\](include|src|tests)|sample_data"
    r"|plugins[/\\](egldeviceintegrations|generic|platformthemes[/\\]libqgtk)|pyvista[/\\]examples[/\\].*\.(?!py)"
)

analysis = Analysis(
    [str(HERE / "start.py")],
    hiddenimports=[
        *(module for package in OURS for module in collect_submodules(package)),
        *collect_submodules("pyvista", lambda name: not re.search("trame|jupyter|ext|demos", name)),
        *collect_submodules("rasterio", lambda name: ".rio" not in name),
        *collect_submodules("vtkmodules.util"),
        *collect_submodules("vtkmodules.numpy_interface"),
        *USED_VTK,
        "xlsxwriter",
        *collect_submodules("fontTools.ttLib"),
    ],
    binaries=collect_dynamic_libs("xgboost"),
    datas=[
        *collect_data_files("orebox_resources"),
        *collect_data_files("noto_cjk_sans_otc"),
        *collect_data_files("xgboost", includes=["VERSION"]),
        *collect_data_files("rasterio", includes=["gdal_data", "proj_data"]),
        *copy_metadata("orebox"),
        *copy_metadata("numba"),
        (str(BUILD / "licences"), "licences"),
    ],
    excludes=UNUSED_MODULES,
    hooksconfig={"matplotlib": {"backends": ["Agg", "pdf"]}},
    # numba finds its cache, and we fingerprint kernels, by the source files.
    module_collection_mode=dict.fromkeys(OURS, "py"),
)
if sys.platform == "linux":
    # Graphics drivers need the system's own C++ runtime and X libraries. Python's needs stay.
    pythons = "python crypto ssl ffi sqlite bz2 lzma readline tinfo ncurses uuid expat z.so".split()
    analysis.exclude_system_libraries([f"lib{name}*" for name in pythons])
    # A Python that brings its own copy of one, as conda's does, may fail with the system's.
    for place, (name, _, kind) in enumerate(analysis.binaries):
        if kind == "BINARY" and (own := Path(sys.base_prefix, "lib", name)).is_file():
            analysis.binaries[place] = name, str(own), kind
binaries, datas = (
    [entry for entry in entries if not UNUSED_FILES.search(entry[0])]
    for entries in (analysis.binaries, analysis.datas)
)

archive = PYZ(analysis.pure)
consoles = {"orebox": True} | ({} if sys.platform == "linux" else {"orebox-window": False})
programs = [
    EXE(archive, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=ICON)
    for name, console in consoles.items()
]
folder = COLLECT(*programs, binaries, datas, name="orebox")

if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="Orebox.app",
        icon=ICON,
        version=version("orebox"),
        info_plist={
            "CFBundleExecutable": "orebox-window",
            "LSBackgroundOnly": False,
            "CFBundleDocumentTypes": [
                {
                    "CFBundleTypeName": "Orebox project",
                    "CFBundleTypeExtensions": ["orebox"],
                    "CFBundleTypeRole": "Editor",
                    "LSHandlerRank": "Owner",
                }
            ],
        },
    )
