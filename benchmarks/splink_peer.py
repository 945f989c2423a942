"""Splink, configured by hand for each set: `splink_peer.py SET OUTPUT FILE...`."""

import sys

import pandas as pd
import splink.comparison_library as cl
from splink import DuckDBAPI, Linker, SettingsCreator, block_on


def frequent(column):
    return cl.ExactMatch(column).configure(term_frequency_adjustments=True)


def date(column):
    return cl.DateOfBirthComparison(column, input_is_string=True)


# Comparisons, blocking rules, and the blocks that the weights are trained on.
FEBRL = (
    [
        cl.NameComparison("given_name"),
        cl.NameComparison("surname"),
        cl.DateOfBirthComparison("date_of_birth", input_is_string=True, datetime_format="%Y%m%d"),
        cl.DamerauLevenshteinAtThresholds("soc_sec_id", [1, 2]),
        frequent("street_number"),
        cl.DamerauLevenshteinAtThresholds("postcode", [1, 2]),
    ],
    [["soc_sec_id"], ["given_name"], ["surname"], ["date_of_birth"], ["postcode"]],
    [["date_of_birth"], ["postcode"]],
)
SETTINGS = {
    "febrl3": FEBRL,
    "febrl4": FEBRL,
    "historical_50k": (
        [
            cl.ForenameSurnameComparison("first_name", "surname"),
            date("dob"),
            cl.PostcodeComparison("postcode_fake"),
            frequent("birth_place"),
            frequent("occupation"),
        ],
        [
            ["first_name", "surname"],
            ["surname", "dob"],
            ["first_name", "dob"],
            ["postcode_fake", "first_name"],
            ["postcode_fake", "surname"],
            ["dob", "birth_place"],
        ],
        [["first_name", "surname"], ["dob"]],
    ),
    "generated": (
        [
            cl.NameComparison("first_name"),
            cl.NameComparison("last_name"),
            date("born"),
            frequent("town"),
            cl.LevenshteinAtThresholds("postcode", 1),
        ],
        [["first_name", "last_name"], ["last_name", "born"], ["born", "postcode"]],
        [["first_name", "last_name"], ["born", "postcode"]],
    ),
}


def main(name, output, *files):
    comparisons, blocks, training = SETTINGS[name]
    rules = [block_on(*columns) for columns in blocks]
    settings = SettingsCreator(
        link_type="link_only" if len(files) == 2 else "dedupe_only",
        unique_id_column_name="id",
        comparisons=comparisons,
        blocking_rules_to_generate_predictions=rules,
    )
    database = DuckDBAPI()
    tables = [database.register(pd.read_csv(file, dtype=str)) for file in files]
    linker = Linker(tables, settings)
    linker.training.estimate_probability_two_random_records_match(rules[:1], recall=0.7)
    linker.training.estimate_u_using_random_sampling(max_pairs=1e6)
    for columns in training:
        linker.training.estimate_parameters_using_expectation_maximisation(block_on(*columns))
    found = linker.inference.predict(threshold_match_probability=0.5)
    columns = "id_l AS left_id, id_r AS right_id"
    if len(files) == 1:
        found = linker.clustering.cluster_pairwise_predictions_at_threshold(found, 0.9)
        columns = "id, cluster_id"
    found.as_duckdbpyrelation().project(columns).write_csv(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
