"""What may be said about a count, on the first screen. None of it is needed."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from tobaccostream.dashboard import model_facts, uploads
from tobaccostream.errors import InputError
from tobaccostream.options import NO_ROW_SPACING, Options
from tobaccostream.support.storage import typed_path

DEVICES = {"auto": "Whichever is faster", "cpu": "The processor", "cuda": "An NVIDIA card"}


@dataclass(frozen=True)
class Fields:
    said: dict[str, Any]
    boundary_path: str
    boundary_files: list[UploadedFile]

    def options(self) -> Options:
        if self.said["plant_spacing"] and not self.said["row_spacing"]:
            raise InputError(NO_ROW_SPACING)
        uploaded = uploads.keep((file.name, file.getvalue()) for file in self.boundary_files)
        if self.boundary_files and not uploaded.boundary:
            name = self.boundary_files[0].name
            raise InputError(f"{name} is not a boundary. Give a Shapefile, GeoPackage, KML, KMZ or GeoJSON.")
        typed = typed_path(self.boundary_path).resolve() if self.boundary_path.strip() else None
        return Options(**self.said, boundary=uploads.one_boundary(typed, uploaded.boundary))


def show(live: bool, expected: int | None) -> Fields:
    """The numbers have no limits here: a field would drop one that is out of range, where `Options` says why."""
    said: dict[str, Any] = {}
    path, files = "", []
    if not live:
        with st.expander("Boundary: count inside your plots, and each plot apart"):
            label = "Upload a KML, KMZ, GeoJSON, GeoPackage, or a Shapefile with its other files"
            files = st.file_uploader(label, accept_multiple_files=True, key="boundary_files")
            path = st.text_input("Or the boundary's path", key="boundary_path")
    with st.expander("Contract spacing, ground count and height"):
        columns = st.columns(4)
        for column, name, label, use in (
            (columns[0], "row_spacing", "Row spacing, m", "Gives a scale where the footage has no GPS."),
            (columns[1], "plant_spacing", "Plant spacing, m", "With the row spacing, gives the places owed."),
            (columns[3], "height", "Height above the crop, m", "Gives a scale where the footage states no height."),
        ):
            said[name] = column.number_input(label, value=None, step=0.05, key=name)
            column.caption(use)
        said["expected"] = columns[2].number_input("Ground count", value=expected, step=1)
        columns[2].caption("Plants counted on foot, to compare with.")
    with st.expander("Model and device" if live else "Model, device, mosaic and video"):
        left, right = st.columns(2)
        titles = model_facts.choices(Path.cwd())
        said["model"] = left.selectbox(
            "Model", titles, format_func=lambda model: titles.get(model, model), accept_new_options=True, key="model"
        )
        left.caption("Models that you taught are listed here. You can also type a training folder's path.")
        said["device"] = right.selectbox("Device", DEVICES, format_func=DEVICES.__getitem__, key="device")
        if not live:
            said["mosaic"] = st.checkbox("Also make a mosaic: one picture of the whole field, for QGIS", key="mosaic")
            said["video"] = st.checkbox("Also make a video with each plant boxed and numbered", key="video")
    return Fields(said, path, files)
