from dqmill.cli import main

main(prog_name="dq")
