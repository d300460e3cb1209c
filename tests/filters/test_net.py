"""curl and wget against a server on loopback, and `rtk json` and `rtk log`."""

import json
import random
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.filters.captures import select
from tests.filters.services import Service
from tests.support import sh

ROWS = {"rows": [{"id": n, "text": "two  spaces"} for n in range(3000)], "next": "after-2999"}
BODIES = {
    "/exact": b'{\n  "n": 1.10,\n  "n": 1e3,\n  "s": "\\u00e9 \\/"\n}',
    "/rows": json.dumps(ROWS, indent=2).encode(),
    "/one-line": json.dumps(ROWS).encode(),
    "/binary": b"{\n  " + random.Random(1).randbytes(200_000) + b"\x1b[31m",
    "/text": b'12345 settings:\n{\n  "a": 1\n}\n\n\n\x1b[31mred\r\n',
}
BODIES["/slow"] = BODIES["/rows"]


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        body = BODIES.get(self.path, b'{"error": "gone"}')
        self.send_response(200 if self.path in BODIES else 302 if self.path == "/moved" else 404)
        self.send_header("Location", "/exact")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:50_000])
        time.sleep(2.2 * (self.path == "/slow"))
        self.wfile.write(body[50_000:])

    def log_message(self, *args):
        pass


@pytest.fixture
def web(home, project):
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        service = Service(home, server.server_port)
        service.env["URL"] = f"http://127.0.0.1:{server.server_port}"
        yield service
        server.shutdown()


@pytest.mark.parametrize(
    ("command", "condensed"),
    [
        ("curl -sSL u", True),
        ("curl -d -N u", True),
        ("curl -sN u", False),
        ("curl --no-buffer u", False),
        ("curl --trace-ascii - u", False),
        ("wget -qO- u", True),
        ("wget -nv u", True),
        ("wget -O - u", False),
        ("wget -b u", False),
    ],
)
def test_select(command, condensed):
    assert (select(command.split()) is not None) == condensed


@pytest.mark.needs("curl", "wget")
@pytest.mark.parametrize("client", ["curl", "curl -s", "curl -#", "wget -qO-"])
def test_json_keeps_its_values_as_written(web, client):
    assert web.both(f"{client} $URL/exact")[1] == '{"n":1.10,"n":1e3,"s":"\\u00e9 \\/"}\n'


@pytest.mark.needs("curl")
@pytest.mark.parametrize("path", ["/rows", "/one-line"])
def test_the_meter_is_taken_out_of_the_middle_of_a_body(web, path):
    bare, short = web.both(f"curl $URL{path}")
    assert "% Total" in bare
    assert json.loads(short) == ROWS


@pytest.mark.needs("curl")
def test_a_body_that_pauses_is_still_the_same_json(web):
    assert json.loads(web.run("rtk curl -s $URL/slow").stdout) == ROWS


@pytest.mark.needs("curl")
@pytest.mark.parametrize("path", ["/binary", "/text"])
def test_other_bodies_are_untouched(web, path):
    assert web.run(f"rtk curl -s $URL{path}").stdout == BODIES[path]
    apart = web.run(f"rtk curl $URL{path}", merge=False)
    assert (apart.stdout, apart.stderr) == (BODIES[path], b"")


@pytest.mark.needs("curl")
def test_headers_and_errors_stay(web):
    short = web.both("curl -iL $URL/moved")[1]
    assert all(fact in short for fact in ("302 Found", "Location: /exact", "200 OK", "Date: ", '{"n":1.10,'))
    assert web.both("curl -f $URL/absent")[1].startswith("curl: (22)")
    assert web.both("curl -sw '\\n%{http_code}' $URL/absent")[1] == '{"error":"gone"}\n404'


@pytest.mark.needs("wget")
def test_wget_says_what_was_saved_and_which_address_failed(web):
    short = web.run("rtk wget $URL/binary $URL/absent")
    assert short.returncode == 8
    assert short.stdout.decode().splitlines()[:3] == [
        f"200 saved binary {len(BODIES['/binary'])} bytes",
        f"{web.env['URL']}/absent",
        "ERROR 404: Not Found.",
    ]
    assert (web.project / "binary").read_bytes() == BODIES["/binary"]
    assert "  Location: /exact" in web.both("wget -S $URL/exact")[1]


@pytest.mark.parametrize("source", ["in", "- < in", "< in", "-- -odd"])
def test_rtk_json_and_log_read_a_file_or_stdin(project, source):
    for shape, text, expected in (
        ("json", "[\n  1.0\n]\n", "[1.0]\n"),
        ("log", "no route\n" * 9, "no route [x9]\n"),
    ):
        for name in ("in", "-odd"):
            (project / name).write_text(text)
        assert sh(f"rtk {shape} {source}").stdout == expected


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [("--help", 0, "usage: rtk json"), ("--depth x", 2, "--depth"), ("a b", 2, "one file"), ("absent", 1, "absent")],
)
def test_rtk_json_explains_itself(project, words, status, message):
    done = sh(f"rtk json {words}")
    assert (done.returncode, message in done.stdout) == (status, True)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--keys-only", '{users:[{id:num,name?:str|null} x3],"a b":{c:{d:bool}}}'),
        ("--keys-only -d 1", '{users:[… x3],"a b":{…}}'),
        ("--depth 3", '{"users":[{"id":1.10,"name":"é"},{"id":2,"name":null},{"id":3}],"a b":{"c":{"d":true}}}'),
        ("-d 1", '{"users":[…3],"a b":{…1}}'),
    ],
)
def test_rtk_json_gives_less_when_asked(project, options, expected):
    document = '{"users": [{"id": 1.10, "name": "é"}, {"id": 2, "name": null}, {"id": 3}], "a b": {"c": {"d": true}}}'
    assert sh(f"rtk json {options}", stdin=f"\ufeff{document}\r\n").stdout == f"{expected}\n"


def test_what_is_not_json_has_no_keys(project):
    assert sh("rtk json --keys-only", stdin='{"a": 1,\n').stdout == '{"a": 1,\n'
