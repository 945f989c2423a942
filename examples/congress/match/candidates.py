"""Which of the other candidacies are one person's."""

from dqmill import data, read, write
from dqmill.fuse import stack
from dqmill.match import ThresholdMatcher

from lib.likeness import MATCH, POSSIBLE, SAME_STATE_AND_SURNAME, candidate_likeness, comparable

if __name__ == "__main__":
    linked = read(data("match/member_links.csv"))["left_id"]
    # A record that may be a member's, or either of two, waits for a verdict as a person apart.
    possible = read(data("match/member_possible.csv"))
    torn = possible.loc[possible["reason"] == "tied with a rival", "left_id"]
    records = comparable(stack(data("clean/records/*.csv"))).drop([*linked, *torn])
    matcher = ThresholdMatcher(SAME_STATE_AND_SURNAME, candidate_likeness, records)
    matches = matcher.decide(MATCH, POSSIBLE)
    matches.save_pairs_to_excel(data("match/congress_candidates_v_candidates.xlsx"))
    write(matches.pairs, data("match/candidate_links.csv"))
