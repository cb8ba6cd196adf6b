"""`analyze` on logs that a spreadsheet or an editor has saved again."""

import gzip
import re
from datetime import datetime

import numpy as np
import pytest
from pictures import SMALL, Picture, analyze, refusal
from pytest import approx
from test_analyze_logs import levels, row

START = datetime(2024, 3, 17, 21, 30)


def survey(start=START, repeat_last=False):
    """Four sweeps of two hops. Sweep n has its peak in bin n of the upper one."""
    rows = []
    for sweep in range(4):
        for low in (88_000_000, 88_080_000):
            values = levels(8, sweep if low > 88e6 else None)
            text = row(10 * sweep, low, values, start)
            rows.append(text[:-1] + f", {values[-1]}\n" if repeat_last else text)
    return "".join(rows)


def cells(change, separator=","):
    def save(text):
        table = [line.split(", ") for line in text.splitlines()]
        return "".join(separator.join(change(line)) + "\n" for line in table)

    return save


def stamps(*patterns):
    def change(line):
        when = datetime.fromisoformat(f"{line[0]} {line[1]}")
        return [when.strftime(pattern) for pattern in patterns] + line[2:]

    return cells(change)


def day_share(line):
    hours, minutes, seconds = map(int, line[1].split(":"))
    return (hours * 3600 + minutes * 60 + seconds) / 86400


def german(line):
    return ["17.03.2024", *(cell.replace(".", ",") for cell in line[1:])]


SAVED = {
    "semicolons": cells(list, ";"),
    "tabs": cells(list, "\t"),
    "bars": cells(list, "|"),
    "spaces": cells(list, "  "),
    "comma and tab": cells(list, ",\t"),
    "decimal commas": cells(german, ";"),
    "decimal commas and tabs": cells(german, "\t"),
    "quoted": cells(lambda line: [f'" {cell}"' for cell in line]),
    "quoted decimal commas": cells(lambda line: [f'"{cell}"' for cell in german(line)]),
    "a row in one cell": cells(lambda line: [f'"{", ".join(line)}"']),
    "CR": lambda text: text.replace("\n", "\r"),
    "no final newline": str.strip,
    "typographic minus": lambda text: text.replace(" -", " \u2212"),
    "exponents": lambda text: text.replace("88000000", "8.80E+07"),
    "title and header": lambda text: "sep=,\nRoof, 2024\n\nDate,Time,Low,High,Step,N,dB\n" + text,
    "empty rows": lambda text: text.replace("\n", "\n,,,,\n  \n"),
    "empty first column": cells(lambda line: ["", *line]),
    "empty column among the levels": cells(lambda line: [*line[:9], "", *line[9:]]),
    "empty last columns": cells(lambda line: [*line, "", ""]),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16, big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "UTF-16, gzipped": lambda text: gzip.compress(text.encode("utf-16")),
    "UTF-32": lambda text: text.encode("utf-32"),
    "UTF-32, big-endian": lambda text: ("\ufeff" + text).encode("utf-32-be"),
    "a midnight in the date": stamps("%Y-%m-%d 00:00:00", "%X"),
    "a midnight after a short date": stamps("%m/%d/%Y 0:00", "%I:%M:%S %p"),
    "day first": stamps("%d/%m/%Y", "%X"),
    "month first, 12 hours": stamps("%-m/%-d/%y", "%-I:%M:%S %p"),
    "year first": stamps("%Y/%m/%d", "%H.%M.%S"),
    "compact": stamps("%Y%m%d", "%X"),
    "month's name": stamps("%d-%b-%y", "%X"),
    "long date": stamps('"%A, %B %d, %Y"', "%X"),
    "one column": stamps("%d/%m/%Y %X"),
    "serial date": stamps("45368", "%X"),
    "serial date and time": cells(lambda line: ["45368", f"{day_share(line):.6f}", *line[2:]]),
    "serial stamp": cells(lambda line: [f"{45368 + day_share(line):.5f}", *line[2:]]),
}


def table_of(program, text, *flags):
    """The name says nothing, so the log is known by its content."""
    (program.folder / "log.txt").write_bytes(text.encode() if isinstance(text, str) else text)
    assert analyze(program, "log.txt", "-o", "a.npy", *flags).stderr == ""
    return np.load(program.folder / "a.npy")


def peaks(table):
    return list(np.flatnonzero(table["max_db"] == -20))


@pytest.mark.parametrize("repeat_last", [False, True], ids=["ours", "osmocom"])
@pytest.mark.parametrize("way", SAVED)
def test_a_saved_log_gives_the_clean_result(host, way, repeat_last):
    clean, start = survey(repeat_last=repeat_last), ("--start", "2024-03-17T21:30:10")
    table = table_of(host, SAVED[way](clean), *start)
    assert peaks(table) == [9, 10, 11]
    assert table.tobytes() == table_of(host, clean, *start).tobytes()


def test_utf16_longer_than_a_buffer(each_build):
    text = "".join(row(at, values=levels(100, at)) for at in range(100))
    assert peaks(table_of(each_build, text.encode("utf-16"))) == list(range(100))


@pytest.mark.parametrize("repeat_last", [False, True], ids=["ours", "osmocom"])
def test_an_emptied_column_has_no_data_and_moves_no_other(host, repeat_last):
    save = cells(lambda line: [*line[:7], "", *line[8:]])
    table = table_of(host, save(survey(repeat_last=repeat_last)))
    assert peaks(table) == [8, 10, 11]
    assert list(np.flatnonzero(np.isnan(table["mean_db"]))) == [1, 9]


def test_day_and_month_are_told_apart_or_asked_for(host):
    save, february = stamps("%d/%m/%Y", "%X"), datetime(2024, 2, 1, 9, 30)
    (host.folder / "log.csv").write_text(save(survey(february)))
    words = refusal(host, "log.csv", "-o", "a.npy")
    assert "line 1: the date '01/02/2024' could be 2024-02-01 or 2024-01-02" in words
    assert "--date-order dmy" in words
    for order, day in [("dmy", "2024-02-01"), ("mdy", "2024-01-02")]:
        flags = ["--date-order", order, "--start", f"{day}T09:30:30", "--duration", "1h"]
        assert peaks(table_of(host, save(survey(february)), *flags)) == [11]

    later = save(survey(february) + row(12 * 86400, 88_000_000, levels(8), february))
    assert peaks(table_of(host, later, "--start", "2024-02-01T09:30:30")) == [11]
    words = refusal(host, "log.txt", "--date-order", "mdy", "-o", "a.npy")
    assert "line 9: the date '13/02/2024' is not in the order mdy" in words


@pytest.mark.parametrize(
    "save, words",
    [
        (stamps("%F", "%M:%S.0"), "'30:00.0' is not a time of day"),
        (stamps("%F", "09:%S.1"), "'09:00.1' is not a time of day"),
        (stamps("########", "%X"), "no whole row"),
        (stamps("17 Okt 2024", "%X"), "'17 Okt 2024' is not a date"),
        (stamps("1234", "%X"), "'1234' is not a date"),
        (lambda text: re.sub(r"88(\d\d\d)000", r'"88,\1"', text), "'88,000' is not a frequency"),
        (cells(lambda line: [*line[:5], "", "-60.5", *line[7:]]), "'-60.5' is not a count"),
    ],
)
def test_what_cannot_be_read_is_named(host, save, words):
    (host.folder / "log.csv").write_text(save(survey()))
    assert words in refusal(host, "log.csv", "-o", "a.npy")


def test_a_saved_log_is_not_replaced_but_our_own_tables_are(host):
    (host.folder / "log.csv").write_text(survey())
    (host.folder / "saved.csv").write_text(SAVED["decimal commas"](survey()))
    assert "it is a log" in refusal(host, "log.csv", "-o", "a.png", "saved.csv")
    (host.folder / "rows.csv").write_text("time_s,frames,start_hz\n0.5,16,1e8,488,6,-60,-60\n")
    analyze(host, "log.csv", "-o", "rows.csv", "a.png", *SMALL)
    assert not Picture(host.folder / "a.png").gaps().any()
    table = np.genfromtxt(host.folder / "rows.csv", delimiter=",", names=True)
    assert table["frequency_hz"] == approx(88e6 + 1e4 * np.arange(16))
