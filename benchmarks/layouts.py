"""Invented publishers' files on several subjects, each publisher with a layout of its own.

A header may be the column's name, a synonym, an abbreviation, in another language, or say nothing.
Publishers leave columns out, and add others that resemble those wanted.
"""

import csv
import random
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path
from typing import Any, NamedTuple

import nicknames

GIVEN = sorted({name.title() for name, _, _ in nicknames.name_triplets() if name.isalpha()})
SYLLABLES = [a + b + c for a in "bcdfghklmnprstvw" for b in "aeiou" for c in ("", "n", "r", "l")]
DAY_FORMATS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d-%b-%Y", "%d.%m.%Y"]
Row = dict[str, Any]
Maker = Callable[["Publisher", Row], Any]


class Field(NamedTuple):
    """`headers` are parted by bars. A field whose name starts with `_` is not wanted."""

    name: str
    headers: str
    make: Maker


class Publisher(random.Random):
    def __init__(self, seed: str) -> None:
        super().__init__(seed)
        self.pools: dict[object, Any] = {}
        self.day_format, self.has_comma = self.choice(DAY_FORMATS), self.random() < 0.2
        self.shouts, self.level = self.random() < 0.3, self.uniform(0.75, 1.3)

    def own(self, key: object, make: Callable[[], Any]) -> Any:
        if key not in self.pools:
            self.pools[key] = make()
        return self.pools[key]

    def word(self, syllables: int = 2) -> str:
        return "".join(self.choices(SYLLABLES, k=syllables)).title()

    def spell(self, value: Any) -> str:
        if isinstance(value, date):
            return value.strftime(self.day_format)
        if isinstance(value, float):
            return f"{value:.2f}".replace(".", "," if self.has_comma else ".")
        return str(value).upper() if self.shouts else str(value)


def label(*vocabularies: str) -> Maker:
    """Each publisher uses one of the vocabularies."""
    return lambda p, _: p.choice(p.own(vocabularies, lambda: p.choice(vocabularies).split("|")))


def pool(key: str, size: int, ending: str = "", shared: float = 0.3) -> Maker:
    """Names of which some are common to all publishers."""

    def names(p: Publisher) -> list[str]:
        common = Publisher(key)
        makers = [common if n < size * shared else p for n in range(size)]
        return [f"{one.word()} {one.choice(ending.split('|'))}".strip() for one in makers]

    return lambda p, _: p.choice(p.own(key, lambda: names(p)))


def day(first: int, last: int) -> Maker:
    return lambda p, _: date(first, 1, 1) + timedelta(p.randrange((last - first + 1) * 365))


def after(name: str, most: int) -> Maker:
    return lambda p, row: row[name] + timedelta(p.randint(1, most))


def money(typical: float, spread: float = 0.8) -> Maker:
    return lambda p, _: typical * p.level * p.lognormvariate(0, spread)


def part_of(name: str, low: float, high: float) -> Maker:
    return lambda p, row: type(row[name])(row[name] * p.uniform(low, high))


def whole(low: int, high: int) -> Maker:
    return lambda p, _: p.randint(low, high)


def code(*patterns: str) -> Maker:
    def make(p: Publisher, _: Row) -> str:
        pattern = p.own(patterns, lambda: p.choice(patterns))
        return "".join(str(p.randrange(10)) if char == "#" else char for char in pattern)

    return make


def given(p: Publisher, _: Row) -> str:
    return p.choice(GIVEN)


def person(p: Publisher, _: Row) -> str:
    form = p.own("name order", lambda: p.choice(["{0} {1}", "{0} {1}", "{1}, {0}"]))
    return form.format(p.choice(GIVEN), p.word())


def street(p: Publisher, _: Row) -> str:
    return f"{p.randint(1, 900)} {p.word()} {p.choice(['St', 'Road', 'Avenue', 'Lane'])}"


def prose(words: str) -> Maker:
    return lambda p, _: " ".join(p.choices(words.split(), k=p.randint(4, 10))).capitalize()


FIRM = "Ltd|Inc|LLC|& Sons|Group|Services|Company"
NOTES = Field(
    "_notes", "Notes|Comments|Remarks", prose("see file checked by clerk to be sent copy on")
)
ROW = Field("_row", "Row|Seq|Line|OBJECTID", lambda _, row: row["#"])
SUBJECTS = {
    "roster": [
        Field(
            "last_name",
            "Surname|LNAME|Last|Family Name|Apellido|Nachname|EMP_LST_NM",
            pool("s", 400),
        ),
        Field("first_name", "Forename|FNAME|First|Given|Nombre|Vorname|EMP_FRST_NM", given),
        Field(
            "badge_number",
            "Badge #|Star|Shield No|BDG_NO|Placa|Dienstnummer",
            code("####", "0####"),
        ),
        Field(
            "rank",
            "Title|Position|Job Class|RNK|Rango|Dienstgrad",
            label(
                "Officer|Sergeant|Lieutenant|Captain",
                "Police Officer|Police Sergeant|Detective",
                "OFC|SGT|LT|CAPT",
            ),
        ),
        Field(
            "birth_date", "DOB|Born|Date of Birth|Fecha de nacimiento|Geburtsdatum", day(1955, 1992)
        ),
        Field(
            "hire_date",
            "Appointed|Start Date|DOH|Date Employed|Fecha de ingreso|Sworn",
            day(1995, 2020),
        ),
        Field("salary", "Annual Pay|Base Rate|Wages|SAL|Sueldo|Gehalt", money(60000, 0.25)),
        Field("sex", "Gender|M/F|Sexo|Geschlecht", label("M|F", "Male|Female")),
        Field("_overtime", "Overtime|OT Pay|Extra", part_of("salary", 0, 0.3)),
        Field("_left", "Separated|Termination Date|Last Promotion", after("hire_date", 2500)),
        Field("_boss", "Supervisor|Reports To", person),
        Field("_unit", "Unit|Assignment", label("Patrol|Traffic|Narcotics|Records")),
        ROW,
    ],
    "complaints": [
        Field(
            "case_number",
            "Case #|Tracking No|IA No|Log|Expediente|CR_ID",
            code("20##-####", "IA-####", "#######"),
        ),
        Field("officer", "Accused|Employee Name|Member|Ofc Name|Agente", person),
        Field(
            "incident_date",
            "Occurred|Date of Incident|INC_DT|Event|Fecha del hecho",
            day(2015, 2021),
        ),
        Field(
            "received_date",
            "Filed|Date Rcvd|Reported On|Intake|Fecha de recepción",
            after("incident_date", 40),
        ),
        Field(
            "closed_date",
            "Completed|Date Closed|CLS_DT|Resolved|Fecha de cierre",
            after("received_date", 300),
        ),
        Field(
            "allegation",
            "Charge|Violation|Complaint Type|ALLEG|Motivo",
            label(
                "Excessive force|Discourtesy|Neglect of duty|False arrest",
                "Use of force|Rudeness|Neglect|Unlawful search",
            ),
        ),
        Field(
            "finding",
            "Disposition|Outcome|Result|FNDG|Resolución",
            label("Sustained|Not sustained|Unfounded|Exonerated"),
        ),
        Field(
            "_action", "Discipline|Action Taken", label("Reprimand|Suspension|Training|Counseling")
        ),
        Field("_age", "Complainant Age|Years of Service", whole(18, 70)),
        Field("_investigator", "Investigator|Assigned To", person),
        NOTES,
    ],
    "inspections": [
        Field(
            "business",
            "Establishment|DBA|Facility Name|Premises|Negocio|Betrieb",
            pool("b", 150, "Cafe|Grill|Pizza|Market|Diner"),
        ),
        Field("address", "Location|Street|ADDR1|Site|Dirección|Anschrift", street),
        Field("city", "Town|Municipality|CTY|Ciudad|Ort", pool("c", 8)),
        Field("zip", "Postal Code|ZIP5|Postcode|CP|PLZ", code("70###", "71###")),
        Field(
            "inspection_date",
            "Date|Visited|INSP_DT|Activity Date|Fecha|Kontrolle am",
            day(2021, 2023),
        ),
        Field("score", "Points|Rating|SCR|Puntuación|Punkte", whole(60, 100)),
        Field(
            "result",
            "Outcome|Status|RSLT|Resultado|Ergebnis",
            label("Pass|Fail|Pass with conditions", "Passed|Failed"),
        ),
        Field("_seats", "Seats|Capacity", whole(4, 300)),
        Field("_permit", "Permit No|Licence", code("######")),
        Field("_expiry", "Permit Expires|Next Due", after("inspection_date", 400)),
        Field("_owner", "Owner|Inspector", person),
    ],
    "grants": [
        Field(
            "recipient",
            "Grantee|Organisation|Awarded To|RCPT_NM|Beneficiario|Empfänger",
            pool("g", 120, "Trust|Foundation|Association|Centre"),
        ),
        Field(
            "programme",
            "Scheme|Fund|Program Name|PGM|Programa",
            label("Arts|Youth|Sport|Heritage|Health", "Community arts|Youth work|Public health"),
        ),
        Field(
            "amount_requested", "Applied For|Ask|Req Amt|Importe solicitado|Beantragt", money(20000)
        ),
        Field(
            "amount_awarded",
            "Grant Value|Approved|Awd Amt|Importe concedido|Bewilligt",
            part_of("amount_requested", 0.4, 0.99),
        ),
        Field("start_date", "From|Begins|Project Start|Inicio|Beginn", day(2018, 2022)),
        Field("end_date", "To|Finishes|Project End|Fin|Ende", after("start_date", 700)),
        Field(
            "purpose",
            "Description|Project Summary|What For|Objeto|Zweck",
            prose(
                "to support local young people with a new project for the community hall and garden"
            ),
        ),
        Field("_charity", "Charity No|Company Number", code("1######")),
        Field("_ward", "Ward|Area", pool("w", 12)),
        Field("_months", "Duration|Staff", whole(1, 36)),
        ROW,
    ],
}
# No weight was set on these.
HELD_OUT = {
    "donations": [
        Field("donor", "Contributor|Given By|Contrib Name|Donante|Spender", person),
        Field(
            "committee",
            "Recipient|Filer|CMTE_NM|Campaign|Partido",
            pool("k", 10, "for Mayor|for Council|Victory Fund"),
        ),
        Field("amount", "Contribution|Sum|AMT|Gift|Importe|Betrag", money(150, 1.1)),
        Field("date", "Received|TRAN_DT|When|Fecha|Datum", day(2022, 2024)),
        Field("employer", "Works At|Company|EMPLR|Empresa|Arbeitgeber", pool("e", 80, FIRM)),
        Field(
            "occupation",
            "Job|Profession|OCC|Ocupación|Beruf",
            label("Retired|Attorney|Teacher|Engineer|Nurse", "Retired|Lawyer|Physician|Consultant"),
        ),
        Field(
            "state",
            "ST|Contributor State|Estado",
            label("LA|TX|MS|NY|CA", "Louisiana|Texas|New York"),
        ),
        Field("_total", "Aggregate YTD|Cycle Total", part_of("amount", 1, 4)),
        Field("_filed", "Report Filed|Loaded", after("date", 90)),
        Field("_id", "Transaction ID|Image No", code("SA######")),
    ],
    "sales": [
        Field(
            "parcel_id",
            "APN|PIN|Lot Ref|Parcel No|Referencia catastral",
            code("###-###-##", "##-####-###"),
        ),
        Field("address", "Situs|Property Location|Street|Adresse", street),
        Field("buyer", "Grantee|Purchaser|New Owner|Comprador|Acheteur", person),
        Field("sale_date", "Sold|Closing|Date of Sale|SL_DT|Fecha de venta", day(2016, 2023)),
        Field("price", "Consideration|Sale Amt|Paid|Precio|Prix", money(250000, 0.5)),
        Field("year_built", "Built|YR_BLT|Construction Year|Año|Baujahr", whole(1900, 2015)),
        Field("floor_area", "Sq Ft|Living Area|Size|Superficie|Fläche", whole(600, 4200)),
        Field(
            "property_type",
            "Use|Class|PROP_TYP|Tipo",
            label("House|Flat|Townhouse|Land", "Single family|Condo|Townhouse"),
        ),
        Field("_tax", "Annual Tax|Transfer Duty", part_of("price", 0.005, 0.03)),
        Field("_rooms", "Bedrooms|Baths", whole(1, 6)),
        Field("_recorded", "Recorded|Deed Filed", after("sale_date", 30)),
        NOTES,
    ],
    "schools": [
        Field(
            "school",
            "Establishment|Campus|SCH_NAME|Centro|École",
            pool("h", 200, "Primary School|Academy|High School"),
        ),
        Field("district", "LEA|Authority|DIST_NM|Distrito", pool("d", 6, "Unified|County")),
        Field("pupils", "Enrolment|Students|On Roll|Alumnos|Élèves", whole(120, 1500)),
        Field(
            "teachers", "Staff|Faculty|TCHRS|Docentes|Enseignants", part_of("pupils", 0.04, 0.08)
        ),
        Field("budget", "Funding|Allocation|BDGT|Presupuesto", money(3_000_000, 0.6)),
        Field("phone", "Tel|Contact No|Teléfono", code("555-###-####", "(555) ###-####")),
        Field("opened", "Founded|Open Date|Established|Apertura", day(1950, 2015)),
        Field("_meals", "Free Meals|Absent", part_of("pupils", 0.1, 0.5)),
        Field("_head", "Principal|Head", person),
        Field("_fax", "Fax", code("555-###-####")),
        ROW,
    ],
}


def wanted(fields: list[Field]) -> list[str]:
    return [field.name for field in fields if not field.name.startswith("_")]


def write_files(
    folder: Path, fields: list[Field], publishers: int, seed: int = 0, months: int = 1
) -> dict[str, dict[str, str | None]]:
    """Write each publisher's files, and give the true column of each header."""
    folder.mkdir(parents=True, exist_ok=True)
    truth = {}
    for number in range(publishers):
        p = Publisher(f"{fields[0].name} {seed} {number}")
        shown = [field for field in fields if p.random() < (0.4 if field.name[0] == "_" else 0.9)]
        if p.random() < 0.6:
            p.shuffle(shown)
        vague = 1 if p.random() < 0.08 else 0.08
        headers = [_header(p, field, f"Field{n}", vague) for n, field in enumerate(shown, 1)]
        for month in range(months):
            path = folder / f"publisher{number}-{month}.csv"
            with open(path, "w", newline="", encoding="utf-8") as file:
                writer = csv.writer(file, delimiter=";" if p.has_comma else ",")
                writer.writerow(headers)
                for line in range(1, p.randint(30, 150)):
                    row: Row = {"#": line}
                    for field in fields:
                        row[field.name] = field.make(p, row)
                    writer.writerow(p.spell(row[field.name]) for field in shown)
            names = (None if field.name[0] == "_" else field.name for field in shown)
            truth[str(path)] = dict(zip(headers, names, strict=True))
    return truth


def _header(p: Publisher, field: Field, number: str, vague: float) -> str:
    if p.random() < vague:
        return number
    is_plain = field.name[0] != "_" and p.random() < 0.3
    return field.name.replace("_", " ").title() if is_plain else p.choice(field.headers.split("|"))
