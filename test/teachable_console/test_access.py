import base64
import hashlib
import http.client
import ssl

import cv2
import numpy as np
import pytest

from teachable_console.server.access import Access
from teachable_console.server.running import listen
from teachable_core.memory.folder import CERTIFICATE_FILE, TOKEN_FILE

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": base64.b64encode(bytes(16)).decode(),
}


def get(console, path, token=True, **headers):
    if console.access.tls:
        connection = http.client.HTTPSConnection("127.0.0.1", console.port, context=trusting(console))
    else:
        connection = http.client.HTTPConnection("127.0.0.1", console.port)
    connection.request("GET", path + console.query * token, headers=headers)
    response = connection.getresponse()
    connection.close()
    return response


def trusting(console):
    context = ssl.create_default_context(cafile=console.robot.memory_dir / CERTIFICATE_FILE)
    context.check_hostname, context.verify_flags = False, ssl.VERIFY_X509_PARTIAL_CHAIN
    return context


def test_it_refuses_other_sites_and_names(start_console):
    console = start_console()
    own = f"127.0.0.1:{console.port}"
    for path, extra, accepted in (("/main.js", {}, 200), ("/api/socket", UPGRADE, 101)):
        assert get(console, path, Origin=f"http://{own}", **extra).status == accepted
        assert get(console, path, Host="localhost:9000", **extra).status == accepted  # Through a tunnel.
        for origin in ("http://site.invalid", "null", "http://127.0.0.1:1", f"http://{own}.site.invalid"):
            assert get(console, path, Origin=origin, **extra).status == 403
        for host in ("site.invalid", "localhost.site.invalid", "192.0.2.1", "[", ""):
            assert get(console, path, Host=host, Origin=f"http://{host}", **extra).status == 403
    assert console.request("api/labels", b"{}", Origin="http://site.invalid")[0] == 403
    assert "default-src 'self'" in get(console, "/main.js").getheader("Content-Security-Policy")


@pytest.mark.parametrize("host", ["127.0.0.1", "robot.invalid"])
def test_everything_needs_the_token(start_console, host):
    console = start_console(host=host)
    assert console.link.endswith(console.query)
    for path in ("/", "/main.js", "/api/views/1", "/api/lessons", "/api/labels", "/api/socket", "/nothing"):
        for wrong in ("", "?token=", "?token=%C3%A9", console.query[:-1]):
            assert get(console, path + wrong, token=False).status == 401
    assert get(console, "/api/socket", token=False, **UPGRADE).status == 401
    assert get(console, "/", Host="site.invalid").status == 403

    entry = get(console, "/", Host=host)
    cookie = entry.getheader("Set-Cookie")
    assert (entry.status, entry.getheader("Location"), "HttpOnly" in cookie) == (303, "./", True)
    assert ("Secure" in cookie) == (host == "robot.invalid")
    console.serving.close()
    console.access = Access(host, console.robot.memory_dir)  # As at the next start.
    console.serve()
    assert get(console, "/api/socket", token=False, Cookie=cookie.partition(";")[0], **UPGRADE).status == 101
    assert console.query not in start_console(name="other", host=host).link


def test_off_loopback_it_speaks_only_tls_with_the_certificate_that_it_announces(start_console):
    console = start_console(host="robot.invalid")
    assert console.link.startswith("https://robot.invalid:")
    with pytest.raises(OSError):
        console.request("api/labels", b"{}")
    served = ssl.PEM_cert_to_DER_cert(ssl.get_server_certificate(("127.0.0.1", console.port)))
    assert hashlib.sha256(served).digest().hex(":").upper() in console.access.announcement(console.port)
    assert not any(path.stat().st_mode & 0o077 for path in console.robot.memory_dir.iterdir())


@pytest.mark.parametrize("name", [TOKEN_FILE, CERTIFICATE_FILE])
def test_a_spoilt_key_is_named(tmp_path, name):
    (tmp_path / name).write_text("abc")
    with pytest.raises(OSError, match=f"{name} .*Delete the file"):
        Access("robot.invalid", tmp_path)


def test_it_serves_no_file_but_the_page(start_console):
    console = start_console()
    assert "javascript" in get(console, "/live/page.js").getheader("Content-Type")
    for path in ("/../console.py", "/live/../../console.py", "/%2e%2e/console.py", "/live", "/api/views/x"):
        assert get(console, path).status == 404


def test_the_qr_code_holds_the_link(tmp_path):
    (tmp_path / TOKEN_FILE).write_bytes(b"\xef\xbb\xbfa_token_of_my_own\r\n")
    query = "/?token=a_token_of_my_own"
    rows = [line for line in Access("robot.invalid", tmp_path).announcement(8642).splitlines() if "█" in line]
    light = [[character in halves for character in row] for row in rows for halves in ("█▀", "█▄")]
    image = np.pad(np.kron(np.array(light, np.uint8) * 255, np.ones((8, 8), np.uint8))[:-8], 16, "maximum")
    assert cv2.QRCodeDetector().detectAndDecode(image)[0] == f"https://robot.invalid:8642{query}"
    assert Access("::1", tmp_path).links(1) == [f"http://[::1]:1{query}"]
    assert not any("0.0.0.0" in link for link in Access("0.0.0.0", tmp_path).links(1))


def test_a_busy_port_is_named():
    with listen("127.0.0.1", 0) as first, pytest.raises(OSError, match="is not free"):
        listen("127.0.0.1", first.getsockname()[1])
