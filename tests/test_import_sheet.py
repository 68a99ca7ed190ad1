"""Reading a CSV file as it was saved. None of this needs a store or a face."""

import csv
import io
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.errors import InputError
from edge.operations.dates import order_of, read_date
from edge.operations.import_people.options import Options
from edge.operations.import_people.sheet import read_sheet
from edge.operations.spreadsheet import cell_text, csv_row

CLEAN = """id,name,photo,groups,card,valid until,suspended
0042,Zoë Müller,a.jpg,Staff,18:123,2027-12-25,no
7,"Hopper, Grace",b.jpg,,4567,2028-03-04,yes
"""
HEADER, *BODY = CLEAN.splitlines(keepends=True)


@pytest.fixture
def read(tmp_path):
    for name in ("a.jpg", "b.jpg"):
        (tmp_path / name).touch()

    def read(content, **options):
        path = tmp_path / "staff.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_sheet(path, Options(**options))[0]

    return read


def meaning(rows):
    return [(r.external_id, r.name, r.photos, r.terms, r.problems + r.missing_photos) for r in rows]


def saved(**dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(csv.reader(io.StringIO(CLEAN)))
    return text.getvalue()


def test_the_clean_file(read, tmp_path):
    first = {"groups": ("Staff",), "card": "18:123", "valid_until": date(2027, 12, 25)}
    second = {"card": "4567", "valid_until": date(2028, 3, 4), "suspended": True}
    assert meaning(read(CLEAN)) == [
        ("0042", "Zoë Müller", [tmp_path / "a.jpg"], first | {"suspended": False}, []),
        ("7", "Hopper, Grace", [tmp_path / "b.jpg"], second, []),
    ]


WAYS = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "CRLF": saved(),
    "CR": saved(lineterminator="\r"),
    "German Excel": saved(delimiter=";").encode("cp1252"),
    "Unicode text": saved(delimiter="\t").encode("utf-16"),
    "all quoted, with a mark": saved(quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "sep line": "sep=;\n" + saved(delimiter=";"),
    "titles": "Staff; all sites\nName,North gate\n,,,\n" + CLEAN,
    "blank rows and columns": (HEADER + ",,,\n  \n".join(BODY)).replace("\n", ",,\n"),
    "ruled and fenced": "```\n" + HEADER + "--,----,-----\n" + "".join(BODY) + "```\n",
    "a total": CLEAN + "Total,2\n",
    "two files joined": HEADER + HEADER.join(BODY),
    "spaces": CLEAN.replace(',"', ', "').replace('",', '" ,').replace("a.jpg", " a.jpg "),
    "other headers": "Employee No.,FULL_NAME,Image File,Access Group,Badge #,Expiry date (UTC),"
    "Disabled?\n" + "".join(BODY),
    "status": CLEAN.replace("suspended", "Status")
    .replace("no\n", "Active\n")
    .replace("yes", "Left"),
    "active": CLEAN.replace("suspended", "Active").replace("no\n", "TRUE\n").replace("yes", "0"),
    "day first": CLEAN.replace("2027-12-25", "25/12/2027").replace("2028-03-04", "04/03/2028"),
    "month first": CLEAN.replace("2027-12-25", "12/25/27").replace("2028-03-04", "3/4/28 0:00"),
    "kept as text": CLEAN.replace("0042", '"=""0042"""').replace("4567", "4567.0"),
    "an exponent with every digit": CLEAN.replace("4567", "4.567E+03"),
    "Windows paths": CLEAN.replace("a.jpg", r"C:\Users\hr\A.JPG").replace("b.jpg", r".\b"),
    "a dash for nothing": CLEAN.replace(",,", ",-,"),
}


@pytest.mark.parametrize("way", WAYS)
def test_each_way_of_saving_it_reads_alike(read, way):
    assert meaning(read(WAYS[way])) == meaning(read(CLEAN))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("2027-12-25", "01/02/2027", "may be 2027-01-02 or 2027-02-01"),
        ("2027-12-25", "2027-02-30", "is not a date"),
        ("2027-12-25", "########", "is not a date"),
        ("2027-12-25", "2027-12-25 12:00", "only whole days"),
        ("0042", "1.23457E+11", "Format the column as text"),
        ("18:123", '"12,345"', "may be 12345 or 12:345"),
        ("18:123", "0.835416667", "should be a number"),
        ("no\n", "maybe\n", "neither yes nor no"),
        ("Zoë Müller", "Müller, Zoë", "It has 8 cells"),
        ("Zoë Müller", '"Zoë Müller', "quotation mark is not closed"),
        ("Zoë Müller", "", "A name needs"),
    ],
)
def test_a_bad_row_is_named_by_its_line_and_the_next_is_read(read, old, new, cause):
    bad, good = read("Staff\n\n" + CLEAN.replace(old, new))
    assert (bad.where, good.where) == ("line 4", "line 5")
    assert cause in "".join(bad.problems)
    assert meaning([good]) == meaning(read(CLEAN))[1:]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("".join(BODY), "no header row"),
        (b"PK\x03\x04", "Save the sheet as CSV"),
        (CLEAN.replace("valid until", "valid untill"), "Is the column 'valid untill' the"),
        (CLEAN.replace("valid until", "Pass expires"), "the 'valid until' column"),
        (CLEAN.replace("groups", "Door access"), "the 'groups' column"),
        (CLEAN.replace("card", "Picture"), "Both 'photo' and 'Picture'"),
    ],
)
def test_a_file_that_cannot_be_understood_is_refused_whole(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


ENDS = (
    "Last working day,Date left,Exit date,Finish date,End of contract,Employment end date,"
    "Date of leaving,Enddatum,Ablaufdatum,Austrittsdatum"
)


@pytest.mark.parametrize(
    ("headers", "cell", "terms"),
    [
        ("Security group,Group name,Zutrittsgruppe", "Staff", {"groups": ("Staff",)}),
        (ENDS, "2027-03-31", {"valid_until": date(2027, 3, 31)}),
        ("Deactivated,Leaver,Account disabled", "yes", {"suspended": True}),
        ("Badge status", "lost", {"suspended": True}),
        ("Active employee", "no", {"suspended": True}),
        ("No.,Time zone,Department,Gender,Email,Job title,Marital status,Manager", "x", {}),
    ],
)
def test_other_headers_for_a_limit_are_read(read, headers, cell, terms):
    for header in headers.split(","):
        assert read(f"name,photo,{header}\nAda,a.jpg,{cell}")[0].terms == terms, header


@pytest.mark.parametrize(
    "headers",
    [
        *("Permissions", "Zone", "Placement ends", "Vertragsende", "Has left", "Not active"),
        *("End date,Pass expires", "End date,To", "Consent,Consent withdrawn", "Opted out"),
    ],
)
def test_a_limit_that_would_not_be_read_stops_the_import(read, headers):
    last = headers.split(",")[-1]
    with pytest.raises(InputError, match=f'--column "{last}=ignore"') as refusal:
        read(f"name,photo,{headers}\nAda,a.jpg")
    assert "=consent" not in str(refusal.value)
    assert read(f"name,photo,{headers}\nAda,a.jpg", columns={last: "ignore"})


def test_a_limit_does_not_give_way_to_one_that_the_operator_names(read):
    with pytest.raises(InputError, match="Both"):
        read("name,End date,Pass expires\nAda", columns={"Pass expires": "valid until"})


def test_an_empty_status_changes_nothing_but_an_empty_active_may_be_a_no(read):
    (row,) = read("name,status\nAda,")
    assert (row.terms, row.problems) == ({}, [])
    assert "not ticked" in read("name,active\nAda,")[0].problems[0]


def test_two_rows_never_share_a_file_that_only_ends_their_paths(read, tmp_path):
    rows = read("name,photo\nA,C:\\Staff\\a.jpg\nB,C:\\Temps\\a.jpg\nC,b.jpg\nD,C:\\HR\\b.jpg")
    assert [row.photos for row in rows] == [[], [], [tmp_path / "b.jpg"], []]
    assert "may be another row's" in rows[3].missing_photos[0]


def test_the_operator_can_settle_what_the_file_leaves_open(read):
    text = "ID;Табель;Сотрудник;photo;until\n1;0042;Иван Петров;a.jpg;01/02/2027\n"
    told = {"табель": "id", "Сотрудник": "name"}
    (row,) = read(text.encode("cp1251"), encoding="cp1251", columns=told, dates="month-first")
    assert (row.external_id, row.name) == ("0042", "Иван Петров")
    assert row.terms == {"valid_until": date(2027, 1, 2)}


def test_a_guessed_code_page_and_ignored_columns_are_told(tmp_path):
    (tmp_path / "a.csv").write_bytes("name,photo,Department\nZoë,,Sales".encode("cp1252"))
    guessed, ignored = read_sheet(tmp_path / "a.csv", Options())[1]
    assert ("'Zoë'" in guessed, "'Department'" in ignored) == (True, True)


@pytest.mark.parametrize("header", ["Last name,First name", "Name,Vorname", "Nom,Prénom"])
def test_a_name_in_two_columns(read, header):
    (row,) = read(f"{header},Facility code,Card\nLovelace,Ada,18,00123")
    assert (row.name, row.terms) == ("Ada Lovelace", {"card": "18:123"})


def test_photos_are_found_in_a_list_a_folder_or_by_id(read, tmp_path):
    (tmp_path / "Photos").mkdir()
    (own := tmp_path / "Photos/0042.JPG").touch()
    rows = read('name,photo\nA,"a.jpg, b.jpg; c.jpg"\nB,photos\nC,https://a.example/a.jpg')
    assert [len(row.photos) for row in rows] == [2, 1, 0]
    assert "'c.jpg'" in rows[0].missing_photos[0]
    assert "is a link" in rows[2].missing_photos[0]
    assert read("id,name\n0042,Ada")[0].photos == [own]


def test_an_uploaded_list_reads_nothing_outside_its_folder(tmp_path):
    (outside := tmp_path / "private.jpg").touch()
    (upload := tmp_path / "upload/in").mkdir(parents=True)
    (upload / "link.jpg").symlink_to(outside)
    (path := upload.with_name("a.csv")).write_text(
        f"name,photo\nA,{outside}\nB,../private.jpg\nC,in/link.jpg\nD,in\nE,in/../..\n"
    )
    for confined, count in ((True, 0), (False, 1)):
        rows, _ = read_sheet(path, Options(confined=confined))
        assert [len(row.photos) for row in rows] == [count] * 5


@given(st.text(",;\"'\r\n\t\0=/\\.a1é-", max_size=60))
def test_any_rows_are_read_or_refused_in_words(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(f"{HEADER}{rows}\n".encode())
    assert all(row.name or row.problems for row in read_sheet(path, Options(confined=True))[0])


SPELLINGS = (
    "%Y-%m-%d|%Y/%m/%d|%Y%m%d|%d.%m.%Y|%d %b %Y|%d-%b-%y|%A, %B %d, %Y|%Y年%m月%d日|"
    "%Y-%m-%dT00:00:00Z|%Y-%m-%d 23:59:59"
)


@given(st.dates(date(1950, 1, 1), date(2049, 12, 31)))
def test_a_date_is_read_in_each_spelling_and_never_guessed(day):
    serial = str((day - date(1899, 12, 30)).days)
    assert {read_date(each) for each in (serial, *day.strftime(SPELLINGS).split("|"))} == {day}
    for order, typed in (("day-first", f"{day:%d/%m/%Y}"), ("month-first", f"{day:%m/%d/%Y}")):
        assert read_date(typed, order) == day
        if day.day <= 12 and day.day != day.month:
            with pytest.raises(InputError, match="may be"):
                read_date(typed)
        else:
            assert read_date(typed) == day


def test_dates_that_contradict_each_other_settle_nothing():
    assert order_of(["25/12/2027", "01/02/2027", "soon"]) == "day-first"
    assert order_of(["25/12/2027", "12/25/2027"]) is None
    assert order_of(["12.25.2027", "01.02.2027"]) == "month-first"
    assert order_of(["25/12/2027", "27-01-31"]) is None
    assert order_of(["31/02/27"]) is None


@pytest.mark.parametrize(
    ("typed", "order", "day"),
    [
        ("01.02.2027", "month-first", "2027-01-02"),
        ("01.02.2027", None, "2027-02-01"),
        ("27-01-31", "year-first", "2027-01-31"),
        ("31.12.27", "day-first", "2027-12-31"),
        ("12/31/27", None, "2027-12-31"),
        ("31.12.2027", "month-first", None),
        *((typed, None, None) for typed in ("27-01-31", "27/03/31", "27.03.31", "31/02/27")),
    ],
)
def test_the_operators_order_wins_and_a_short_year_is_not_guessed(typed, order, day):
    if day:
        assert str(read_date(typed, order)) == day
    else:
        with pytest.raises(InputError, match="Write"):
            read_date(typed, order)


@given(st.text("=+-@'\",;\t\r\n a1", max_size=8))
def test_exported_text_is_never_a_formula_and_comes_back_whole(text):
    ((cell, number, nothing),) = csv.reader(io.StringIO(csv_row([text, -1, None]), newline=""))
    assert not cell.lstrip().startswith(tuple("=+-@"))
    assert (cell_text(cell), number, nothing) == (text, "-1", "")
