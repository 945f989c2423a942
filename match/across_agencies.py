from dqmill import data, write
from dqmill.fuse import stack
from dqmill.match import ColumnsIndex, NonOverlappingFilter, ThresholdMatcher, assign_ids

from lib.officers import SIMILAR_NAMES

if __name__ == "__main__":
    officers = stack(data("clean/*_roster.csv")).set_index("officer_id")
    matches = ThresholdMatcher(
        ColumnsIndex("birth_date"),
        SIMILAR_NAMES,
        officers,
        filters=[NonOverlappingFilter("hire_date", "left_date")],
    ).decide(threshold=0.96)
    matches.save_pairs_to_excel(data("match/all_agencies_roster_v_roster.xlsx"))
    officers["person_id"] = assign_ids(matches.clusters, data("ledger/person.csv"))
    write(officers.reset_index(), data("match/officers.csv"))
