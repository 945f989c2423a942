from dqmill import data
from dqmill.fuse import write_package

if __name__ == "__main__":
    write_package(
        data("fuse/datapackage.json"),
        name="brackwater-police-records",
        title="Officers and complaints of three fictional agencies",
    )
