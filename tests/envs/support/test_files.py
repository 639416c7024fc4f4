import os
import stat
from pathlib import Path

import pytest

from gamenight.envs import GamenightError
from gamenight.envs.support import files
from gamenight.envs.support.errors import WriteError
from gamenight.envs.support.files import FileKind, read_text, remove_partial_files, write_atomically


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_a_byte_order_mark_gives_the_encoding(tmp_path, encoding):
    (tmp_path / "text").write_bytes("café\r\nb\rc\N{LINE SEPARATOR}d".encode(encoding))
    assert read_text(tmp_path / "text", "text", 1) == "café\nb\nc\N{LINE SEPARATOR}d"


@pytest.mark.parametrize("content", [b"a\ncaf\xe9\n", "ab".encode("utf-16")[:-1]])
def test_a_bad_byte_names_the_file(tmp_path, content):
    (tmp_path / "text").write_bytes(content)
    with pytest.raises(GamenightError, match=r"text, line \d: this is not UTF-8"):
        read_text(tmp_path / "text", "text", 1)


def test_a_replaced_file_keeps_its_permissions_and_its_links(tmp_path):
    path, link = tmp_path / ("n" * 250), tmp_path / "link"
    path.write_bytes(b"old")
    path.chmod(0o640)
    link.symlink_to(path)
    write_atomically(link, b"new")
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode), link.is_symlink()) == (b"new", 0o640, True)


@pytest.mark.parametrize(("refusals", "content"), [(2, b"new"), (99, b"old")])
def test_a_refused_replace_is_tried_again_for_a_while(tmp_path, monkeypatch, refusals, content):
    path, replace, tries = tmp_path / "file", os.replace, []

    def as_on_windows(*paths):
        tries.append(paths)
        if len(tries) <= refusals:
            raise PermissionError(13, "Access is denied")
        replace(*paths)

    path.write_bytes(b"old")
    monkeypatch.setattr(os, "replace", as_on_windows)
    monkeypatch.setattr(files.time, "sleep", lambda seconds: None)
    if content == b"old":
        with pytest.raises(WriteError, match=f"cannot write {path}: Access is denied"):
            write_atomically(path, b"new")
    else:
        write_atomically(path, b"new")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [content]


def test_a_file_is_replaced_only_by_its_own_kind(tmp_path):
    kind, path = FileKind("a list", b"list:"), tmp_path / "new" / "file"
    for content in (b"list: 1", b"list: 2", b"notes"):
        kind.write(path, content)
    with pytest.raises(GamenightError, match="is not a list"):
        kind.write(path, b"list: 3")
    assert path.read_bytes() == b"notes"


def test_only_our_own_partial_files_are_removed(tmp_path):
    for name in (".download.partial", ".policy.safetensors.0123abcd.partial"):
        Path(tmp_path, name).touch()
    remove_partial_files(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == [".download.partial"]
