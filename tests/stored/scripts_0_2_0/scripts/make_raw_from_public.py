from dqmill.build.public import copy_raw

copy_raw("taxi", ["*.csv"])
