from dataclasses import dataclass, field, replace

import pytest

from hipguide.compiler.cache import compile_cached
from hipguide.compiler.source import Binary, Source
from tests.compiler.damage import each_damage, spoil

SOURCE = Source("text", includes={"a.h": "header"})


@dataclass
class CountingCompiler:
    name: str = "compiler 1"
    options: list = field(default_factory=lambda: ["--offload-arch=gfx942"])
    calls: list = field(default_factory=list)

    def compile(self, source):
        self.calls.append(source)
        return Binary(bytes(range(256)), "assembly", {"k": "_Z1k"})


@pytest.fixture(autouse=True)
def cold_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


def test_the_same_request_compiles_once(caplog):
    compiler = CountingCompiler()
    assert compile_cached(compiler, SOURCE) == compile_cached(compiler, SOURCE)
    assert (len(compiler.calls), caplog.messages) == (1, [])


def test_anything_that_decides_the_code_is_in_the_key():
    compiler = CountingCompiler()
    changes = [{}, {"text": "other"}, {"includes": {"a.h": ""}}, {"defines": {"N": "1"}}]
    for change in changes:
        compile_cached(compiler, replace(SOURCE, **change))
    compile_cached(replace(compiler, name="compiler 2"), SOURCE)
    compile_cached(replace(compiler, options=["--offload-arch=gfx90a"]), SOURCE)
    assert len(compiler.calls) == 6


@each_damage
def test_a_damaged_entry_is_named_and_replaced(tmp_path, caplog, damage):
    compiler = CountingCompiler()
    first = compile_cached(compiler, SOURCE)
    (entry,) = tmp_path.glob("hipguide/compiled/*")
    spoil(entry, damage)
    assert compile_cached(compiler, SOURCE) == first == compile_cached(compiler, SOURCE)
    assert len(compiler.calls) == 2
    assert caplog.messages == [f"The cache entry {entry} is damaged. It is compiled again."]


def test_an_entry_that_cannot_be_opened_is_named(tmp_path, caplog):
    first = compile_cached(CountingCompiler(), SOURCE)
    (entry,) = tmp_path.glob("hipguide/compiled/*")
    entry.unlink()
    entry.mkdir()
    assert compile_cached(CountingCompiler(), SOURCE) == first
    assert caplog.messages[0] == f"Cannot read {entry}: Is a directory. It is compiled again."


def test_a_cache_that_cannot_be_written_is_named_once(tmp_path, caplog):
    (tmp_path / "hipguide").touch()  # which stops root too
    for text in ("one", "two"):
        assert compile_cached(CountingCompiler(), Source(text)).assembly == "assembly"
    assert caplog.messages == [
        f"Compiled code is not kept in {tmp_path}/hipguide: Not a directory."
    ]
