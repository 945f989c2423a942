from dqmill.scripts import copy_raw

copy_raw("taxi", ["*.csv"])
