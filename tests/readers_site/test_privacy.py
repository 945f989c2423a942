import re
import subprocess

import pytest

SECRETS = ["zebulon", "quixwell", "p000003", "hiddennote", "hiddenoutcome", "onlyhis"]
SECRETS += ["birth_date", "birth date", "1971-03-14", "1982-11-23"]


def holders(room, secret):
    return {name for name, text in room.every_byte() if secret in text}


def test_what_is_withheld_is_in_no_byte_of_a_site_that_once_held_it(officers):
    officers.site(public=["birth_date"])
    assert all(holders(officers, secret) for secret in SECRETS)
    kinds = {name.rpartition(".")[2] for name in holders(officers, "quixwell")}
    assert kinds >= {"html", "js", "csv", "xlsx", "sqlite", "parquet", "md"}

    said = officers.site(withheld=["person.birth_date"], withheld_ids=["P000003"])
    texts = dict(officers.every_byte())
    assert [(secret, name) for secret in SECRETS for name in texts if secret in texts[name]] == []
    assert "complaint, column note: [withheld] replaces 2 cells" in said
    assert "01/16/2020 C4 [withheld]" in officers.record(officers.addresses()["Ann Testwood"])
    assert [path.name for path in officers.root.glob(".public*")] == []


@pytest.mark.parametrize("revision", ["v1", "v2"])
@pytest.mark.parametrize("listed", ["P000001", "P000006"])
def test_a_person_is_withheld_under_every_id_that_they_had(officers, revision, listed):
    officers.site(revision, withheld=["birth_date"], withheld_ids=[listed])
    texts = " ".join(text for _, text in officers.every_byte())
    assert not any(
        word in texts for word in ("p000001", "p000006", "müller", "muller", "sustained")
    )
    assert "testwood" in texts


def test_a_damaged_ledger_stops_the_site_and_another_file_beside_it_does_not(newsroom):
    newsroom.release({"person": "person_id,name\nP1,Al Fox\nP2,Bo Lee\n"})
    (ledgers := newsroom.root / "data/ledger").mkdir()
    (ledgers / "notes.csv").write_text("id,successor\nP9,P1\n")
    newsroom.site(withheld_ids=["P2"])
    events = "event,id,record,successor\nnew,P1,a,\nnew,P2,b,\nmerge.,P2,,P1\n"
    (ledgers / "person.csv").write_text(events)
    assert "person.csv" in newsroom.refusal(withheld_ids=["P2"])


def test_a_namesake_stays_and_an_unlinked_row_loses_the_name(newsroom):
    people = "person_id,name\nP1,Jo Marsh\nP2,Jo Marsh\n"
    events = "person_id,first_name,last_name,what\nP1,Jo,Marsh,a\nP2,Jo,Marsh,b\n,Jo,Marsh,c\n"
    newsroom.release({"person": people, "event": events})
    newsroom.site(withheld_ids=["P1"])
    assert newsroom.files()["downloads/person.csv"] == b"person_id,name\nP2,Jo Marsh\n"
    rows = newsroom.files()["downloads/event.csv"].decode().splitlines()[1:]
    assert rows == ["P2,Jo,Marsh,b", ",[withheld],[withheld],c"]


LOOSE = [
    "with Zebulon Quixwel",
    "with Zebulun Qiuxwell",
    "with Zeb Quixwell",
    "Z. Quixwell was there",
    "QUIXWELL Z",
    "Quixwell's car",
    "quixwell",
    "seen by Quixwel",
    "zquixwell on the form",
    "Bob Smith drove",
    "Robert Smiht drove",
    "Robert J. Smyth drove",
    "R Smith drove",
    "Sgt. Smith drove",
    "as Roberta Vantongeren",
    "据王小明说",
]
OTHERS = ["Smith drove", "Jane Smith drove", "Rupert Smith drove", "Found in a marsh", "P1 P3x"]


def test_a_name_is_masked_however_loosely_it_is_written(newsroom):
    names = ["Zebulon Quixwell", "Robert Smith", "Al Marsh", "王小明", "Rupert Smith", "Ann Lee"]
    people = "".join(f"Q{n},{name}\n" for n, name in enumerate(names))
    pay = "Q1,Roberta Vantongeren\nQ4,Rupert Smith\nQ5,Ann Lee\n"
    notes = "".join(f"Q5,{note}\n" for note in LOOSE + OTHERS)
    tables = {"pay": f"person_id,payee\n{pay}", "stop": f"person_id,note\n{notes}"}
    newsroom.release(tables | {"person": f"person_id,name\n{people}"})
    said = newsroom.site(withheld_ids=["Q0", "Q1", "Q2", "Q3"])
    rows = newsroom.files()["downloads/stop.csv"].decode().splitlines()[1:]
    assert rows == [f"Q5,{note}" for note in ["[withheld]"] * len(LOOSE) + OTHERS]
    assert "replaces 16 cells naming someone withheld, 3 by the surname alone." in said


def test_a_namesake_s_row_is_spared_for_their_own_name_alone(newsroom):
    people = "person_id,name\nP1,Jo Marsh\nP2,Jo Marsh\nP3,Ann Testwood\nP4,Anne Westwood\n"
    kept = ["P2,Sgt Marsh drove", "P4,A. Westwood drove", ",Anne Westwood drove"]
    masked = ["P2,Ann Testwood drove", "P2,see P1", "P4,Ann Testwood drove", "P4,Jo Marsh drove"]
    newsroom.release({"person": people, "stop": "\n".join(["person_id,note", *kept, *masked, ""])})
    newsroom.site(withheld_ids=["P1", "P3"])
    rows = newsroom.files()["downloads/stop.csv"].decode().splitlines()[1:]
    assert rows == kept + [f"{row[:2]},[withheld]" for row in masked]
    assert list(newsroom.addresses()) == ["Anne Westwood", "Jo Marsh"]


def test_a_person_who_shares_two_given_names_keeps_their_own(newsroom):
    names = ["George Kenneth Marsh", "Kenneth George Fox", "Ana Ruiz Vega", "Ana Ruiz Soto"]
    people = "".join(f"P{n},{name}\n" for n, name in enumerate(names))
    newsroom.release({"person": f"person_id,name\n{people}"})
    newsroom.site(withheld_ids=["P0", "P2"])
    assert list(newsroom.addresses()) == ["Ana Ruiz Soto", "Kenneth George Fox"]


def test_a_public_column_keeps_a_label_that_is_also_a_surname(newsroom):
    stops = "person_id,car\nP2,White\nP2,that of White\n"
    newsroom.release({"person": "person_id,name\nP1,Al White\nP2,Bo Lee\n", "stop": stops})
    newsroom.site(withheld_ids=["P1"], public=["stop.car"])
    assert newsroom.files()["downloads/stop.csv"].endswith(b"P2,White\nP2,[withheld]\n")


def test_git_takes_no_site_unless_it_holds_one_there(officers):
    def untracked():
        status = ["git", "status", "--porcelain", "--untracked-files=all", "--", "*.html"]
        return subprocess.run(status, capture_output=True, text=True, check=True).stdout

    officers.out = officers.root / "for [readers]"
    officers.site(public=["birth_date"])
    assert untracked() == ""
    (officers.root / "docs").mkdir()
    (officers.root / "docs/CNAME").write_text("example.org")
    officers.git("add", "docs")
    officers.out = officers.root / "docs"
    officers.site(public=["birth_date"])
    assert "docs/index.html" in untracked()


def test_a_withheld_supervisor_takes_nobody_with_them(newsroom):
    newsroom.release({"person": "person_id,name,boss_person_id\n1,Al Fox,\n2,Bo Lee,1\n"})
    newsroom.site(withheld_ids=["1"])
    assert newsroom.files()["downloads/person.csv"].endswith(b"_id\n2,Bo Lee,\n")


def test_a_withheld_person_goes_from_a_second_table_of_entities(newsroom):
    tables = {"person": "person_id,name\nP1,Al Fox\n", "stop": "officer_id,place\nO1,quay\n"}
    newsroom.release(tables | {"officer": "officer_id,person_id,name\nO1,P1,A. Fox\n"})
    newsroom.site(withheld_ids=["P1"])
    assert not holders(newsroom, "a. fox") and not holders(newsroom, "quay")


def test_a_person_is_withheld_from_rows_whose_id_column_is_withheld(officers):
    officers.site(withheld=["birth_date", "complaint.person_id"], withheld_ids=["P000003"])
    assert not holders(officers, "hiddennote")


PRIVATE = {
    "SSN": ("123456789", "a national id"),
    "code": ("078-05-1120", "a national id"),
    "ref": ("QQ 12 34 56 C", "a national id"),
    "DOB": ("3/14/71", "a full birth date"),
    "Geburtsdatum": ("14.03.1971", "a full birth date"),
    "born": ("March 14 1971", "a full birth date"),
    "birth_day": ("14", "a full birth date"),
    "HomeAddress": ("The Old Mill", "a home address"),
    "address1": ("Mill House", "a home address"),
    "where": ("lives at 12 Elm Tree Road", "a home address"),
    "ort": ("Hauptstraße 5", "a home address"),
    "Tel.": ("5045550142", "a phone number"),
    "notes": ("call (504) 555-0142 after six", "a phone number"),
    "contact": ("ann@example.org", "an email address"),
}
HARMLESS = {
    "birth_year": "1971",
    "birth_month": "1971-03",
    "birth_place": "Lyon",
    "hire_date": "1999-01-04",
    "case_number": "1986-0130",
    "amount": "1234567.89",
    "cell": "B12",
    "event_id": "12345678a0123456",
    "phone": "",
}


def test_each_column_that_looks_private_stops_the_command(newsroom):
    cells = {name: cell for name, (cell, _) in PRIVATE.items()} | HARMLESS
    newsroom.release({"t": f"{','.join(cells)}\n{','.join(cells.values())}\n"})
    said = newsroom.refusal()
    found = [line.strip() for line in said.splitlines() if "seems to hold" in line]
    assert found == [f"t.{name} seems to hold {kind}" for name, (_, kind) in PRIVATE.items()]
    assert not any(cell in said for cell, _ in PRIVATE.values() if len(cell) > 2)
    assert not newsroom.out.exists()
    newsroom.site(public=list(PRIVATE))


def stopped_at(newsroom, columns):
    """What is said of each of these columns, each of one cell."""
    lines = (",".join(f'"{cell}"' for cell in line) for line in (columns, columns.values()))
    newsroom.release({"t": "\n".join(lines) + "\n"})
    return dict(re.findall(r"  t\.(.+) seems to hold (.+)", newsroom.refusal()))


HEADERS = {
    ("a full birth date", "03/22/1976"): "D.O.B., d_o_b, D/O/B, Officer D O B, EMPDOB, dob2, "
    "DT_OF_BTH, BRTH_DT, B-Day, Geb.-Datum, geb_datum, GebDat, geb., F. Nac., fec_nac, FECHANAC, "
    "Dt. Nasc., DTNASC, Date naiss., né(e) le, nato il, Född, Født, dateofbirth",
    ("a national id", "146206915"): "Soc Sec No, SS#, ss_number, S.S. No., S.S.N., SS, SocSec, "
    "SOCSECNUM, EMPSSN, ssnlast4, Social, socialsecuritynumber, Soc. Sec. #, Tax ID, N° Sécu, "
    "Sozialversicherungsnummer, SV-Nr., Steuer-ID, Cod. Fisc., N.I.F., Nº Seg. Social, "
    "Fødselsnummer, CPR-nr, Personnr, B.S.N., Passport No, Reisepassnummer",
    ("a national id", "D1234567"): "DL #, dl_number, DL, D.L. No., DLN, Driver's Lic., DRVLIC, "
    "DriversLicenseNumber, Führerscheinnummer",
    ("a bank account or a card's number", "0532013000"): "IBAN, Bank Account, bank_acct_no, "
    "BANKACCT, Bank A/C, Routing #, Card No., Bankverbindung, Cuenta bancaria, Account No",
    ("a national id", "12.345.678-5"): "RUT, rut_proveedor, R.G.",
    ("a national id", "X1234567 until 2031"): "Passport No / Expiry",
    ("a phone number", "5045550142"): "Ph #, HOMEPHONE, cellno, Tel.-Nr., Telefonnummer, Mob No",
    ("a home address", "The Old Mill"): "Wohnanschrift, mailingaddress, HOMEADDR, Gatuadress",
}


@pytest.mark.parametrize(("kind", "cell"), HEADERS)
def test_a_header_is_known_however_it_is_written(newsroom, kind, cell):
    headers = HEADERS[kind, cell].split(", ")
    assert stopped_at(newsroom, dict.fromkeys(headers, cell)) == dict.fromkeys(headers, kind)


NOTES = {
    "a full birth date": [
        *("Complainant DOB 04/05/1991", "W/M, d.o.b. 4-5-91", "D/O/B:1991-04-05", "DOB19910405"),
        *("her date of birth is May 4th, 1991", "born on the 4th of May 1991", "geb. 04.05.1991"),
        *("Geb.-Datum: 4. März 1991", "née le 4 août 1991", "nacido el 4 de mayo de 1991"),
        *("DOB (mm/dd/yyyy): 04/05/1991", "birthdate 04MAY1991"),
    ],
    "a national id": [
        *("his SSN 123456789", "ssn123456789", "SS# 123456789", "SSN: XXX-XX-6789"),
        *("Social Security number is 123456789", "Soc. Sec. No. 123.45.6789", "DL# D1234567"),
        *("DL: 12345678", "passport no. X1234567", "CPF 12345678909", "BSN: 123456782"),
    ],
    "a bank account or a card's number": [
        *("DE89370400440532013000", "to GB82 WEST 1234 5698 7654 32 on time"),
        *("be68 5390 0754 7034 was paid", "bank account 12345678", "4111 1111 1111 1111"),
    ],
    "a phone number": ["cell 5045550142", "Tel.: 030/12345678"],
}
ORDINARY = {
    "Account": "52241000",
    "Account Code": "52241000",
    "GL Account No": "5224100010",
    "Kontonummer": "44000100",
    "Invoice Number": "SIN0012345",
    "Transaction Number": "123456789",
    "Transaction Reference": "DE89370400440532013001",
    "Order": "4111111111111111",
    "uuid": "26BA90E5-CF72-4903-970C-ECE57DD56723",
    "DL": "15",
    "DL days": "120",
    "SS": "162",
    "Ship": "SS Great Britain 1843",
    "Soc Sec Tax": "1234.56",
    "Social Care": "12345678",
    "NI": "1903100",
    "Credit Card": "123456.78",
    "Driver Lic Exp Date": "2021-04-05",
    "body": "National Institute 1234567",
    "Assn": "1234567",
    "pH": "7.1234567",
    "Credit Card Fees": "123456",
    "flight": "DL 1234 on 04/05/2019",
    "story": "born in 1991, hired 04/05/2015",
    "what": "Birth certificate issued 04/05/2019",
    "item": "Adobe 04/05/2019",
}


def test_a_label_or_check_digits_give_a_value_away_and_ordinary_columns_pass(newsroom):
    notes = [(kind, note) for kind, own in NOTES.items() for note in own]
    found = stopped_at(newsroom, {f"c{n}": note for n, (_, note) in enumerate(notes)} | ORDINARY)
    assert [(found.pop(f"c{n}", None), note) for n, (_, note) in enumerate(notes)] == notes
    assert found == {}


def test_a_reference_that_passes_for_an_iban_by_chance_is_none(newsroom):
    references = "".join(f"DE893704004405320130{n:02}\n" for n in range(100))
    newsroom.release({"t": f"reference\n{references}"})
    newsroom.site()


def test_an_account_is_still_a_bank_s_once_its_sort_code_is_withheld(newsroom):
    newsroom.release({"t": "payee,sort_code,acct_no\nAl,12-34-56,98765432\n"})
    assert "t.acct_no seems to hold a bank account" in newsroom.refusal(withheld=["sort_code"])


def test_births_are_found_without_a_header_that_says_so(newsroom):
    people = "".join(f"P{n},Name {n},{1950 + 5 * n}-02-13\n" for n in range(8))
    events = "person_id,kind,date\nP1,officer_birth,1955-02-13\n"
    newsroom.release({"person": f"person_id,name,d\n{people}", "event": events})
    assert '["person.d", "event.date"]' in newsroom.refusal()


def test_a_list_of_conflicts_does_not_give_a_withheld_column_away(newsroom):
    conflicts = "person_id,column,kept\nP1,birth_date,1971-03-14\nP1,name,Al\n"
    newsroom.release({"person": "person_id,name,birth_date\nP1,Al,1971-03-14\n", "c": conflicts})
    assert "c.kept seems to hold a full birth date" in newsroom.refusal()
    newsroom.site(withheld=["person.birth_date"])
    assert not holders(newsroom, "1971-03-14")


def test_one_address_among_many_rows_is_found(newsroom):
    notes = "".join(f"note {n}\n" for n in range(5000))
    newsroom.release({"t": f"remark\n{notes}write to a@example.org\n"})
    assert "t.remark seems to hold an email address (1 row, as in row 5001)" in newsroom.refusal()
    newsroom.release({"t": "remark,source_file,source_line\nok,raw/a.csv,2\na@b.org,raw/a.csv,3\n"})
    assert "(1 row, as in a.csv, line 3)" in newsroom.refusal()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"withheld": ["birthdate"]}, 'No release has a column "birthdate"'),
        ({"withheld_ids": ["P00003"]}, 'No entity of this release has the id "P00003"'),
        ({"witheld_ids": ["P000003"]}, 'There is no key "witheld_ids"'),
        ({"colours": {"accent": "red;}"}}, "must be a colour"),
        ({"columns": {"person": ["nme"]}}, 'has no column "nme"'),
    ],
)
def test_a_misspelt_setting_leaves_the_earlier_site(officers, settings, message):
    officers.site(public=["birth_date"])
    before = officers.files()
    assert message in officers.refusal(public=["birth_date"], **settings)
    assert officers.files() == before
