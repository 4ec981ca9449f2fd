import mimetypes

import pytest

from survquery.study import Study
from survquery.web import create_app
from tests.web.pages import SECRET, Caller


def addresses(app, method):
    """An address for each route, with the list's number filled in."""
    urls = app.url_map.bind("localhost")
    rules = [
        rule for rule in app.url_map.iter_rules() if method in rule.methods and rule.endpoint != "static"
    ]
    values = {"number": 1, "kind": "csv"}
    return [
        urls.build(r.endpoint, {name: values[name] for name in r.arguments}, method=method) for r in rules
    ]


@pytest.mark.parametrize("shown", ["", "?secret=", "?secret=wrong", "?secret=é"])
def test_without_the_secret_no_route_shows_anything(study, shown):
    app = create_app(study, SECRET)
    for method in ("GET", "POST"):
        for address in addresses(app, method):
            response = app.test_client().open(address + shown, method=method)
            assert response.status_code == 403, address
            assert "555-" not in response.text
            assert "Set-Cookie" not in response.headers


def test_the_secret_becomes_a_cookie_and_leaves_the_address(study):
    response = (
        create_app(study, SECRET).test_client().get(f"/?secret={SECRET}", base_url="http://127.0.0.1:81")
    )
    assert (response.status_code, response.location) == (303, "/")
    cookie = response.headers["Set-Cookie"]
    assert cookie.startswith("survquery-81=")
    assert "HttpOnly" in cookie
    assert "SameSite=Lax" in cookie
    assert SECRET not in cookie


def test_the_cookie_of_an_earlier_server_opens_nothing(study, caller):
    later = create_app(study, SECRET).test_client()
    later.set_cookie("survquery-80", caller.client.get_cookie("survquery-80").value)
    assert later.get("/lists").status_code == 403


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("127.0.0.1:8750", 303),
        ("LOCALHOST:9", 303),
        ("[::1]:8750", 303),
        ("example.org", 400),
        ("localhost.example.org:8750", 400),
        ("127.0.0.1.example.org", 400),
    ],
)
def test_only_loopback_hosts_are_answered(study, host, status):
    client = create_app(study, SECRET).test_client()
    assert client.get(f"/?secret={SECRET}", headers={"Host": host}).status_code == status


def test_every_change_needs_this_browsers_token(study, caller):
    theirs = Caller(study, app=caller.app).open().form("Save")["fields"]["csrf_token"]
    for address in addresses(caller.app, "POST"):
        for token in ({}, {"csrf_token": theirs}):
            assert caller.client.post(address, data={"n": 1, "after": 1} | token).status_code == 403, address
    assert [worklist.open for worklist in study.worklists()] == [5]


@pytest.mark.parametrize("address", ["/lists/1", "/lists/1.csv", "/nowhere", "/static/page.css"])
def test_nothing_is_stored_framed_or_loaded_from_elsewhere(caller, address):
    with caller.client.get(address) as response:
        policy = response.headers["Content-Security-Policy"]
        assert response.headers["Cache-Control"] == "no-store"
    assert "default-src 'none'" in policy
    assert "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy


def test_a_fault_is_logged_without_its_subject(caller, ids, monkeypatch, caplog):
    def fail(self, id):
        raise KeyError(id)

    monkeypatch.setattr(Study, "subject", fail)
    page = caller.open("/subject", id="P-31415")
    assert page.status == 500
    assert "KeyError" in caplog.text
    assert "31415" not in caplog.text + page.text


@pytest.mark.parametrize("address", ["/lists/9", f"/lists/{10**30}", "/lists/9.csv", "/lists/1/undo"])
def test_a_wrong_address_gets_a_plain_page(caller, address):
    page = caller.open(address)
    assert page.status in (404, 405)
    assert "There is no" in page.text


def test_a_study_that_has_gone_is_named(study, caller):
    study.path.unlink()
    page = caller.open()
    assert page.status == 503
    assert "There is no study at" in page.text


@pytest.mark.parametrize(("name", "kind"), [("page.js", "text/javascript"), ("page.css", "text/css")])
def test_script_and_style_have_their_types_whatever_the_system_says(study, monkeypatch, name, kind):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, name.removeprefix("page"), "text/plain")
    assert mimetypes.guess_type(name)[0] == "text/plain"
    with create_app(study, SECRET).test_client().get(f"/static/{name}") as response:
        assert response.mimetype == kind
