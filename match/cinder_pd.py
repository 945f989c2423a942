from dqmill import data, read, write

from lib.officers import complaint_matcher

if __name__ == "__main__":
    complaints = read(data("clean/cinder_pd_complaints.csv"))
    roster = read(data("clean/cinder_pd_roster.csv"))
    matches = complaint_matcher(complaints, roster).decide(threshold=0.96)
    matches.save_pairs_to_excel(data("match/cinder_pd_complaints_v_roster.xlsx"))
    write(matches.pairs, data("match/cinder_pd_accused.csv"))
