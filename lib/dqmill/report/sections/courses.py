"""Each rule across the tables that it checked: where it fails, and its figure batch by batch."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from dqmill.report.sections.results import rank, worst
from dqmill.report.survey import PRIVATE, Facts, page_name

# A table, and one of its results.
Place = tuple[Facts, Facts]
_TROUBLES = ("error", "fail", "warn")


def batch_label(source: str) -> str:
    """The batch `year_2018-month_01` is headed `2018-01`."""
    return "-".join(part.partition("_")[2] or part for part in source.split("-"))


def link(table: Facts, result: Facts) -> str:
    return f"{table['page']}#{result['anchor']}"


def follow(tables: list[Facts]) -> tuple[list[Facts], list[Facts]]:
    """A course for each asset, and a failure for each rule and status, the worst first."""
    courses: list[Facts] = []
    failures: list[Facts] = []
    for (asset, _), rules in _by_rule(tables).items():
        page, lines = page_name("batches", asset), []
        for number, places in enumerate(rules.values()):
            troubles = list(_troubles(places))
            for trouble in troubles:
                if len(trouble["batches"]) > 1:
                    trouble["link"] = f"{page}#rule-{number}-{trouble['status']}"
            failures += [trouble | {"batches": len(trouble["batches"])} for trouble in troubles]
            if asset:
                lines.append({"anchor": f"rule-{number}", "troubles": troubles, **_line(places)})
        if asset:
            lines.sort(key=lambda line: rank(line["status"]))
            courses.append({"asset": asset, "page": page, "lines": lines})
    failures.sort(key=lambda one: (rank(one["status"]), one["follows"], one["is_history"]))
    return courses, failures


def _by_rule(tables: list[Facts]) -> dict[tuple[str, str], dict[object, list[Place]]]:
    """An asset's batches go together. Two rules of one name on a column stay apart."""
    owners: dict[tuple[str, str], dict[object, list[Place]]] = defaultdict(dict)
    for table in tables:
        rules = owners[table["asset"] or "", "" if table["asset"] else table["page"]]
        namesakes: Counter[object] = Counter()
        for result in table["results"]:
            name = result["rule"], result["column"]
            namesakes[name, result.get("period")] += 1
            key = "no rows" if result["is_empty"] else (name, namesakes[name, result.get("period")])
            rules.setdefault(key, []).append((table, result))
    return owners


def _name(result: Facts) -> Facts:
    if result["is_empty"]:
        return {"label": "no rows", "column": None}
    return {"label": result["label"], "column": result["column"]}


def _troubles(places: list[Place]) -> Iterator[Facts]:
    for status in _TROUBLES:
        if not (own := [place for place in places if place[1]["status"] == status]):
            continue
        (table, result), results = own[0], [result for _, result in own]
        batches = [
            {"label": batch_label(t["source"]), "link": link(t, r), "rows": _rows(r)}
            for t, r in {t["page"]: (t, r) for t, r in own}.values()
        ]
        yield {
            **_name(result),
            "status": status,
            "asset": table["asset"],
            "title": table["title"],
            "batches": batches,
            "rows": sum(map(_rows, results)),
            "periods": sorted({r["period"] for r in results if r.get("period")}),
            "is_history": result["kind"] == "history",
            "follows": all("cause" in r for r in results),
            "link": link(table, result),
        }


def _rows(result: Facts) -> int:
    return result["failed"] if result["by_row"] else 0


def _line(places: list[Place]) -> Facts:
    """The share of exceptions is a count. What a rule measured, such as a maximum, is private."""
    results = [result for _, result in places]
    line = {**_name(results[0]), "status": worst(result["status"] for result in results)}
    private = {"expected": results[-1][PRIVATE]["expected"]}
    is_measured = any(result.get("is_measured") for result in results)
    if is_measured:
        points = [result[PRIVATE].get("observed") for result in results]
    else:
        points = [100 * r["failed"] / r["checked"] if r["checked"] else None for r in results]
    if len(places) > 1 and any(points):
        (private if is_measured else line)["series"] = {
            "labels": [batch_label(table["source"]) for table, _ in places],
            "points": points,
            "statuses": [result["status"] for result in results],
        }
    return {**line, "is_measured": is_measured, PRIVATE: private}
