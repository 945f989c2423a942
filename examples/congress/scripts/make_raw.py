from dqmill.scripts import copy_raw

copy_raw(
    "congress",
    ["legislators/*.csv", "fec/*.txt", "fec-results/*.xlsx", "medsl/*.csv", "voteview/*.csv"],
)
