import pytest
from PySide6.QtCore import QEvent

from flowminer.gui.worker_link import WorkerLink
from tests.gui.user import User


@pytest.fixture
def new_user(qapp, qtbot, tmp_path, monkeypatch):
    """Opens a window with no history. Through `qtbot`, an exception in any of its slots fails the test."""
    for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name))
    users = []
    yield lambda: users.append(User()) or users[-1]
    for each in users:
        each.leave()
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture
def no_worker(monkeypatch):
    """Drawing and saving a flow must not depend on the worker, which may be busy or still starting."""
    monkeypatch.setattr(WorkerLink, "start", lambda link: None)
    monkeypatch.setattr(WorkerLink, "request", lambda *given, **arguments: None)


@pytest.fixture
def user(new_user):
    return new_user()
