"""A workbook's sheets as rows of typed cells, without stray cells and with merged ones filled in."""

import re
import zipfile
from io import BytesIO
from math import prod
from typing import IO

from python_calamine import CalamineWorkbook

from markersift.io.context import ReadContext
from markersift.io.failures import library_errors
from markersift.io.formats.merged_cells import Merge, fill_down
from markersift.io.formats.sheet_xml import ods_within, survey_ods, survey_xlsx, xlsx_within
from markersift.io.formats.sources import Source
from markersift.io.formats.stray_cells import SheetSurvey
from markersift.io.limits import require_cells, require_memory
from markersift.prose import counted

_ODS_PART = "content.xml"
_XLSX_SHEET_PART = re.compile(r"xl/worksheets/[^/]+\.xml", re.I)
# Where the library lacks memory it aborts the process, so what it will take is asked for first.
_BYTES_A_PLACE = 72
"""Full or empty, a place takes 32 bytes in the library, which holds a sheet twice, and 8 in a list."""
_BYTES_A_VALUE = 60
"""The library first gathers the values with their positions, in a list that grows by doubling."""
_MEMORY_BY_SIZE_OF_OTHER_WORKBOOKS = 12
"""In an .xls or .xlsb file, which is not surveyed, a value takes about 14 bytes."""
_STRAYS = "Left out a few stray cells that lie far from any table in the workbook."


class Worksheets:
    """An open workbook."""

    def __init__(self, source: Source) -> None:
        self._is_ods = _ODS_PART in source.members
        self._ods_merges: dict[str, list[Merge]] = {}
        self._is_surveyed = False
        self._trimmed_parts: dict[str, bytes] = {}
        with source.open() as stream:
            if source.members:
                self._survey(stream, source.members)
            if not self._is_surveyed:
                require_memory(source.size() * _MEMORY_BY_SIZE_OF_OTHER_WORKBOOKS)
            stream.seek(0)
            content = _with_parts(stream, self._trimmed_parts) if self._trimmed_parts else stream
            with library_errors():
                self._workbook = CalamineWorkbook.from_filelike(content)

    @property
    def names(self) -> list[str]:
        return self._workbook.sheet_names

    def rows(self, name: str, context: ReadContext) -> list[list]:
        """A sheet from its cell A1 on. The rows are equally long, with empty text for empty cells."""
        with library_errors():
            sheet = self._workbook.get_sheet_by_name(name, load_merged_cells=not self._is_ods)
            corners = [] if self._is_ods else sheet.merged_cell_ranges
            rows = sheet.to_python(skip_empty_area=False)
        if self._trimmed_parts:
            context.note(_STRAYS)
        if not self._is_surveyed:
            rows = _without_strays(rows, context)
        merges = [Merge(*first, *last) for first, last in corners] + self._ods_merges.get(name, [])
        if count := fill_down(rows, merges):
            context.note(f"Gave the value of {counted(count, 'merged cell')} to each of the rows that it covers.")
        return rows

    def _survey(self, stream: IO[bytes], members: tuple[str, ...]) -> None:
        with library_errors():
            archive = zipfile.ZipFile(stream)
        surveys = []
        for part in [_ODS_PART] if self._is_ods else filter(_XLSX_SHEET_PART.fullmatch, members):
            require_memory(archive.getinfo(part).file_size)
            with library_errors():
                xml = archive.read(part)
            surveys += self._survey_ods(xml) if self._is_ods else [self._survey_xlsx(part, xml)]
            self._is_surveyed = True
        for survey in surveys:
            require_cells(*survey.shape_without_strays())
        needs = [_memory_for(survey) for survey in surveys]
        # The sheets of an .ods file are all loaded at once, and the others one at a time.
        require_memory(sum(needs) if self._is_ods else max(needs, default=0))

    def _survey_xlsx(self, part: str, xml: bytes) -> SheetSurvey:
        survey = survey_xlsx(xml)
        shape = survey.shape_without_strays()
        if shape != survey.whole_shape():
            self._trimmed_parts[part] = xlsx_within(xml, shape)
        return survey

    def _survey_ods(self, xml: bytes) -> list[SheetSurvey]:
        surveys = survey_ods(xml)
        self._ods_merges = {name: survey.merges for name, survey in surveys.items()}
        shapes = {name: survey.shape_without_strays() for name, survey in surveys.items()}
        if any(shapes[name] != survey.whole_shape() for name, survey in surveys.items()):
            self._trimmed_parts[_ODS_PART] = ods_within(xml, shapes)
        return list(surveys.values())


def _memory_for(survey: SheetSurvey) -> int:
    return prod(survey.shape_without_strays()) * _BYTES_A_PLACE + survey.rows.total() * _BYTES_A_VALUE


def _with_parts(stream: IO[bytes], parts: dict[str, bytes]) -> BytesIO:
    """A copy of a zip file in which some parts are replaced."""
    copy = BytesIO()
    with library_errors(), zipfile.ZipFile(stream) as original, zipfile.ZipFile(copy, "w") as archive:
        for name in dict.fromkeys(original.namelist()):
            archive.writestr(name, parts.get(name) or original.read(name), zipfile.ZIP_DEFLATED, compresslevel=1)
    copy.seek(0)
    return copy


def _without_strays(rows: list[list], context: ReadContext) -> list[list]:
    """For a sheet that could be surveyed only once it was loaded."""
    survey = SheetSurvey()
    for position, row in enumerate(rows):
        if filled := len(row) - row.count(""):
            survey.rows[position] = filled
            survey.columns.update(column for column, cell in enumerate(row) if cell != "")
    height, width = survey.shape_without_strays()
    if (height, width) == survey.whole_shape():
        return rows
    context.note(_STRAYS)
    return [row[:width] for row in rows[:height]]
