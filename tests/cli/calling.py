import subprocess
import sys

import pytest

from hipguide.cli import main


def call(capsys, *arguments):
    """The exit status, standard output and standard error of `hipguide ARGUMENTS`."""
    with pytest.raises(SystemExit) as stop:
        main(list(arguments))
    return stop.value.code or 0, *capsys.readouterr()


def hipguide(line, *python_options, **options):
    """`hipguide LINE` in a process of its own."""
    command = [sys.executable, *python_options, "-m", "hipguide", *line.split()]
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, **options)


def output_and_imports(line):
    result = hipguide(line, "-X", "importtime", stdout=subprocess.PIPE, check=True)
    return result.stdout, {each.rpartition("|")[2].strip() for each in result.stderr.splitlines()}
