import pytest

from hipguide.compiler.files import read_source
from hipguide.compiler.source import compile_error
from hipguide.errors import UsageError


def test_a_compile_error_starts_at_the_first_error():
    log = "k.hip:1: warning: unused\nk.hip:2: error: first\nk.hip:3: error: second\n"
    assert str(compile_error(log)) == "k.hip:2: error: first\nk.hip:3: error: second"


def test_a_compiler_that_dies_in_silence_still_gives_a_message():
    assert "no message" in str(compile_error("\n"))


def test_a_file_in_utf_16_is_refused_by_name(tmp_path):
    path = tmp_path / "kernel.hip"
    path.write_text("__global__ void k() {}", encoding="utf-16")
    with pytest.raises(UsageError, match=r"kernel\.hip is binary, or UTF-16"):
        read_source(path)
