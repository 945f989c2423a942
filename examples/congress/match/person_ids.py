from dqmill import data, write
from dqmill.fuse import stack
from dqmill.match import assign_ids, clusters_from_pairs

if __name__ == "__main__":
    records = stack([data("clean/legislators.csv"), data("clean/records/*.csv")])
    links = stack([data("match/member_links.csv"), data("match/candidate_links.csv")])
    clusters = clusters_from_pairs(records["record_id"], links)
    ids = assign_ids(clusters, data("ledger/person.csv"))
    write(
        ids.rename("person_id").rename_axis("record_id").reset_index(), data("match/person_ids.csv")
    )
