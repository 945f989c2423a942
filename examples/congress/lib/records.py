"""The shape that every publisher's rows are brought to."""

from dqmill.clean import add_id, mark_missing, parse_names

NAME_PARTS = ["first_name", "middle_name", "last_name", "suffix", "nickname"]
RACE = ["year", "state", "office", "district"]
PARTIES = {
    "Democratic": ["d", "dem", "democrat", "dfl", "democratic-farmer-labor", "100"],
    "Republican": ["r", "rep", "republican", "200"],
    "Libertarian": ["lib", "libertarian"],
    "Independent": ["ind", "independent", "328"],
    "Green": ["gre", "green"],
}


def only_people(frame, not_people):
    """Returns have rows for blank votes and for totals, which are no candidacies."""
    return mark_missing(frame, not_people["name"], "name").dropna(subset="name")


def with_name_parts(frame):
    """A name that will not split stays whole, as a surname, and so links to nobody."""
    parts = parse_names(frame["name"], errors="blank")[NAME_PARTS]
    return frame.join(parts.fillna({"last_name": frame["name"]}))


def as_records(frame, source, *details):
    """`published_id` is carried along for measuring the links, and is no part of `record_id`."""
    parties = {code: party for party, codes in PARTIES.items() for code in codes}
    district = frame["district"].str.extract(r"^0*(\d+)")[0].where(frame["office"] == "House")
    frame = frame.assign(
        source=source,
        district=district,
        party=frame["party"].str.lower().map(parties).fillna(frame["party"]),
    )
    columns = ["source", *RACE, "name", *NAME_PARTS, "party", *details]
    key = ["source", *RACE, "name", *(["born"] if "born" in details else [])]
    return add_id(frame.reindex(columns=columns), "record_id", key, repeats="number")


def one_row_per_candidate(returns):
    """Some states list a candidate once for each party. The line with most votes names it."""
    lines = returns.sort_values(["votes", "party"], ascending=False)
    candidates = lines.groupby([*RACE, "special", "name"], dropna=False)
    totals = candidates["votes"].sum(min_count=1).astype("Int64")
    return candidates.first().assign(votes=totals).reset_index()
