"""The files that a VRT draws on. GDAL follows an address in many of a VRT's parts, so only known parts may be there."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from tobaccostream.errors import InputError
from tobaccostream.support import limits

SOURCES = {"SourceFilename", "SourceDataset"}
SYSTEMS = {"SRS", "SourceSRS", "TargetSRS"}
# What gdalbuildvrt, gdal_translate and gdalwarp write. To GDAL, an attribute is as good as an element.
_MOSAIC = """VRTDataset GeoTransform VRTRasterBand MaskBand ColorInterp Description NoDataValue HideNoDataValue UnitType
    Offset Scale Histograms HistItem HistMin HistMax BucketCount IncludeOutOfRange Approximate HistCounts ColorTable
    Entry OverviewList SimpleSource ComplexSource AveragedSource SourceBand SourceProperties SrcRect DstRect NODATA
    UseMaskBand ScaleOffset ScaleRatio Exponent SrcMin SrcMax DstMin DstMax Clip LUT ColorTableComponent"""
_WARP = """BlockXSize BlockYSize GDALWarpOptions WarpMemoryLimit ResampleAlg WorkingDataType Options Option Transformer
    ApproxTransformer MaxError BaseTransformer GenImgProjTransformer SrcGeoTransform SrcInvGeoTransform DstGeoTransform
    DstInvGeoTransform ReprojectTransformer ReprojectionTransformer SrcGCPTransformer GCPTransformer Order Reversed
    Refine GCPList GCP BandList BandMapping SrcNoDataReal SrcNoDataImag DstNoDataReal DstNoDataImag SrcAlphaBand
    DstAlphaBand Cutline CutlineBlendDist SrcOvrLevel"""
_ATTRIBUTES = """rasterXSize rasterYSize subClass dataAxisToSRSAxisMapping coordinateEpoch dataType band blockXSize
    blockYSize relativeToVRT shared resampling RasterXSize RasterYSize DataType BlockXSize BlockYSize xOff yOff xSize
    ySize name key src dst c1 c2 c3 c4 Id Pixel Line X Y Z"""
ELEMENTS, ATTRIBUTES = {*SOURCES, *SYSTEMS, *_MOSAIC.split(), *_WARP.split()}, set(_ATTRIBUTES.split())
CLASSES = {"VRTDataset", "VRTSourcedRasterBand", "VRTWarpedDataset", "VRTWarpedRasterBand"}
# WKT, a code or PROJ's parameters. GDAL would take anything else for a file or an address that holds the system.
SPELT_OUT = re.compile(r'\s*($|[A-Z_]+(CS|CRS)\["|(EPSG|ESRI):[\d+]+\s*$|\+proj=)', re.IGNORECASE)


def sources(vrt: Path) -> Iterator[Path]:
    limits.require_size(vrt, vrt.stat().st_size, limits.VRT_BYTES)
    text = vrt.read_bytes()
    try:
        root = ElementTree.fromstring(text, ElementTree.XMLParser(encoding="utf-8"))  # as GDAL reads it
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{vrt} is not a VRT that can be read.") from error
    for element in _parts(root):
        # Python and GDAL would read a declaration differently.
        if not _is_plain(element) or (element is root and b"<!DOCTYPE" in text.upper()):
            raise InputError(f"{vrt} is more than a mosaic of files. Export it as a GeoTIFF.")
        if element.tag in SOURCES:
            yield _local(vrt, element.text or "", element.get("relativeToVRT") == "1")


def _parts(root: ElementTree.Element) -> Iterator[ElementTree.Element]:
    """Yield every element but the metadata, which may hold any XML."""
    waiting = [root]
    while waiting:
        yield (element := waiting.pop())
        waiting += [each for each in reversed(element) if each.tag != "Metadata"]


def _is_plain(element: ElementTree.Element) -> bool:
    return (
        element.tag in ELEMENTS
        and element.attrib.keys() <= ATTRIBUTES
        and element.get("subClass", "VRTDataset") in CLASSES
        and element.get("relativeToVRT", "0") in ("0", "1")
        and (element.tag not in SYSTEMS or bool(SPELT_OUT.match(element.text or "")))
        and not (element.tag in SYSTEMS | SOURCES and len(element))
    )


def _local(vrt: Path, name: str, is_relative: bool) -> Path:
    folder = vrt.resolve().parent if vrt.is_symlink() else vrt.parent  # GDAL follows the link
    path = folder / name if is_relative else Path(name)
    after_drive = name[len(Path(name).drive) :]
    if name != name.strip() or name.startswith(("/vsi", "\\vsi", "//", "\\\\")) or set(after_drive) & set(":<{"):
        raise InputError(f"{vrt} names an address, and nothing is fetched. Download its files, and count those.")
    if not path.is_file():
        raise InputError(f"{vrt} needs {path}, which does not exist.")
    return path
