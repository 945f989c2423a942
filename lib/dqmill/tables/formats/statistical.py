"""The files of Stata, SPSS and SAS."""

import re
from collections.abc import Iterator
from typing import Any

import pyreadstat
from dqmill.tables import limits
from dqmill.tables.cell_text import cell_text
from dqmill.tables.formats import OpenFile
from dqmill.tables.formats.records import content_of, from_single, refusing_damage
from dqmill.tables.grid import Content
from dqmill.tables.options import Options

_READERS: dict[str, tuple[str, Any]] = {
    "stata": ("Stata file", pyreadstat.read_dta),
    "spss": ("SPSS file", pyreadstat.read_sav),
    "sas": ("SAS file", pyreadstat.read_sas7bdat),
    "xport": ("SAS transport file", pyreadstat.read_xport),
}
# ReadStat knows the plain formats of dates, and not all their variants.
_DATE = re.compile(
    r"%-?t?d.*|(?:DATE|(?:DDMMYY|MMDDYY|YYMMDD|YYMM|MMYY)[BCDNPS]?|MONYY|WORDDAT[EX]|WEEKDAT[EX]"
    r"|[BE]8601DA)\d*"
)
_MOMENT = re.compile(r"%-?t[cC].*|(?:DATETIME|DATEAMPM|[BE]8601DT)[\d.]*")
# Stata counts these from the start of 1960.
_PERIOD = re.compile(r"%-?t([mq])")
_PADDED = re.compile(r"(?:N|Z|%0)(\d{1,2})(?:\.0?[fg]?)?")


def parse(source: OpenFile, options: Options) -> Content:
    what, reader = _READERS[source.format]

    def read(**wanted: Any) -> Any:
        source.stream.seek(0)
        return reader(source.stream, output_format="dict", encoding=options.encoding, **wanted)

    with refusing_damage(what):
        _, about = read(metadataonly=True)
        limits.check_area(about.number_rows or 0, about.number_columns)
        formats = {shown or "" for shown in about.original_variable_types.values()}
        values, about = read(
            extra_date_formats=list(filter(_DATE.fullmatch, formats)),
            extra_datetime_formats=list(filter(_MOMENT.fullmatch, formats)),
        )
        columns = [_cells(values[name], name, about) for name in about.column_names]
        return content_of(source.format, about.column_names, zip(*columns, strict=True))


def _cells(values: list[Any], name: str, about: Any) -> Iterator[object]:
    labels = about.variable_value_labels.get(name, {})
    shown = about.original_variable_types.get(name) or ""
    period, padded = _PERIOD.match(shown), _PADDED.fullmatch(shown)
    is_single = about.readstat_variable_types[name] == "float"
    for value in values:
        if value in labels:
            yield labels[value]
        elif not isinstance(value, int | float) or value != value:
            yield value
        elif period:
            yield _period(int(value), period[1])
        elif padded:
            yield cell_text(value).zfill(int(padded[1]))
        else:
            yield from_single(value) if is_single else value


def _period(count: int, unit: str) -> str:
    years, part = divmod(count, 12 if unit == "m" else 4)
    return f"{1960 + years}-{part + 1:02}" if unit == "m" else f"{1960 + years}-Q{part + 1}"
