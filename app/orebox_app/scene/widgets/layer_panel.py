"""The list of layers, and below it the controls of the one selected."""

from collections import Counter

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtWidgets import QFrame, QListWidget, QListWidgetItem, QScrollArea, QSplitter

from orebox.base.shapes import Cells, Cuboids, Ellipsoid, Labels, Points, Segments, Triangles
from orebox_app.scene.layer import Layer
from orebox_app.scene.widgets.layer_controls import LayerControls
from orebox_app.scene.widgets.model import SceneModel
from orebox_app.theme import icon
from orebox_app.widgets import column, label, tip

ICONS = {
    Cells: "blocks",
    Cuboids: "layer-boxes",
    Ellipsoid: "layer-ellipsoid",
    Labels: "layer-labels",
    Points: "layer-points",
    Segments: "layer-holes",
    Triangles: "layer-surface",
}


class LayerPanel(QFrame):
    zoom_asked = Signal(object)

    def __init__(self, model: SceneModel) -> None:
        super().__init__()
        self.setProperty("role", "panel")
        self._model = model
        self._layers: list[Layer] = []
        self._chosen: str | None = None
        self.list = QListWidget()
        self.list.setAccessibleName("Layers")
        self.list.setIconSize(QSize(17, 17))
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.itemChanged.connect(self._tick)
        self.list.currentRowChanged.connect(self._select)
        self.list.doubleClicked.connect(lambda at: self.zoom_asked.emit(self._layers[at.row()]))
        self.controls = LayerControls(model)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setWidget(self.controls)
        self.controls.setAutoFillBackground(False)
        scroll.viewport().setAutoFillBackground(False)
        self._splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        self._splitter.addWidget(self.list)
        self._splitter.addWidget(scroll)
        self._splitter.setSizes([480, 520])
        self._empty = label("Holes, blocks and surfaces are listed here as you make them.", "muted")
        self._empty.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._empty.setMargin(10)
        self.setLayout(column(self._empty, self._splitter))
        model.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        layers = list(self._model.scene.layers)
        self._empty.setVisible(not layers)
        self._splitter.setVisible(bool(layers))
        names = Counter(layer.shape.name for layer in layers)
        with QSignalBlocker(self.list):
            if [layer.key for layer in layers] != [layer.key for layer in self._layers]:
                self.list.clear()
                self.list.addItems([""] * len(layers))
            self._layers = layers
            for place, layer in enumerate(layers):
                self._describe(self.list.item(place), layer, names[layer.shape.name] > 1)
            if layers:
                selected = max(reversed(layers), key=self._claim)
                self.list.setCurrentRow(layers.index(selected))
                self.controls.show_layer(selected)

    def _claim(self, layer: Layer) -> tuple[bool, ...]:
        """The user's choice is selected, or else the blocks, or else the last coloured layer."""
        shape = layer.shape
        shown = (
            shape.visible,
            isinstance(shape, Cells),
            bool(shape.colour_by),
            isinstance(shape, Segments),
        )
        return layer.key == self._chosen, *shown

    def _describe(self, item: QListWidgetItem, layer: Layer, ambiguous: bool) -> None:
        stale = layer in self._model.scene.stale
        text = layer.shape.name + (f" ({layer.key.partition('/')[0]})" if ambiguous else "")
        text += " (out of date)" if stale else ""
        item.setText(text)
        item.setToolTip(tip(f"{text}\nDouble-click to zoom to it."))
        item.setIcon(icon("stale" if stale else ICONS.get(type(layer.shape), "blocks")))
        font = item.font()
        font.setItalic(stale)
        item.setFont(font)
        visible = self._model.style(layer).visible
        item.setCheckState(Qt.CheckState.Checked if visible else Qt.CheckState.Unchecked)

    def _tick(self, item: QListWidgetItem) -> None:
        key = self._layers[self.list.row(item)].key
        visible = item.checkState() == Qt.CheckState.Checked
        self._chosen = key if visible else self._chosen
        self._model.choose(self._model.state.with_style(key, visible=visible))

    def _select(self, place: int) -> None:
        if place >= 0:
            self._chosen = self._layers[place].key
            self.controls.show_layer(self._layers[place])
