"""Whether a window can open here. Qt aborts the process when it cannot, so this finds out first, without Qt."""

import ctypes
import os
import re
import subprocess
import sys
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

_WITHOUT_A_WINDOW = "To run a workflow without a window: flowminer run ifj --out results"
_PLUGINS = {"xcb": "libqxcb.so", "wayland": "libqwayland*.so"}
_DEBIAN_NAMES = {"libglib-2.0": "libglib2.0-0", "libgthread-2.0": "libglib2.0-0", "libz": "zlib1g"}


def display_problem() -> str:
    """Why no window can open, with the remedy; empty if one can."""
    if sys.platform != "linux":
        return ""
    platforms = _platforms()
    if not platforms:
        return (
            "There is no display to open the editor on: neither DISPLAY nor WAYLAND_DISPLAY is set.\n"
            f"Start it from a desktop session, or connect with: ssh -X\n{_WITHOUT_A_WINDOW}"
        )
    problem = ""
    for platform in platforms:
        if not (problem := _library_problem(platform) or _server_problem(platform)):
            break
    return problem


def install_command(libraries: Iterable[str]) -> str:
    """The command that installs libraries such as `libxcb-cursor.so.0` on this system."""
    names = sorted(set(libraries))
    if Path("/etc/debian_version").exists():
        return "sudo apt-get install " + " ".join(dict.fromkeys(map(_debian_package, names)))
    if Path("/etc/arch-release").exists():
        return "sudo pacman -S qt6-base"
    manager = "dnf" if Path("/etc/redhat-release").exists() else "zypper"
    return f"sudo {manager} install " + " ".join(f"'{name}()(64bit)'" for name in names)


def _debian_package(library: str) -> str:
    stem, _, version = library.lower().partition(".so.")
    return _DEBIAN_NAMES.get(stem) or f"{stem}{'-' if stem[-1].isdigit() else ''}{version}"


def _platforms() -> list[str]:
    """Those that Qt will try, in order."""
    if chosen := os.environ.get("QT_QPA_PLATFORM"):
        return [platform.partition(":")[0] for platform in chosen.split(";")]
    return [name for name, variable in (("wayland", "WAYLAND_DISPLAY"), ("xcb", "DISPLAY")) if os.environ.get(variable)]


def _qt_libraries(platform: str) -> list[Path]:
    package = find_spec("PySide6")
    assert package
    qt = Path(str(package.origin)).parent / "Qt"
    plugins = qt.glob(f"plugins/platforms/{_PLUGINS[platform]}") if platform in _PLUGINS else ()
    return [*qt.glob("lib/libQt6Widgets.so.6"), *plugins]


def _library_problem(platform: str) -> str:
    needed = _qt_libraries(platform)
    try:
        for library in needed:
            ctypes.CDLL(str(library))
    except OSError as error:
        # The loader names only the first library that it lacks, and ldd names them all.
        listing = subprocess.run(["ldd", *needed], capture_output=True, text=True, check=False).stdout
        if not (missing := sorted(set(re.findall(r"(\S+) => not found", listing)))):
            return f"Qt cannot be loaded: {error}. Reinstall FlowMiner.\n{_WITHOUT_A_WINDOW}"
        return (
            f"The editor needs system libraries that are not installed: {', '.join(missing)}.\n"
            f"Install them with: {install_command(missing)}\n{_WITHOUT_A_WINDOW}"
        )
    return ""


def _server_problem(platform: str) -> str:
    if platform == "wayland":
        name = os.environ.get("WAYLAND_DISPLAY", "wayland-0")
        answers = (Path(os.environ.get("XDG_RUNTIME_DIR", "")) / name).is_socket()
    elif platform == "xcb":
        name, xcb = os.environ.get("DISPLAY", ""), ctypes.CDLL("libxcb.so.1")
        xcb.xcb_connect.restype = ctypes.c_void_p
        connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
        # A good connection stays open: a server that loses its only client resets, and refuses Qt meanwhile.
        answers = not xcb.xcb_connection_has_error(connection)
    else:
        return ""
    if answers:
        return ""
    return (
        f"The display '{name}' does not answer.\n"
        f"Start the editor from a desktop session, or connect with: ssh -X\n{_WITHOUT_A_WINDOW}"
    )
