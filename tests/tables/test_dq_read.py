import pytest


def test_the_table_goes_to_stdout_and_the_notes_to_stderr(saved, dq):
    result = dq("read", saved(b"Parts list\nitem; item\n Caf\xe9, large ;2\n"))
    assert result.stdout == 'item,item\n"Café, large",2\n'
    assert "1 title row (line 1)" in result.stderr


def test_standard_input_and_options(dq, shell):
    assert dq("read", "-", "--names", "a,b", input="1.5;2\n").stdout == "a,b\n1.5,2\n"
    piped = shell("sh", "-c", "printf '1.5|2\\n' | dq read - --no-header")
    assert piped.stdout == "column_1,column_2\n1.5,2\n"


@pytest.mark.parametrize("command", ["read", "profile"])
@pytest.mark.parametrize("name", ["absent.csv", ".", "table.csv"])
def test_a_file_that_cannot_be_read_exits_2_and_prints_no_rows(saved, dq, command, name):
    saved('id,item\n0,pin\n1,"bolt\n2,nut\n')
    result = dq(command, name)
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.startswith(name)
