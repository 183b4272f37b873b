"""One small file for each way of saving the same readings."""

import gzip
import io
import json
import re
from datetime import UTC, datetime

import polars as pl
import pytest
import xlsxwriter

from phasetrack.errors import InvalidInputError
from phasetrack_service.files import source
from tests.files.reading import TIMES, VALUES, export, read

CLEAN = export()
FRAME = pl.DataFrame({"time": TIMES, "power": VALUES})


def comma(value):
    return str(value).replace(".", ",")


def grouped(thousands, decimal):
    return lambda value: f"{value:,}".translate({ord(","): thousands, ord("."): decimal})


def stamped(spell, header="time,power"):
    return "\n".join([header, *(f"{spell(t)},{v}" for t, v in zip(TIMES, VALUES, strict=True))])


def epoch(time):
    return int(time.replace(tzinfo=UTC).timestamp())


def parquet(frame):
    frame.write_parquet(data := io.BytesIO())
    return data.getvalue()


def workbook(**sheets):
    with xlsxwriter.Workbook(data := io.BytesIO(), {"default_date_format": "dd/mm/yy hh:mm"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index, 1, row)
    return data.getvalue()


ROWS = [["time", "power"], *FRAME.rows()]
FORMS = {
    "clean": CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "BOM": CLEAN.encode("utf-8-sig"),
    "Windows-1252": export("{t};{v}", "Zeit;Zähler €", grouped("\xa0", ",")).encode("cp1252"),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "pipes": CLEAN.replace(",", "|"),
    "aligned with spaces": export("  {t}   {v} ", "date clock power"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": export("{t};{v}", "time;power", comma),
    "quoted decimal commas": export('{t},"{v}"', number=comma),
    "thousands commas": export('{t},"{v}"', number=grouped(",", ".")),
    "thousands points": export("{t};{v}", "time;power", grouped(".", ",")),
    "thousands apostrophes": export(number=grouped("'", ".")),
    "exponents": export(number="{:E}".format),
    "units in cells": export("{t},{v} kWh"),
    "negatives in brackets": CLEAN.replace("-3.25", "(3.25)"),
    "date and interval apart": export("{t:%Y-%m-%d},{t:%H:%M}-{t:%H}:15,{v}", "date,time,power"),
    "typographic minus": export(number=lambda value: str(value).replace("-", "−")),
    "all quoted, spaced": export('"{t}", "{v}"', '"time", "power"'),
    "a quote inside a cell": export('{t},5" pipe,{v}', "time,place,power"),
    "line ends inside a cell": export('{t},"a\nb, c",{v}', "time,remark,power"),
    "semicolons inside a cell": export("{t},a;b;c;d,{v}", "time,tags,power"),
    "trailing separators": export("{t},{v},") + ",,\n,,\n",
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Meter report\n\n" + CLEAN,
    "export details": "Customer,Smith\nMeter,12345\n2024-03-01,exported\nFrom,2024-01-30\n\n" + CLEAN,
    "a summary above": "From,Total\n2024-01-01,555\n\n" + CLEAN,
    "a footer with commas": CLEAN + "Made by Acme, Inc., all rights reserved\n",
    "the clock before the date": export("{t:%H:%M %d/%m/%Y},{v}"),
    "ctime": stamped(datetime.ctime),
    "JavaScript": export("{t:%a %b %d %Y %H:%M:%S} GMT+0000 (Coordinated Universal Time),{v}"),
    "Japanese": export("{t.year}年{t.month}月{t.day}日 {t:%H:%M},{v}"),
    "epochs under any name": stamped(epoch, "created,power"),
    "group names and units": export(header=",Electricity\ntime,power\n(local),kW"),
    "empty rows": CLEAN.replace("\n", "\n\n \n"),
    "totals": CLEAN + "Total 2024,71213.1\n12 rows\n",
    "comments": CLEAN.replace("12.0\n", "12.0\n# restarted, twice, at noon\n"),
    "joined exports": CLEAN.replace("12.0\n", "12.0\ntime,power\n"),
    "no header": export(header=None),
    "title and no header": export(header="Main meter"),
    "value first": export("{v},{t}", "power,time"),
    "a number for a name": export(header="time,10045"),
    "pandas index": export("{i},{t},{v}", ",time,power"),
    "ids": export('="0541",7,{t},{v}', "EAN code,meter_id,time,power"),
    "date and time apart": export("{t:%d/%m/%Y},{t:%H:%M},{v}", "date,time,power"),
    "date and hour apart": export("{t:%Y-%m-%d},{t.hour},{v}", "Date,Hour,power"),
    "calendar columns": export("{t.year},{t.month},{t.day},{t.hour},{v}", "Year,Month,Day,Hour,power"),
    "start and end": export("{t},2025-01-01 01:00,{v}", "start,end,power"),
    "an interval in one cell": export("{t:%d.%m.%Y %H:%M} - 01.01.2025 00:00,{v}"),
    "day first": export("{t:%d/%m/%Y %H:%M},{v}"),
    "month first": export("{t.month}/{t.day}/{t:%Y %I:%M:%S %p},{v}"),
    "short years": export("{t:%d-%m-%y %H:%M},{v}"),
    "month names": export('"{t:%a, %B %d, %Y %H:%M}",{v}'),
    "short month names": export("{t:%d-%b-%y %H:%M},{v}"),
    "compact": export("{t:%Y%m%d%H%M},{v}"),
    "compact with seconds": export("{t:%Y%m%dT%H%M%SZ},{v}"),
    "midnight as a bare date": CLEAN.replace(" 00:00:00", ""),
    "midnight as 24:00": CLEAN.replace("01-31 00:00", "01-30 24:00"),
    "Z and fractions": export("{t:%Y-%m-%dT%H:%M:%S}.000Z,{v}"),
    "offsets": stamped(lambda t: f"{datetime.fromtimestamp(epoch(t) - 12_600, UTC):%Y-%m-%d %H:%M}-03:30"),
    "epoch seconds": stamped(epoch, "ts,power"),
    "epoch milliseconds, no header": stamped(lambda t: epoch(t) * 1000, ""),
    "epoch nanoseconds": stamped(lambda t: epoch(t) * 10**9),
    "spreadsheet days": stamped(lambda t: epoch(t) / 86_400 + 25_569),
    "newest first": "\n".join(["time,power", *CLEAN.splitlines()[:0:-1]]),
    "overlapping exports": CLEAN + "\n".join(CLEAN.splitlines()[4:]),
    "JSON Lines": FRAME.write_ndjson().replace("\n", "\n\n"),
    "JSON array": json.dumps(FRAME.to_dicts(), default=str, indent=1),
    "Parquet": parquet(FRAME),
    "Parquet with a zone": parquet(
        FRAME.with_columns(pl.col("time").dt.replace_time_zone("UTC").dt.convert_time_zone("Asia/Tokyo"))
    ),
    "Parquet, date and time apart": parquet(
        FRAME.select(pl.col("time").dt.date(), "power", clock=pl.col("time").dt.time())
    ),
    "Parquet with epochs": parquet(FRAME.with_columns(pl.col("time").dt.epoch("ms"))),
    "Excel": workbook(data=ROWS),
    "Excel with a title and a cover": workbook(
        cover=[["Meter", 7]], data=[["Report"], [], *ROWS, ["Total", 1]]
    ),
    "Excel, date and time apart": workbook(
        data=[["day", "clock", "power"], *([t.date(), t.time(), v] for t, v in ROWS[1:])]
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_readings(form):
    found = read(FORMS[form])
    assert (found.times, found.values) == (TIMES, VALUES)


@pytest.mark.parametrize(
    "form", ["UTF-16 with tabs", "line ends inside a cell", "Windows line ends", "JSON Lines", "day first"]
)
def test_blocks_may_end_anywhere(form, monkeypatch):
    for size in (77, 90, 101):
        monkeypatch.setattr(source, "BLOCK_BYTES", size)
        found = read(FORMS[form])
        assert (found.times, found.values) == (TIMES, VALUES)


@pytest.mark.parametrize(
    "text",
    [
        export("{v}", "power"),
        export("{v}", None),
        export("{v}", "power", comma),
        export("a,{v}", "x,y") + "Total,9",
    ],
)
def test_a_file_needs_no_times(text):
    found = read(text)
    assert found.values == VALUES
    assert "time" not in found.rows


def test_a_lone_column_tells_a_missing_value_from_an_empty_line():
    assert read('power\n1\n""\n\n3\n\n\n').values == [1, None, 3]


@pytest.mark.parametrize("word", ["", "?", "unavailable", "NaN", "#DIV/0!", "-"])
def test_words_are_missing_values_and_are_reported(word):
    found = read(CLEAN.replace("0.173", word))
    assert found.values == [VALUES[0], None, *VALUES[2:]]
    assert "1 row as missing (line 3" in found.said


def test_skipped_lines_are_reported():
    said = read("Meter report\n" + CLEAN + "\nTotal,5\n").said
    assert "1 line above the header ('Meter report')" in said
    assert "1 row without content (line 15)" in said
    assert "1 row with no time (line 16, 'Total')" in said


def test_a_workbook_keeps_every_digit():
    assert read(workbook(data=[["power"], [1e-12], [0.1234567890123]])).values == [1e-12, 0.1234567890123]


def test_names_that_look_alike_are_one_meter():
    found = read("meter,power\nKüche 1,1\nKu\u0308che\xa01,2\n", by="meter")
    assert found.rows["map"].to_list() == ["Küche 1"] * 2


def test_on_and_off_are_one_and_zero():
    assert read("entity_id,state,last_changed\na,on,2024-01-01\na,off,2024-01-02\n").values == [1, 0]


AMBIGUOUS = "time,power\n01/02/2024 00:00,5\n02/02/2024 00:00,4\n"
REFUSED = {
    "the input is empty": "",
    "no rows of readings": "time,power\n",
    "no numbers in 'power'": export("{t},"),
    "no column of values among 'time'": export("{t}", "time"),
    "'a', 'b'; choose with --value": export("{t},{v},1", "time,a,b"),
    "'changed', 'updated'; choose with --time": export("{t},{t},{v}", "changed,updated,power"),
    "line 2: day and month cannot be told apart in '01/02/2024 00:00'": AMBIGUOUS,
    "--date-order ymd": export("{t:%y-%m-%d %H:%M},{v}"),
    "line 2: the mark in '1,234' .* --decimal": 'time,power\n2024-01-01,"1,234"\n2024-01-02,999\n',
    "line 2: the mark in '1.234' .* --decimal": "time;power\n2024-01-01;1.234\n2024-01-02;999\n",
    "line 3: 'about 5' is not a finite number": CLEAN.replace("0.173", "about 5"),
    "line 2: 'about 1.5' is not a finite number": "power\nabout 1.5\n2\n1\n",
    "line 3: 'inf' is not a finite number": CLEAN.replace("0.173", "inf"),
    "line 3: '0,173' is not a finite number": CLEAN.replace("0.173", '"0,173"'),
    "line 3: '173 W' is not a finite number": export("{t},{v} kW").replace("0.173 kW", "173 W"),
    "line 3: '2024-02-31 00:00:00' is not a time": CLEAN.replace("01-31 00", "02-31 00"),
    "line 2: 'week 5 of 24' is not a time": "time,power\nweek 5 of 24,1\n",
    "line 2: '5' stands beyond the table's 2 columns": export(number=comma),
    "line 2: the date or time is empty": re.sub("2024-01-..", "", FORMS["date and hour apart"]),
    "line 2: '2024 day 030 at 18:00' is not a time": export("{t:%Y day %j at %H:%M},{v}", "when,power"),
    "line 3: the unit changes from 'kW' to 'W'": "power,unit\n1,kW\n900,W\n",
    "line 3: a quote is opened and never closed": CLEAN.replace("0.173", '"0.173'),
    "line 3: times with and without an offset": CLEAN.replace(",0.173", "Z,0.173"),
    "line 13: '{\"time\":' is not one JSON object": FRAME.write_ndjson() + '{"time":',
    "--sheet: 'gas', 'power'": workbook(gas=ROWS, power=ROWS),
    "line 14: '13/02/2024 00:00' is text among dates": workbook(data=[*ROWS, ["13/02/2024 00:00", 1]]),
    "damaged, or not a parquet": parquet(FRAME)[:-20],
    "damaged, or not a workbook": workbook(data=ROWS)[:-200],
    "cannot read the input": gzip.compress(CLEAN.encode())[:-20],
    "keep rising.*--cumulative": "\n".join(map(str, range(100, 150))),
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_cannot_be_read_for_sure_is_refused_by_its_cause(message):
    with pytest.raises(InvalidInputError, match=message):
        read(REFUSED[message])


def test_options_settle_what_the_file_leaves_open():
    assert read(AMBIGUOUS, date_order="dmy").times[0] == datetime(2024, 2, 1)
    assert read(AMBIGUOUS, date_order="mdy").times[0] == datetime(2024, 1, 2)
    assert read("a;b\nx;1.234\n", decimal=",").values == [1234]
    assert read("a;b\nx;1.234\n", decimal=".").values == [1.234]
    assert read(export("{t:%Y day %j at %H:%M},{v}"), time_format="%Y day %j at %H:%M").times == TIMES
    assert read(export("{t},1,{v}", "time,a,B"), value=("b",)).values == VALUES
    assert read(export("{t},1,{v}", None), value=("3",)).values == VALUES
    assert read(workbook(gas=[[1]] * 20, power=ROWS), sheet="power").values == VALUES
    assert read(CLEAN.replace("0.173", "about 5"), skip_bad=True).values[1] is None
    assert len(read("\n".join(map(str, range(50))), cumulative=False).values) == 50


def test_a_stated_encoding_is_used_or_named_as_wrong():
    assert (
        read("место,power\nцех,1\n".encode("cp1251"), encoding="cp1251", by="место").rows["map"][0] == "цех"
    )
    with pytest.raises(InvalidInputError, match="not in utf-16"):
        read(CLEAN, encoding="utf-16")


def test_where_keeps_matching_rows():
    text = "kind,power\nOfftake Day,1\nInjection,2\nofftake (night),3\n,4\n"
    assert read(text, where=("kind=offtake*",)).values == [1, 3]
    assert read(text, where=("kind=Injection", "kind=offtake (night)")).values == [2, 3]
    assert read(text, where=("kind!=Injection", "kind!=")).values == [1, 3]
    with pytest.raises(InvalidInputError, match="no row matches --where; 'kind' holds 'Offtake Day', 'Inj"):
        read(text, where=("kind=gas",))
