"""Exports as tools write them: totals, repeated arms, money, workbooks, encodings, compression."""

import bz2
import datetime
import gzip
import itertools
import lzma
import zipfile

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from gym_bandits.data import examples, reader
from gym_bandits.data.datasets import arm_counts, logged_rewards, reward_table
from gym_bandits.errors import InputError

AB = {"A": [40, 800], "B": [90, 900]}
THREE_ROUNDS = [[1, 0], [0, 1], [1, 0]]


@pytest.fixture
def file(tmp_path):
    def write(lines, name="data.csv"):
        """A slash between spaces ends a line."""
        data = lines if isinstance(lines, bytes) else lines.replace(" / ", "\n").encode()
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return write


def counted(source, where=None):
    counts, names = arm_counts(source, ["won", "n"], where, "arm")
    return dict(zip(names, counts.tolist(), strict=True))


def logged(source):
    rewards, starts, names = logged_rewards(source, "arm", "paid")
    return dict(
        zip(names, (each.tolist() for each in np.split(rewards, starts[1:-1])), strict=True)
    )


@pytest.mark.parametrize(
    "text",
    [
        "arm,n,won / A,800,40 / B,900,90 / Yhteensä,1700,130",
        "arm,n,won / A,800,40 / B,900,90 / Σ,1700,130",
        "arm,n,won / A,800,40 / B,900,90 / ,1700,130",
        "arm,n,won / ,1700,130 / A,800,40 / B,900,90",
        "arm;n;won;rate / A;800;40;5,0% / B;900;90;10,0% / Summe;1.700;130;7,6%",
        "state,arm,n,won / on,A,800,40 / on,B,900,90 / ,合計,1700,130",
        'Report / state,arm,n,won / on,A,800,40 / on,B,900,90 / All ads, --,"1,700",130',
        "state,arm,n,won / on,A,800,40 / on,B,900,90 / Ads, --,1700,130 / Account, --,5000,200",
        "arm,n,won / A,800,40 / B,900,90 / Ads,1700,130 / Account,1700,130",
        "arm,n,won / A,800,40 / B,900,90 / Alle,1700,130 /  / Exported on Monday",
        "day,arm,n,won / 1,A,300,10 / 1,B,400,90 / 2,A,500,30 / 2,B,500, / 3,A,, / 3,B,0,-",
        "day,arm,n,won / 1,A,300,10 / 1,B,400,50 / 2,A,500,30 / 2,B,500,40 / ,Alle,1700,130",
        "day,arm,n,won / 1,A,300,10 / 1,B,400,50 / 1,Tutti,700,60 / 2,A,500,30 / 2,B,500,40"
        " / 2,Tutti,1000,70",
        "arm,day,n,won / A,1,300,10 / A,2,500,30 / A,All,800,40 / B,1,400,50 / B,2,500,40"
        " / B,All,900,90",
    ],
)
def test_counts_are_summed_by_arm_without_their_totals(file, text):
    assert counted(file(text)) == AB


def test_a_total_under_many_named_arms(file):
    names = ["".join(letters) for letters in itertools.permutations("abcdef")]
    rows = "".join(f"{name},{1 + j % 3},{j % 2} / " for j, name in enumerate(names))
    assert list(counted(file(f"arm,n,won / {rows}Alle,1440,360"))) == names


def test_a_space_that_does_not_break_is_a_space(file):
    assert counted(file("arm,n,won / a b,5,1 / a\u00a0b,6,2")) == {"a b": [3, 11]}


def test_a_total_is_left_out_aloud_from_a_frame_and_after_where(file, caplog):
    frame = pl.DataFrame({"arm": ["Red", "Blue", "Alle"], "n": [8, 9, 17], "won": [0, 0, 0]})
    assert counted(frame) == {"Red": [0, 8], "Blue": [0, 9]}
    tests = "id,arm,n,won / 1,A,800,40 / 1,B,900,90 / 1,Alle,1700,130 / 2,A,5,1 / 2,B,6,1"
    assert counted(file(tests), {"id": 1}) == AB
    assert "data.csv': rows that sum others are left out (1)" in caplog.text


@pytest.mark.parametrize(
    "rows",
    [
        "Red,800,40 / Blue,800,40",
        "Red,800,40 / Blue,800,40 / Pink,800,40",
        "A,800,40 / B,900,90 / C,1700,130",
        "Page 3,1700,130 / Page 1,800,40 / Page 2,900,90",
        "1,800,40 / 2,900,90 / 3,1700,130",
        "A,800,40 / B,900,90 / Control,1700,131",
        "tea,1,0 / jam,1,0 / ham,2,0 / oil,9,1 / egg,1,0 / rye,2,0 / nut,3,0",
        "Shell,800,40 / Esso,900,90 / Total,850,60",
    ],
)
def test_an_arm_that_only_resembles_a_total_is_kept(file, rows):
    cells = [row.split(",") for row in rows.split(" / ")]
    assert counted(file(f"arm,n,won / {rows}")) == {a: [int(k), int(n)] for a, n, k in cells}


@pytest.mark.parametrize(
    ("rows", "row"),
    [
        ("Control,1700,130 / A,800,40 / B,900,90", 2),
        ("Red,800,40 / Blue,900,90 / Pink,1700,130 / Green,500,7", 4),
        ("A,800,40 / B,900,90 / Total,1650,128", 4),
        ("Alle,7,2 / A,3,1 / B,4,1 / Alle,11,3 / A,5,1 / B,6,2", 2),
        ("A,3,1 / A,4,1 / A alle,7,2 / B,5,1 / B,6,2 / B alle,11,3 / Alle,18,5", 4),
    ],
)
def test_counts_that_may_be_totals_are_refused(file, rows, row):
    with pytest.raises(InputError, match=f"row {row}, .*totals"):
        counted(file(f"arm,n,won / {rows}"))


@pytest.mark.parametrize(
    "text",
    [
        "date,a,b / 2025-05-01,1,0 / 2025-05-02,0,1 / 2025-05-03,1,0 / ,2,1",
        "day,a,b / 1,1,0 / 2,0,1 / 3,1,0 / Celkem,2,1",
        "day,a,b / Celkem,2,1 / 1,1,0 / 2,0,1 / 3,1,0",
        "day,a,b / Mon,1,0 / Tue,0,1 / Wed,1,0 / Week,2,1",
        "day,a,b / 1,1,0 / 2,0,1 / 3,1,0 / Sum,2,1 / Mean,0.67,0.33",
        "playerId,a,b / 40,1,0 / 7,0,1 / 19,1,0",
        "a,b,USERID / 1,0,40 / 0,1,7 / 1,0,19",
    ],
)
@pytest.mark.parametrize("columns", [None, ["a", "b"]])
def test_totals_and_ids_are_no_part_of_a_table(file, text, columns):
    rewards, names = reward_table(file(text), columns)
    assert (rewards.tolist(), names) == (THREE_ROUNDS, ("a", "b"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("day,a,b,Razem / 1,2,0,2 / 2,0,1,1 / 3,2,1,3", [[2, 0], [0, 1], [2, 1]]),
        ("Razem,a,b / 2,2,0 / 1,0,1 / 3,2,1", [[2, 0], [0, 1], [2, 1]]),
        ("day,a,b,all / 1,2,0,2 / 2,0,1,1 / 3,2,1,3 / all,4,2,6", [[2, 0], [0, 1], [2, 1]]),
        (
            "a,b,all / 0.33,0.33,0.67 / 0.5,0.11,0.61 / 0,0.25,0.25",
            [[0.33, 0.33], [0.5, 0.11], [0, 0.25]],
        ),
        ("day,a,b / 1,1,0 / 2,0,1 / 3,1,1", [[1, 0], [0, 1], [1, 1]]),
        ("day,a,b / Mon,1,0 / Tue,0,1 / Wed,1,1", [[1, 0], [0, 1], [1, 1]]),
        ("red,pink,blue / 1,0,1 / 0,0,0 / 1,0,1", [[1, 0, 1], [0, 0, 0], [1, 0, 1]]),
        ("a,b,c / 1,0,1 / 0,1,1", [[1, 0, 1], [0, 1, 1]]),
    ],
)
def test_a_column_of_totals_goes_and_chance_sums_stay(file, text, expected):
    assert reward_table(file(text))[0].tolist() == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,c / 2,0,2 / 0,1,1 / 2,1,3", "column 3.*sum of others.*columns="),
        ("a,b,all / 1,0,1 / 0,1,1 / 1,0,1", "column 3.*sum of others.*columns="),
        ("a,b / 1,0 / 0,1 / 1,0 / 2,1", "row 5.*sum of others"),
        ("day,a,b / 1,1,0 / 2,0,1 / Moyenne,0.5,0.5", "row 4.*totals"),
        ("day,a,b / 1,1,0 / 2,1,1 / ,2,1 / 3,0,1 / 4,1,1", "row 4.*totals"),
        ("Kunde,a,b / 170,4,1 / 5,3,5 / 23,3,4", "column 1.*an id.*columns="),
        ("5,10 / 5,0 / 0,10 / 0,0", "header or data"),
        ("7,5,9 / 0.5,0,0 / 0,0.1,1 / 0,0,0.2", "header or data"),
        ("a,b / 1,0.5 / 2025-05-01,1 / 7,2 / 3,0", "row 3, column 1.*not a number"),
        ("1.5,2.5 / 3,0 / 0,4 / 2,2", "header or data"),
        ("day,old,new / 1,1.02, / 2,0.99, / 3,1.01,1.1", r"row 2, column 3 .*columns=\[[^R]*$"),
    ],
)
def test_a_table_in_doubt_is_refused(file, text, message):
    with pytest.raises(InputError, match=message):
        reward_table(file(text))


@pytest.mark.parametrize(
    "header", ["4.99,7.49", "5,10", "$5,$10", "5%,10%", "Yes,Maybe", ",4.99,7.49", "Datum,5,10"]
)
def test_a_header_of_prices(file, header):
    date = "2025-05-01," * (header.count(",") - 1)
    rewards, names = reward_table(file(f"{header} / {date}1,0 / {date}0,1 / {date}1,0"))
    assert (rewards.tolist(), names) == (THREE_ROUNDS, tuple(header.split(",")[-2:]))


@pytest.mark.parametrize("arms", [("A", "B"), ("hat", "scarf"), ("1", "2")])
@pytest.mark.parametrize("label", ["Gesamt", ""])
@pytest.mark.parametrize("repeats", [2, 600])
def test_a_total_under_a_log(file, arms, label, repeats):
    rows = f"{arms[0]},1,0.25 / {arms[1]},0,0.75 / " * repeats
    path = file(f"arm,paid,p / {rows}{label},{repeats},0.5")
    assert logged(path) == {arms[0]: [1] * repeats, arms[1]: [0] * repeats}
    table = reader.read(path, ["arm", "paid", "p"])
    assert len(table.numbers([1, 2])) == 2 * repeats


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    names=st.sampled_from([["A", "B", "C"], ["hat", "coat", "scarf"], ["0", "1", "2"]]),
    pulls=st.lists(st.tuples(st.integers(0, 2), st.integers(0, 1)), min_size=1, max_size=7),
    note=st.sampled_from(["", "x", "late"]),
)
def test_a_log_of_clicks_keeps_every_row(names, pulls, note):
    rows = [(t, names[arm], paid, 0.5, "x") for t, (arm, paid) in enumerate(pulls, 1)]
    rows[-1] = (*rows[-1][:-1], note)
    log = pl.DataFrame(rows, ["t", "arm", "paid", "p", "note"], orient="row")
    table = reader.read(log, ["arm", "paid", "p"])
    assert table.numbers([2])[:, 0].tolist() == [paid for _, paid in pulls]


def test_a_total_under_labelled_rows(file):
    data = examples.from_table(file("x,y,kind / 1,5,a / 2,7,b / 4,1,a / 7,13,"), "kind", (), None)
    assert data.features.tolist() == [[1, 5], [2, 7], [4, 1]]


@pytest.mark.parametrize(
    ("text", "paid"),
    [
        ('arm,paid / A,"$2,400.00" / A,-$1 / A,($3.50) / A,$-2', [2400, -1, -3.5, -2]),
        ('arm,paid / A,"$2,400" / A,$7', [2400, 7]),
        ("arm;paid / A;7,25 € / A;2.400,00\u00a0€ / A;0", [7.25, 2400, 0]),
        ("arm;paid / A;R$ 7,25 / A;R$ 1", [7.25, 1]),
        ("arm,paid / A,7.25 USD / A,1 USD", [7.25, 1]),
        ("arm,paid / A,Yes / A,no / A,YES", [1, 0, 1]),
    ],
)
def test_money_and_answers(file, text, paid):
    assert logged(file(text)) == {"A": paid}


def test_two_currencies_are_refused(file):
    with pytest.raises(InputError, match="currency"):
        logged(file("arm,paid / A,$7.25 / B,£3.50"))


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("utf-16", "Thé vert"),
        ("utf-16-le", "Thé vert"),
        ("utf-8-sig", "Thé vert"),
        ("cp1252", "Crème brûlée"),
        ("cp1251", "Красная кнопка"),
        ("cp932", "春のキャンペーン"),
        ("utf-8", "\x1b[31m~{é~}"),
    ],
)
def test_encodings(file, encoding, name):
    text = f"arm\tn\twon\r\n{name}\t800\t40\r\nB\t900\t90\r\n"
    assert counted(file(text.encode(encoding))) == {name: AB["A"], "B": AB["B"]}


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_down_a_file(file, encoding):
    text = "arm,n,won\n" + "green tea,1,0\n" * 30_000 + "café,1,1\n"
    assert list(counted(file(text.encode(encoding)))) == ["green tea", "café"]


def test_compression(file, tmp_path):
    data = "arm,n,won\nA,800,40\nB,900,90\n".encode("utf-16")
    for suffix, module in {"gz": gzip, "bz2": bz2, "xz": lzma}.items():
        assert counted(file(module.compress(data), f"a.csv.{suffix}")) == AB
        with pytest.raises(InputError, match="cannot be read"):
            counted(file(module.compress(data)[:-9], f"cut.csv.{suffix}"))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.csv", data)
    assert counted(tmp_path / "a.zip") == AB


def test_a_workbook(file, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"default_date_format": "d/m/yy"}) as book:
        sheet, day = book.add_worksheet(), datetime.date(2025, 5, 1)
        sheet.write(0, 1, "Report; for May")
        sheet.write_row(2, 1, ["day", "arm", "n", "won", "rate"])
        sheet.write_row(3, 1, [day, 7, 800, 40, 3.14159265e-13])
        sheet.write_row(5, 1, [day, "007", 900, 90, 1.234])
        sheet.write_row(6, 1, ["Kokku", None, 1700, 130])
    assert counted(tmp_path / "a.xlsx") == {"7": AB["A"], "007": AB["B"]}
    assert reward_table(tmp_path / "a.xlsx", ["n", "rate"])[0][:, 1].tolist() == [
        3.14159265e-13,
        1.234,
    ]
    with pytest.raises(InputError, match=r"row 4, column 2 \('day'\)"):
        reward_table(tmp_path / "a.xlsx", ["day", "n"])
    with pytest.raises(InputError, match="cannot be read"):
        counted(file("arm,n,won", "fake.xlsx"))


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1)])
def test_subtotals_that_share_the_grand_totals_label_are_refused(file, order):
    parts = "1,A,30,1 / 1,B,40,5 / 1,All,70,6", "2,A,50,3 / 2,B,51,4 / 2,All,101,7", ",All,171,13"
    with pytest.raises(InputError, match="totals"):
        counted(file(" / ".join(["day,arm,n,won", *(parts[i] for i in order)])))


def test_an_error_in_a_workbook_is_no_count_of_zero(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        for i, row in enumerate([["arm", "n", "won"], ["A", 800, 40], ["B", 900]]):
            sheet.write_row(i, 0, row)
        sheet.write_formula(2, 2, "=1/0", None, "#DIV/0!")
    with pytest.raises(InputError, match=r"row 3, column 3 .*'#DIV/0!' is not a number"):
        counted(tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    ("cells", "value"), [(("a b", "a\u00a0b"), "a b"), (("7", "7.00"), 7), (("é", "e\u0301"), "é")]
)
def test_where_finds_each_spelling(file, cells, value):
    text = "test,arm,n,won / {},A,800,40 / {},B,900,90 / 7.000,C,5,1".format(*cells)
    assert counted(file(text), {"test": value}) == AB


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",a,b / ,1,0.5 / ,2,1 / ,4,0 / ,7,1.5", "row 5, column 2.*sum of others"),
        ("a|b / 1.580|732 / 801|2.166", "ambiguous"),
        ("1,2,3" + " / 791,1206,1673 / 1442,3108,66" * 3, "header or data"),
        ("1;2;3" + " / 7,866;3,331;0,656 / 3,375;4,600;8,300" * 3, "header or data"),
        ("day,a,b / 1,1e999,1 / 2,1e308,1 / Sum,1e999,2", "row [24], column [12]"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_a_table_that_reads_two_ways_is_refused(file, text, message):
    with pytest.raises(InputError, match=message):
        reward_table(file(text))
