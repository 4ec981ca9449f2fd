import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from survquery.datasets import DownloadError, load_dataset, nhanes

X_FILE, Y_FILE = nhanes.CHECKSUMS
FILES = {
    X_FILE: b",Age,Poverty index,Race,Red blood cells,Sex\n"
    b"0,35.0,999.0,2.0,77.7,2.0\n1,,998.0,1.0,46.8,1.0\n2,71.0,210.0,1.0,88.80000000000001,1.0\n",
    Y_FILE: b",y\n0,15.25\n1,-20.5\n2,-0.0\n",
}


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv(nhanes.CACHE_VARIABLE, str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(autouse=True)
def served(tmp_path, monkeypatch, cache):
    """A folder of small stand-ins for the files, which a loopback server offers in place of the real one."""
    folder = tmp_path / "served"
    folder.mkdir()
    for name, content in FILES.items():
        (folder / name).write_bytes(content)
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(nhanes, "ADDRESS", f"http://127.0.0.1:{server.server_port}/")
    monkeypatch.setattr(nhanes, "CHECKSUMS", {n: hashlib.sha256(c).hexdigest() for n, c in FILES.items()})
    yield folder
    server.shutdown()
    server.server_close()


def test_signed_times_codes_and_categories_are_decoded():
    X, y = load_dataset("NHANES")
    assert y.tolist() == [(True, 15.25), (False, 20.5), (False, 0.0)]
    assert X.isna().sum().to_dict() == {
        "Age": 1,
        "Poverty index": 1,
        "Race": 0,
        "Red blood cells": 2,
        "Sex": 0,
    }
    assert list(X.select_dtypes("category")) == ["Race", "Sex"]


def test_a_filled_cache_needs_no_download(served, cache):
    served.rename(cache)
    assert len(load_dataset("NHANES").y) == 3


def test_a_damaged_copy_is_fetched_again(cache):
    load_dataset("NHANES")
    (cache / Y_FILE).write_bytes(b",y\n0,1\n1,1\n2,1\n")
    assert load_dataset("NHANES").y["time"][0] == 15.25


def test_a_download_with_the_wrong_checksum_is_not_kept(served, cache):
    (served / Y_FILE).write_bytes(b"<html>Please sign in</html>")
    with pytest.raises(DownloadError, match="wrong checksum"):
        load_dataset("NHANES")
    assert [path.name for path in cache.iterdir()] == [X_FILE]


def test_a_failed_download_says_which_files_from_where_into_which_folder(served, cache):
    (served / X_FILE).unlink()
    cache.mkdir()
    (cache / X_FILE).write_bytes(b"saved again by a spreadsheet")
    with pytest.raises(DownloadError, match="answered 404") as caught:
        load_dataset("NHANES")
    lines = [line.strip() for line in str(caught.value).splitlines()]
    assert f"{nhanes.ADDRESS}{X_FILE}  (the copy in the folder is damaged)" in lines
    assert f"{nhanes.ADDRESS}{Y_FILE}" in lines
    assert str(cache) in lines
    assert nhanes.CACHE_VARIABLE in lines[-1]


def test_being_offline_is_told_apart_from_an_unusable_folder(monkeypatch, cache):
    import requests

    def offline(*args, **options):
        raise requests.ConnectionError

    monkeypatch.setattr(requests, "get", offline)
    with pytest.raises(DownloadError, match="no connection"):
        load_dataset("NHANES")
    cache.rmdir()
    cache.write_text("a file")
    with pytest.raises(DownloadError, match="folder can't be used"):
        load_dataset("NHANES")
