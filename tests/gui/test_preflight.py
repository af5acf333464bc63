import subprocess
import sys
from pathlib import Path

import pytest

from flowminer.gui import preflight
from tests.support import flowminer_command

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")


@pytest.fixture(autouse=True)
def no_display(monkeypatch):
    for name in ("QT_QPA_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)


def test_with_no_display_the_command_gives_the_remedy():
    call = flowminer_command("ifj")
    assert call.status == 1
    assert "ssh -X" in call.err
    assert "flowminer run ifj" in call.err


def test_an_unknown_workflow_is_a_wrong_call():
    call = flowminer_command("no-such-flow")
    assert (call.status, "'ifj'" in call.err) == (2, True)


def test_a_display_that_is_gone_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr(preflight, "_qt_libraries", lambda platform: [])
    monkeypatch.setenv("WAYLAND_DISPLAY", str(tmp_path / "gone"))
    assert f"'{tmp_path / 'gone'}' does not answer" in preflight.display_problem()


def test_every_missing_library_is_named_with_its_package(monkeypatch, tmp_path):
    listing = "\tlibxcb-cursor.so.0 => not found\n\tlibc.so.6 => /lib/libc.so.6\n\tlibEGL.so.1 => not found\n"
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    monkeypatch.setattr(preflight, "_qt_libraries", lambda platform: [tmp_path / "absent.so"])
    monkeypatch.setattr(subprocess, "run", lambda command, **_: subprocess.CompletedProcess(command, 0, listing))
    monkeypatch.setattr(Path, "exists", lambda path: path.name == "debian_version")
    assert "sudo apt-get install libegl1 libxcb-cursor0\n" in preflight.display_problem()


@pytest.mark.parametrize(
    ("library", "package"),
    [
        ("libxkbcommon-x11.so.0", "libxkbcommon-x11-0"),
        ("libdbus-1.so.3", "libdbus-1-3"),
        ("libX11-xcb.so.1", "libx11-xcb1"),
        ("libglib-2.0.so.0", "libglib2.0-0"),
    ],
)
def test_debian_package_names(monkeypatch, library, package):
    monkeypatch.setattr(Path, "exists", lambda path: path.name == "debian_version")
    assert preflight.install_command([library]) == f"sudo apt-get install {package}"


def test_the_check_passes_offscreen_and_imports_no_qt(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    code = "import sys, flowminer.gui.preflight as p; print(repr(p.display_problem()), 'PySide6' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "'' False\n"
