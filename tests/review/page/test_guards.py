import socket

import pytest
from at_the_page import ORIGIN, TOKEN

from posonly import Review
from posonly.review.page.guards import LARGEST_REQUEST


def addresses(app, method):
    values = {"goal": "count", "row": 0, "filename": "page.js"}
    rules = [rule for rule in app.url_map.iter_rules() if method in rule.methods]
    return [rule.build(values, append_unknown=False)[1] for rule in rules]


def test_every_address_needs_the_token(claims_page):
    stranger = claims_page.app.test_client()
    stranger.set_cookie("posonly-80", "a guess, ünïcode")
    for method in ("GET", "POST"):
        for address in [*addresses(claims_page.app, method), "/nothing", "/?token=", "/?token=é"]:
            for client in (claims_page.app.test_client(), stranger):
                response = client.open(address, method=method, headers={"Origin": ORIGIN})
                assert response.status_code == 403, address
                assert "Set-Cookie" not in response.headers
    assert len(addresses(claims_page.app, "POST")) > 4
    assert Review.open("rev").rounds().empty


def test_the_token_becomes_a_cookie_that_scripts_cannot_read(claims_page):
    response = claims_page.app.test_client().get(f"/?token={TOKEN}", base_url=f"{ORIGIN}:9000")
    assert response.location == "/"
    assert response.headers["Set-Cookie"].startswith("posonly-9000=")
    assert "HttpOnly" in response.headers["Set-Cookie"]


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *[(host, 302) for host in ("127.0.0.1:8642", "localhost:9000", "[::1]:1", "LOCALHOST")],
        *[(host, 403) for host in ("a.example", "localhost.a.example", "127.0.0.1.a.example:80")],
        *[(host, 403) for host in ("localhost:80@a.example", "0.0.0.0:8642", "")],
    ],
)
def test_only_a_loopback_name_is_answered_even_with_the_token(claims_page, host, status):
    client = claims_page.app.test_client(use_cookies=False)
    assert client.get(f"/?token={TOKEN}", headers={"Host": host}).status_code == status


def test_a_write_must_come_from_the_page_itself(claims_page):
    others = ["http://a.example", f"{ORIGIN}:8000", "https://localhost", "null"]
    for headers in [{}, *({"Origin": origin} for origin in others)]:
        for address in addresses(claims_page.app, "POST"):
            response = claims_page.client.post(address, data={"n": 5}, headers=headers)
            assert response.status_code == 403
    assert Review.open("rev").rounds().empty
    assert claims_page.post("/review/count/draw", n=5).status == 200


@pytest.mark.parametrize("address", ["/status", "/report", "/nothing"])
def test_no_page_may_be_framed_or_kept(claims_page, address):
    headers = claims_page.client.get(address).headers
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
    assert (headers["X-Frame-Options"], headers["Cache-Control"]) == ("DENY", "no-store")


def test_the_longest_note_fits_and_a_larger_request_is_refused(claims_page):
    screen = claims_page.get("/review/find")
    assert screen.answer("yes", note="x" * LARGEST_REQUEST).status == 413
    assert "more than 20,000 characters" in screen.answer("yes", note="x" * 20_001).text
    assert Review.open("rev").history().empty
    assert screen.answer("yes", note="\N{HONEYBEE}" * 20_000).status == 200


def test_a_busy_port_and_a_missing_folder_are_named(run):
    run.start()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}: it is in use" in run.refused(f"serve rev --port {port}")
    assert "give a number up to 65535" in run.refused("serve rev --port 70000")
    assert "there is no such folder" in run.refused("serve nowhere --port 0")
