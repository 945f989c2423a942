"""Arranges and validates each fused table by its schema in data/datavalid.yml."""

import pandas as pd
from dqmill.fuse import arrange


def arrange_person(person: pd.DataFrame) -> pd.DataFrame:
    return arrange(person.sort_values("person_id"), "person")


def arrange_event(event: pd.DataFrame) -> pd.DataFrame:
    return arrange(event.sort_values(["person_id", "date", "event_id"]), "event")


def arrange_allegation(allegation: pd.DataFrame) -> pd.DataFrame:
    return arrange(allegation.sort_values(["agency", "case_number"]), "allegation")
