from dqmill import data, write
from dqmill.score import score_files

if __name__ == "__main__":
    tables = [data("raw/*/*.csv"), data("raw/*/*.xlsx"), data("fetched/state_portal")]
    write(score_files(tables), data("score/scores.csv"))
