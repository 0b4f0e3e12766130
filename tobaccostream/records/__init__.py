"""What the stages hand to each other."""

from tobaccostream.records.evidence import Detections, Evidence, Link, Look, Outage, Quality, Stated, Texture
from tobaccostream.records.field_map import FIGURES, FORMAT_VERSION, FieldMap, Mark, Places, Views
from tobaccostream.records.pictures import NAN, SENSOR_WIDTH_MM, USUAL_FOCAL_MM, Fix, Frame, Shot, Size, Span
from tobaccostream.records.survey import Gallery, Listed, Run, Survey
from tobaccostream.records.table import Table
from tobaccostream.records.update import Labels, Update

__all__ = [
    "FIGURES",
    "FORMAT_VERSION",
    "NAN",
    "SENSOR_WIDTH_MM",
    "USUAL_FOCAL_MM",
    "Detections",
    "Evidence",
    "FieldMap",
    "Fix",
    "Frame",
    "Gallery",
    "Labels",
    "Link",
    "Listed",
    "Look",
    "Mark",
    "Outage",
    "Places",
    "Quality",
    "Run",
    "Shot",
    "Size",
    "Span",
    "Stated",
    "Survey",
    "Table",
    "Texture",
    "Update",
    "Views",
]
