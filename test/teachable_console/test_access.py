import base64
import http.client

import cv2
import numpy as np
import pytest

from teachable_console.server.access import announcement, links
from teachable_console.server.running import listen

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": base64.b64encode(bytes(16)).decode(),
}


def get(console, path, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", console.port)
    connection.request("GET", path, headers=headers)
    response = connection.getresponse()
    connection.close()
    return response


def test_it_refuses_other_sites_and_names(start_console):
    console = start_console()
    own = f"127.0.0.1:{console.port}"
    for path, extra, accepted in (("/", {}, 200), ("/api/socket", UPGRADE, 101)):
        assert get(console, path, Origin=f"http://{own}", **extra).status == accepted
        assert get(console, path, Host="localhost:9000", **extra).status == accepted  # Through a tunnel.
        for origin in ("http://site.invalid", "null", "http://127.0.0.1:1", f"http://{own}.site.invalid"):
            assert get(console, path, Origin=origin, **extra).status == 403
        for host in ("site.invalid", "localhost.site.invalid", "192.0.2.1", "[", ""):
            assert get(console, path, Host=host, Origin=f"http://{host}", **extra).status == 403
    assert console.request("api/labels", b"{}", Origin="http://site.invalid")[0] == 403
    assert "default-src 'self'" in get(console, "/").getheader("Content-Security-Policy")


def test_off_loopback_everything_needs_the_token(start_console):
    console = start_console(host="robot.invalid")
    query = "?" + console.link.partition("?")[2]
    for path in ("/", "/main.js", "/api/views/1", "/api/lessons", "/api/socket", "/nothing"):
        for wrong in ("", "?token=", "?token=%C3%A9", query[:-1]):
            assert get(console, path + wrong).status == 401
    assert get(console, "/api/socket", **UPGRADE).status == 401
    assert console.request("api/labels", b"{}")[0] == 401
    assert get(console, "/" + query, Host="site.invalid").status == 403

    entry = get(console, "/" + query, Host="robot.invalid")
    cookie = entry.getheader("Set-Cookie")
    assert (entry.status, entry.getheader("Location"), "HttpOnly" in cookie) == (303, "./", True)
    assert get(console, "/api/socket", Cookie=cookie.partition(";")[0], **UPGRADE).status == 101
    assert console.request("api/labels" + query, b"{}")[0] == 200
    assert query not in start_console(name="other", host="robot.invalid").link


def test_it_serves_no_file_but_the_page(start_console):
    console = start_console()
    assert "javascript" in get(console, "/live/page.js").getheader("Content-Type")
    for path in ("/../console.py", "/live/../../console.py", "/%2e%2e/console.py", "/live", "/api/views/x"):
        assert get(console, path).status == 404


def test_the_qr_code_holds_the_link():
    (link,) = links("robot.invalid", 8642, "a_token")
    rows = [line for line in announcement([link]).splitlines() if "█" in line]
    light = [[character in halves for character in row] for row in rows for halves in ("█▀", "█▄")]
    image = np.pad(np.kron(np.array(light, np.uint8) * 255, np.ones((8, 8), np.uint8))[:-8], 16, "maximum")
    assert cv2.QRCodeDetector().detectAndDecode(image)[0] == "http://robot.invalid:8642/?token=a_token"
    assert announcement(links("::1", 1, "")) == "The console is at http://[::1]:1/"
    assert not any("0.0.0.0" in link for link in links("0.0.0.0", 1, "a_token"))


def test_a_busy_port_is_named():
    with listen("127.0.0.1", 0) as first, pytest.raises(OSError, match="is not free"):
        listen("127.0.0.1", first.getsockname()[1])
