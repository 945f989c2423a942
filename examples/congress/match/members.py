"""Which candidacies and voting records are those of a member of Congress."""

from dqmill import data, read, write
from dqmill.fuse import stack
from dqmill.match import ThresholdMatcher

from lib.likeness import (
    MATCH,
    POSSIBLE,
    SAME_STATE_AND_SURNAME,
    comparable,
    member_likeness,
    with_wins,
)

if __name__ == "__main__":
    records = comparable(stack(data("clean/records/*.csv")).pipe(with_wins))
    members = comparable(read(data("clean/legislators.csv")))
    matches = ThresholdMatcher(
        SAME_STATE_AND_SURNAME, member_likeness, records, members, links="many-to-one"
    ).decide(MATCH, POSSIBLE)
    matches.save_pairs_to_excel(data("match/congress_records_v_legislators.xlsx"))
    write(matches.pairs, data("match/member_links.csv"))
    write(matches.possible, data("match/member_possible.csv"))
