from dqmill import data, read, write
from dqmill.clean import add_id
from dqmill.fuse import stack, to_events

from lib.columns import arrange_event

if __name__ == "__main__":
    officers = read(data("match/officers.csv"))
    allegations = read(data("fuse/allegation.csv")).dropna(subset="person_id")
    careers = to_events(
        officers,
        {"hire_date": "officer_hire", "left_date": "officer_left"},
        keep=["person_id", "agency", "badge", "rank"],
    )
    complaints = to_events(
        allegations,
        {"received_date": "complaint_received"},
        keep=["person_id", "agency", "allegation_id"],
    )
    event = stack([careers, complaints]).pipe(
        add_id, "event_id", ["agency", "kind", "badge", "allegation_id"]
    )
    write(arrange_event(event), data("fuse/event.csv"))
