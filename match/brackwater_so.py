from dqmill import data, read, write

from lib.officers import complaint_matcher

if __name__ == "__main__":
    complaints = read(data("clean/brackwater_so_complaints.csv"))
    roster = read(data("clean/brackwater_so_roster.csv"))
    matches = complaint_matcher(complaints, roster).decide(threshold=0.96)
    matches.save_pairs_to_excel(data("match/brackwater_so_complaints_v_roster.xlsx"))
    write(matches.pairs, data("match/brackwater_so_accused.csv"))
