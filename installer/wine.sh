#!/bin/bash
# Orebox on Windows' Python, under Wine. Needs wine, wine64, binutils, nsis, xvfb, xdotool,
# openbox, micromamba and uv.
#
#   installer/wine.sh job               the command line, from tables to a project and every export
#   installer/wine.sh window            the job's project in the window, which is left in window.png
#   installer/wine.sh tests [FILES]     these tests, or else those of files, importing and flags
#   installer/wine.sh bundle            build the bundle, and run the main job and the window from it
#   installer/wine.sh installer         put that bundle in the installer; install, run and remove it
#   installer/wine.sh python ARGUMENTS  anything else
#
# All is kept in build/wine, or in $WINE_FOLDER, so that the kernels are compiled only once.
set -euo pipefail
# Wine keeps the display that its first program had, so all of them get the same one.
[ -n "${OWN_DISPLAY:-}" ] || OWN_DISPLAY=1 exec xvfb-run -a -s "-screen 0 1366x768x24" "$0" "$@"
root=$(realpath "$(dirname "$0")/..")
folder=$(realpath -m "${WINE_FOLDER:-$root/build/wine}")
version=${WINE_PYTHON:-3.14} # conda-forge has no 3.15 for Windows yet.
packages=$folder/python/Lib/site-packages
export WINEPREFIX=$folder/prefix WINEDEBUG=-all LANG=C.UTF-8
export WINEDLLOVERRIDES="mscoree,mshtml,wbemprox,winemenubuilder.exe,winedbg.exe="
export WINEPATH="Z:$folder/python;Z:$folder/python/Library/bin"
unset PYTHONDONTWRITEBYTECODE # Each start would compile every library.

windows() { wine "$@" </dev/null 2>&1 | cat; } # Python fails on a console that Wine lacks.
python() { windows "$folder/python/python.exe" "$@"; }

forwarding_library() {
    { echo "LIBRARY $1.dll"; echo EXPORTS; cat; } >"$1.def"
    ld -m i386pep --shared -e 0 -o "$WINEPREFIX/drive_c/windows/system32/$1.dll" "$1.def"
}

set_up() {
    micromamba create -qy -p "$folder/python" --platform win-64 -c conda-forge "python=$version"
    rm -rf "${folder:?}/python/lib" # It clashes with Lib.
    uv pip install -q --target "$packages" --python-version "$version" \
        --python-platform x86_64-pc-windows-msvc -c "$root/requirements.lock" \
        -r "$root/pyproject.toml" --extra xgboost pytest{,-qt,-xdist} hypothesis openpyxl xlwt pyinstaller
    windows wineboot -i
    windows winecfg -v win10
    # Qt would convert this colour profile by a function that Wine lacks, and then find no screen.
    rm "$WINEPREFIX"/drive_c/windows/system32/spool/drivers/color/*.icm
    # Two libraries of Windows that Wine 8 lacks. conda-forge's ICU numbers its functions.
    echo "ProcessPrng = advapi32.SystemFunction036" | forwarding_library bcryptprimitives
    micromamba create -qy -p "$folder/icu" --platform win-64 -c conda-forge icu=78
    cp icu/Library/bin/icu{uc,dt}78.dll "$WINEPREFIX/drive_c/windows/system32"
    objdump -p "$packages/PySide6/Qt6Core.dll" | grep -oi 'ucnv_\w*' | sed 's/.*/& = icuuc78.&_78/' |
        forwarding_library icuuc
    touch ready
}

copy_source() {
    rm -rf source && mkdir source
    git -C "$root" ls-files -zco --exclude-standard | tar -C "$root" --null -T - -c | tar -C source -x
    if [ "$version" = 3.14 ]; then
        # Python 3.14 has no lazy imports, and Dask must stay optional without them.
        find source -name '*.py' -exec sed -i '/^lazy .* import Cluster$/d; s/^lazy //' {} +
    fi
    uv pip install -q --target "$packages" --no-deps --reinstall ./source
}

main_job() ( # In one process, since each start is slow.
    rm -rf "$folder/job ñ" && mkdir "$folder/job ñ" && cd "$folder/job ñ"
    python -c "
from orebox.demo import write_demo
from orebox_app.cli.main import main
write_demo('.')
for words in (
    'estimate --files col*.csv s*y.csv assay.csv --grade Cu_pct --composite 15 --block-size 40 40 30'
    ' --length-unit m --density 2.7 --out blocks.csv --save-project pit.orebox --report pit.html',
    *(f'run pit.orebox --out blocks.{ending}' for ending in ('parquet', 'omf', 'vtk', 'dat')),
    'tonnage --project pit.orebox --no-recoverable --out tonnes.xlsx',
    'sheets pit.orebox --out sheets.pdf',
):
    assert main([*words.split(), '--quiet']) == 0, words"
    ls -l
)

run_tests() {
    [ $# -gt 0 ] || set -- tests/{io,importing} tests/cli/test_flags.py
    # Wine 8 lacks CopyFile2, and shutil can do without it.
    python -c "import _winapi, pytest; del _winapi.CopyFile2; raise SystemExit(pytest.main())" "$@"
}

try_window() { # The arguments open pit.orebox, with no console, as Explorer would.
    wine start /wait "$@" </dev/null &>/dev/null &
    timeout 300 xdotool search --sync --name '^pit - Orebox$' >/dev/null
    uv run -q --no-project --with pillow python -c "
import time
from PIL import ImageGrab
for _ in range(60):
    time.sleep(5)
    (screen := ImageGrab.grab()).save('window.png')
    saturations = screen.crop((400, 250, 600, 450)).convert('HSV').getchannel('S').histogram()
    if sum(saturations[128:]) > 20_000:
        break
else:
    raise SystemExit('The 3D view shows no coloured blocks.')"
    xdotool key ctrl+q
    timeout 60 tail --pid $! -f /dev/null
    wait $!
    ls -l "$PWD/window.png"
}

build_bundle() {
    python -c "from installer.package import build_bundle; build_bundle()"
    rm -rf "$folder/bundle" && mv build/bundle/orebox "$folder/bundle"
    cp "$folder/python/ucrtbase.dll" "$folder/bundle" # Windows has it, but Wine 8's is incomplete.
}

try_bundle() ( # The bundle's folder, then what opens the window.
    rm -rf "$folder/bundle job" && mkdir "$folder/bundle job" && cd "$folder/bundle job"
    python -c "from orebox.demo import write_demo; write_demo('.')"
    unset WINEPATH # The bundle must not find the libraries of the Python that built it.
    windows "$1/orebox.exe" estimate --files collar.csv survey.csv assay.csv --grade Cu_pct \
        --composite 15 --block-size 40 40 30 --out blocks.csv --save-project pit.orebox \
        --report pit.html --quiet
    windows "$1/orebox.exe" run pit.orebox --out blocks.parquet --quiet
    ls -l blocks.csv blocks.parquet pit.html
    try_window "${@:2}"
)

try_installer() {
    setup=$folder/Orebox-setup.exe
    if [ "$folder/bundle" -nt "$setup" ] || [ "$root/installer/orebox.nsi" -nt "$setup" ]; then
        makensis -V1 -DVERSION=0 -DBUNDLE="$folder/bundle" -DOUT="$setup" \
            -X'Target amd64-unicode' installer/orebox.nsi # 32 bits need another Wine.
    fi
    touch began
    (unset WINEPATH && windows "$setup" /S)
    data=$(echo "$WINEPREFIX"/drive_c/users/*/AppData/Local)
    installed=$data/Programs/Orebox
    find "$data/Orebox/compiled" -maxdepth 1 -type f -newer began | grep . # The warm-up's stamp.
    for key in .orebox Orebox.Project; do # Wine ignores the file types of a single user.
        windows reg copy "HKCU\\Software\\Classes\\$key" "HKCR\\$key" /s /f
    done
    try_bundle "$installed" pit.orebox
    rm "$installed/ucrtbase.dll"
    windows "$installed/uninstall.exe" /S # This also removes every compiled kernel.
    wineserver -w
    test ! -e "$installed"
}

mkdir -p "$folder" && cd "$folder"
trap 'wineserver -k || true' EXIT
openbox &>/dev/null &
[ -e ready ] || set_up
copy_source
WINEDLLOVERRIDES+=";ucrtbase=n,b"
cd source
case ${1:-} in
job) main_job ;;
window)
    [ -e "$folder/job ñ/pit.orebox" ] || main_job
    cd "$folder/job ñ"
    try_window pythonw.exe -m orebox_app pit.orebox
    ;;
bundle)
    build_bundle
    try_bundle "$folder/bundle" "Z:$folder/bundle/orebox-window.exe" pit.orebox
    ;;
installer) try_installer ;;
tests) run_tests "${@:2}" ;;
python) python "${@:2}" ;;
*) echo "Give job, window, tests, bundle, installer or python." && exit 2 ;;
esac
