"""The peers' side of `bench_check.py`: `python check_peers.py JOB FOLDER FILE...`.

Each job runs in its peer's own environment, applies the same rules as dqmill, locates the failing
rows, and prints how many failures it found.
"""

import json
import sys
from pathlib import Path


def frictionless(folder, files):
    import frictionless as peer

    schema = json.loads((folder / "schema.json").read_text())
    reports = (
        peer.Resource(
            path=file.name, basepath=str(file.parent), schema=peer.Schema.from_descriptor(schema)
        ).validate(peer.Checklist(checks=[peer.checks.duplicate_row()]), limit_errors=10**9)
        for file in files
    )
    return sum(report.stats["errors"] for report in reports)


def pandera(folder, files):
    import pandera.polars as peer
    import polars

    kinds = {"integer": polars.Int64, "number": polars.Float64, "date": polars.Date}
    checks = {
        "minimum": peer.Check.ge,
        "maximum": peer.Check.le,
        "enum": peer.Check.isin,
        "pattern": lambda pattern: peer.Check.str_matches(f"^{pattern}$"),
        "maxLength": lambda most: peer.Check.str_length(max_value=most),
    }
    columns = {
        name: peer.Column(
            kinds.get(kind, polars.String),
            [checks[key](value) for key, value in given.items() if key in checks],
            nullable=not given.get("required"),
            unique=given.get("unique", False),
        )
        for name, kind, given in _fields(folder)
    }
    # A cell that will not cast becomes a null, which a required column reports.
    types = {name: kinds.get(kind, polars.String) for name, kind, _ in _fields(folder)}
    schema, failures = peer.DataFrameSchema(columns), 0
    for file in files:
        try:
            schema.validate(polars.read_csv(file, schema=types, ignore_errors=True), lazy=True)
        except peer.errors.SchemaErrors as errors:
            failures += len(errors.failure_cases)
    return failures


def great_expectations(folder, files):
    import great_expectations as gx
    import pandas as pd
    from great_expectations import expectations as kinds

    frame, suite = pd.read_csv(files[0], low_memory=False), gx.ExpectationSuite("large")
    for name, kind, given in _fields(folder):
        if kind in ("integer", "number"):
            frame[name] = pd.to_numeric(frame[name], errors="coerce")
        if kind == "date":
            frame[name] = pd.to_datetime(frame[name], errors="coerce", format="%Y-%m-%d")
        ends = {"min_value": given.get("minimum"), "max_value": given.get("maximum")}
        wanted = {
            "required": (kinds.ExpectColumnValuesToNotBeNull, {}),
            "unique": (kinds.ExpectColumnValuesToBeUnique, {}),
            "minimum": (kinds.ExpectColumnValuesToBeBetween, ends),
            "enum": (kinds.ExpectColumnValuesToBeInSet, {"value_set": given.get("enum")}),
            "pattern": (
                kinds.ExpectColumnValuesToMatchRegex,
                {"regex": f"^{given.get('pattern')}$"},
            ),
            "maxLength": (
                kinds.ExpectColumnValueLengthsToBeBetween,
                {"max_value": given.get("maxLength")},
            ),
        }
        suite.expectations += [
            make(column=name, **rest) for key, (make, rest) in wanted.items() if key in given
        ]
    asset = (
        gx.get_context(mode="ephemeral")
        .data_sources.add_pandas("files")
        .add_dataframe_asset("large")
    )
    batch = asset.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": frame})
    results = batch.validate(suite, result_format="COMPLETE").results
    return sum(result.result["unexpected_count"] for result in results)


def great_expectations_batches(folder, files):
    import tempfile

    import great_expectations as gx

    with tempfile.TemporaryDirectory() as root:
        context = gx.get_context(mode="file", project_root_dir=root)
        source = context.data_sources.add_pandas_filesystem("taxi", base_directory=files[0].parent)
        pattern = r"yellow_tripdata_sample_(?P<year>\d{4})-(?P<month>\d{2})\.csv"
        monthly = source.add_csv_asset("trips").add_batch_definition_monthly("monthly", pattern)
        saved = json.loads((folder / "fares.json").read_text())["expectations"]
        suite = context.suites.add(gx.ExpectationSuite("fares", expectations=saved))
        definition = gx.ValidationDefinition(name="fares", data=monthly, suite=suite)
        context.validation_definitions.add(definition)
        runs = [
            definition.run(batch_parameters={"year": file.stem[-7:-3], "month": file.stem[-2:]})
            for file in files
        ]
        context.build_data_docs()
    return sum(result.result["unexpected_count"] for run in runs for result in run.results)


def _fields(folder):
    fields = json.loads((folder / "schema.json").read_text())["fields"]
    return [(field["name"], field["type"], field["constraints"]) for field in fields]


if __name__ == "__main__":
    print(globals()[sys.argv[1]](Path(sys.argv[2]), list(map(Path, sys.argv[3:]))))
