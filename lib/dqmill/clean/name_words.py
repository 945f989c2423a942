"""The words around a person's name, in lower case and without dots. Imports nothing.

The cleaner adds these to nameparser's far longer lists. Linking uses them alone, so a word that is
often a name itself, such as `bishop` or `dean`, does not belong here.
"""

RANKS = frozenset({
    "capt", "captain", "cdr", "col", "colonel", "cpl", "cpt", "dep", "det", "gen", "insp", "lt",
    "maj", "msgt", "ofc", "ofcr", "officer", "offr", "patrolman", "ptl", "sgt", "supt", "tpr",
    "trooper",
})  # fmt: skip
TITLES = RANKS | {
    "cllr", "councillor", "dame", "dr", "hon", "honorable", "honourable", "judge", "miss", "mr",
    "mrs", "ms", "mx", "prof", "professor", "rep", "rev", "revd", "reverend", "sen", "senator",
    "sir", "the",
}  # fmt: skip
CREDENTIALS = frozenset({
    "cbe", "cpa", "dds", "dvm", "esq", "kc", "mbe", "md", "mep", "mp", "msp", "obe", "phd", "qc",
    "ret",
})  # fmt: skip
# Each spelling's standard.
GENERATIONS = {
    **dict.fromkeys(["jr", "jnr", "junior"], "Jr"),
    **dict.fromkeys(["sr", "snr", "senior"], "Sr"),
    **dict.fromkeys(["ii", "2nd", "2d"], "II"),
    **dict.fromkeys(["iii", "3rd", "3d"], "III"),
    **dict.fromkeys(["iv", "4th"], "IV"),
}
PARTICLES = frozenset({
    "al", "bin", "da", "de", "del", "della", "den", "der", "di", "dos", "du", "el", "la", "le",
    "mc", "st", "ter", "van", "von",
})  # fmt: skip
