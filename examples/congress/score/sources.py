from dqmill import data, write
from dqmill.score import score_files

if __name__ == "__main__":
    write(score_files(data("raw/*/*.csv")), data("score/scores.csv"))
