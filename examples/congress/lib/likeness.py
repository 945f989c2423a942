"""When two records are one politician. Nothing here sees a published id."""

from dqmill.match import ColumnsIndex, MultiIndex

from lib.names import any_alike, compare_names, surname_keys, words
from lib.records import NAME_PARTS, RACE

MATCH, POSSIBLE = 0.85, 0.8
SAME_STATE_AND_SURNAME = MultiIndex(
    [ColumnsIndex("state"), ColumnsIndex("surnames", index_elements=True)], combine_keys=True
)


def comparable(records):
    """The columns that the links are made from."""
    shown = [*NAME_PARTS, *RACE, "party", "born", "served", "source"]
    frame = records.set_index("record_id").reindex(columns=shown)
    return frame.assign(surnames=frame["last_name"].map(surname_keys))


def with_wins(records):
    """The FEC's summaries do not say who won. Another publisher's row for the race may."""
    election = records["year"].astype(int) // 2
    race = [election, "state", "office", "district", "party", records["last_name"].str.lower()]
    given = records[["first_name", "middle_name", "nickname"]].fillna("").agg(" ".join, axis=1)
    has_won = records["served"].notna() & (records["source"] != "fec_summaries")
    rivals = records.assign(winner=given.where(has_won)).groupby(race, dropna=False)
    winners = rivals["winner"].transform("first").fillna("")
    won = [
        any_alike(words(ours), words(theirs)) for ours, theirs in zip(given, winners, strict=True)
    ]
    return records.assign(served=records["served"].mask(won, "yes"))


def member_likeness(record, member):
    """Namesakes get equal scores unless a middle name or a suffix parts them, and so tie.

    The seat cannot part them: a son often takes his father's district.
    """
    record, member = facts(record), facts(member)
    age = int(record["year"]) - int(member["born"] or 0)
    born_apart = record["born"] and abs(int(record["born"]) - int(member["born"] or 0)) > 1
    if born_apart or not 24 <= age <= 100:
        return 0
    agreement, support = compare_names(record, member)
    same_party = record["party"] == member["party"]
    if agreement == "same":
        likely = record["served"] or not may_be_a_namesake(record, member, age, support)
        return 0.95 + support if likely else POSSIBLE
    if agreement == "related" and same_party:
        likely = record["served"] and (support >= 0 or same_seat(record, member))
        return 0.92 + support if likely else POSSIBLE
    return 0


def may_be_a_namesake(record, member, age, support):
    """Whoever won an election is some member. A loser may only share a member's name."""
    other_district = (
        record["office"] == member["office"] and record["district"] != member["district"]
    )
    other_party = record["party"] != member["party"]
    if record["suffix"] not in ("", "Sr", member["suffix"]):
        return True
    if age > 80:
        return not (support and same_seat(record, member))
    return not support and (other_district or other_party)


def same_seat(one, other):
    return (one["office"], one["district"]) == (other["office"], other["district"])


def candidate_likeness(one, other):
    one, other = facts(one), facts(other)
    agreement, support = compare_names(one, other)
    years = abs(int(one["year"]) - int(other["year"]))
    same_party = one["party"] == other["party"]
    if agreement == "same":
        if one["suffix"] != other["suffix"] and years > 4:
            return POSSIBLE
        likely = (support and years <= 30) or (
            years <= 12 and (same_seat(one, other) or same_party)
        )
        return 0.95 + support if likely else POSSIBLE
    same_race = (
        same_seat(one, other) and same_party and years == 0 and one["source"] != other["source"]
    )
    return 0.9 if agreement == "related" and same_race else 0


def facts(record):
    cells = zip(record.index.tolist(), record.tolist(), strict=True)
    return {name: cell if isinstance(cell, str) else "" for name, cell in cells}
