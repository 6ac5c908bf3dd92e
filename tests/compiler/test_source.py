from hipguide.compiler.source import compile_error


def test_a_compile_error_starts_at_the_first_error():
    log = "k.hip:1: warning: unused\nk.hip:2: error: first\nk.hip:3: error: second\n"
    assert str(compile_error(log)) == "k.hip:2: error: first\nk.hip:3: error: second"


def test_a_compiler_that_dies_in_silence_still_gives_a_message():
    assert "no message" in str(compile_error("\n"))
