from dqmill import data
from dqmill.fetch import fetch

# A real project has URLs here. A folder stands in for the portal, so the example works offline.
SOURCES = {"agencies.csv": "fetch/state_portal/agencies.csv"}

if __name__ == "__main__":
    fetch(SOURCES, data("fetched/state_portal"))
