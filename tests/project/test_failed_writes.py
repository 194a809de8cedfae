"""A command that cannot write says so in one line, with exit status 2."""

import json
import os

import children
import pytest

import pg_env


@pytest.mark.parametrize("command", ["board germany", "--version", "tournament greedy --games 4"])
@pytest.mark.parametrize("fault", ["No space left", "Broken pipe"])
def test_output_that_cannot_be_written(command, fault):
    if fault == "Broken pipe":
        reader, output = os.pipe()
        os.close(reader)
    elif os.path.exists("/dev/full"):
        output = os.open("/dev/full", os.O_WRONLY)
    else:
        pytest.skip("this system has no /dev/full")
    with children.python("-m", "pg_env", *command.split(), stdout=output) as child:
        os.close(output)
        lines = [line for line in child.communicate()[1].splitlines() if "compiling" not in line]
    assert (child.returncode, len(lines)) == (2, 1), lines
    assert fault in lines[0]


def test_names_that_the_stream_cannot_encode_are_escaped(tmp_path):
    board = tmp_path / "Łódź 龍.json"
    board.write_text(json.dumps(pg_env.Game("germany").board()))
    command = ["-m", "pg_env", "tournament", "greedy", "random", "--games=4", "--variant", board]
    with children.python(*command, env={"PYTHONIOENCODING": "cp1252"}, encoding="cp1252") as child:
        printed, error = child.communicate()
    assert child.returncode == 0, error
    assert "\\u0141ód\\u017a \\u9f8d.json" in printed
