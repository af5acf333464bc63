"""The light and dark looks. Widgets take their colors from the palette or `colors()`, and react to palette changes."""

from dataclasses import dataclass
from functools import cache

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from flowminer.core.files import bundled
from flowminer.core.palette import Tab
from flowminer.export.style import Style
from flowminer.gui.icons import icon

__all__ = ["THEMES", "Colors", "apply_theme", "colors", "icon", "is_dark", "tab_color"]

THEMES = ("system", "light", "dark")

_TAB_COLORS = {
    Tab.SAMPLE: "#2f7fd1",
    Tab.EXPLORE: "#12998a",
    Tab.MODIFY: "#d98312",
    Tab.MODEL: "#8559d6",
    Tab.ASSESS: "#d1497f",
}


@dataclass(frozen=True)
class Colors:
    window: str
    surface: str
    """Fields, tables and charts."""
    canvas: str
    card: str
    border: str
    ink: str
    muted: str
    link: str
    accent: str
    selection: str
    good: str
    warning: str
    error: str
    note: str


@cache
def _colors(dark: bool) -> Colors:
    def pick(in_light: str, in_dark: str) -> str:
        return in_dark if dark else in_light

    charts = Style(dark=dark)
    return Colors(
        window=pick("#f3f5f8", "#262a32"),
        surface=charts.background,
        canvas=pick("#fafbfd", "#181b20"),
        card=pick("#ffffff", "#2d323c"),
        border=pick("#d5dae1", "#414855"),
        ink=charts.ink,
        muted=charts.muted,
        link=pick("#97a3b2", "#6b7686"),
        accent=pick("#1f6fd0", "#5aa2f5"),
        selection=pick("#d9e8fb", "#2c4a70"),
        good=pick("#17854b", "#4cc585"),
        warning=pick("#a86400", "#f0b344"),
        error=pick("#cc3232", "#ff7b72"),
        note=pick("#fff6d3", "#3d3822"),
    )


def is_dark() -> bool:
    return QGuiApplication.palette().window().color().lightness() < 128


def colors() -> Colors:
    return _colors(is_dark())


def tab_color(tab: str) -> str:
    return _TAB_COLORS[Tab(tab)]


def apply_theme(theme: str) -> None:
    """One of THEMES."""
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    system_is_dark = application.styleHints().colorScheme() == Qt.ColorScheme.Dark
    chosen = _colors(system_is_dark if theme == "system" else theme == "dark")
    if not application.styleSheet():
        application.setStyle("Fusion")
    application.setPalette(_palette(chosen))
    application.setStyleSheet(_STYLE_SHEET.format(**vars(chosen), icons=(bundled("resources") / "icons").as_posix()))


def _palette(chosen: Colors) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(chosen.card), QColor(chosen.window))
    text_roles = (role.Text, role.WindowText, role.ButtonText, role.HighlightedText, role.ToolTipText)
    for roles, color in (
        (text_roles, chosen.ink),
        ((role.Base,), chosen.surface),
        ((role.AlternateBase,), chosen.window),
        ((role.ToolTipBase,), chosen.card),
        ((role.PlaceholderText,), chosen.muted),
        ((role.Mid,), chosen.border),
        ((role.Highlight,), chosen.selection),
        ((role.Accent, role.Link), chosen.accent),
    ):
        for each in roles:
            palette.setColor(each, QColor(color))
    for each in text_roles:
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(chosen.link))
    return palette


# A widget opts in with setProperty("tone", "muted" | "warning" | "error") or setProperty("primary", True).
_STYLE_SHEET = """
QMainWindow::separator {{ background: {window}; width: 5px; height: 5px; }}
QMainWindow::separator:hover {{ background: {accent}; }}
QMainWindow > QToolBar {{ border: none; border-bottom: 1px solid {border}; padding: 3px 6px; spacing: 2px; }}
QToolBar::separator {{ background: {border}; width: 1px; margin: 6px; }}
QToolBar QToolButton {{ border: none; border-radius: 5px; padding: 4px 6px; }}
QToolBar QToolButton:hover, QToolBar QToolButton:checked {{ background: {selection}; }}
QDockWidget {{ titlebar-close-icon: url("{icons}/close.svg"); titlebar-normal-icon: url("{icons}/float.svg"); }}
QDockWidget::title {{ background: {window}; padding: 5px 8px; }}
QStatusBar {{ border-top: 1px solid {border}; color: {muted}; }}
QStatusBar::item {{ border: none; }}
QToolTip {{ background: {card}; color: {ink}; border: 1px solid {border}; padding: 5px; }}
QMenu {{ background: {card}; border: 1px solid {border}; padding: 4px; }}
QMenu::item {{ padding: 4px 18px 4px 10px; border-radius: 4px; }}
QMenu::item:selected {{ background: {selection}; }}
QMenu::item:disabled {{ color: {link}; }}
QMenu::icon, QMenu::indicator {{ left: 4px; }}
QMenu::separator {{ background: {border}; height: 1px; margin: 4px 6px; }}
QCheckBox::indicator, QAbstractItemView::indicator {{ width: 12px; height: 12px; border: 1px solid {link};
    border-radius: 3px; background: {surface}; }}
QCheckBox::indicator:focus {{ border-color: {ink}; }}
QCheckBox::indicator:checked, QAbstractItemView::indicator:checked {{ background: #2f7fd1;
    image: url("{icons}/check.svg"); }}
QCheckBox::indicator:disabled {{ background: {border}; }}
QTabWidget::pane {{ border: none; border-top: 1px solid {border}; }}
QTabBar {{ qproperty-drawBase: 0; }}
QTabBar::tab {{ border: none; border-bottom: 2px solid transparent; padding: 5px 10px; color: {muted}; }}
QTabBar::tab:hover {{ color: {ink}; }}
QTabBar::tab:selected {{ border-bottom-color: {accent}; color: {ink}; }}
QLineEdit {{ border: 1px solid {border}; border-radius: 4px; padding: 3px 4px; background: {surface}; }}
QLineEdit:focus {{ border-color: {accent}; }}
QScrollBar {{ background: transparent; }}
QScrollBar:vertical {{ width: 12px; }}
QScrollBar:horizontal {{ height: 12px; }}
QScrollBar::handle {{ background: {border}; border-radius: 3px; margin: 3px; min-width: 6px; min-height: 6px; }}
QScrollBar::handle:vertical {{ min-height: 28px; }}
QScrollBar::handle:horizontal {{ min-width: 28px; }}
QScrollBar::handle:hover {{ background: {link}; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
#choices {{ border: none; background: transparent; outline: none; }}
#choices::item {{ padding: 3px 4px; border-radius: 5px; }}
#choices::item:hover, #choices::item:selected {{ background: {selection}; color: {ink}; }}
#chooser {{ background: {card}; border: 1px solid {link}; }}
#tab {{ border: none; border-bottom: 2px solid {border}; padding: 3px 0; color: {muted}; font-size: 10px; }}
#tab:hover, #tab:focus, #tab:checked {{ color: {ink}; }}
#start, #start > QWidget > QWidget {{ background: {canvas}; }}
#card {{ background: {card}; border: 1px solid {border}; border-radius: 9px; }}
#card:hover, #card:focus {{ border: 2px solid {accent}; outline: none; }}
QToolBar QToolButton#run {{ background: {accent}; color: {surface}; font-weight: bold; padding: 4px 12px 4px 6px; }}
QToolBar QToolButton#run:disabled {{ background: {border}; color: {muted}; }}
QLabel[tone="muted"] {{ color: {muted}; }}
QLabel[tone="warning"] {{ color: {warning}; }}
QLabel[tone="error"] {{ color: {error}; }}
QPushButton[primary="true"] {{ background: {accent}; color: {surface}; border: none; border-radius: 5px;
    padding: 6px 16px; font-weight: bold; }}
QPushButton[primary="true"]:disabled {{ background: {border}; color: {muted}; }}
"""
