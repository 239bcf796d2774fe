"""Who may use the console, which shows a camera in someone's home, and by which links."""

from __future__ import annotations

import io
import ipaddress
import secrets
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from urllib.parse import urlsplit

from aiohttp import web

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Access:
    """On loopback, every program of this machine may. On any other `host`, only one that has `token`."""

    def __init__(self, host: str) -> None:
        self.token = "" if is_loopback(host) else secrets.token_urlsafe(18)
        machine = socket.gethostname().lower()
        self._names = {host.lower(), machine, f"{machine}.local"}
        self._cookie = f"teachable-{secrets.token_hex(4)}"  # Consoles on two ports share their cookies.

    def guard(self, app: web.Application) -> None:
        @web.middleware
        async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
            instead = self._check(request)  # In some versions of aiohttp, a response is false.
            return await handler(request) if instead is None else instead

        async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
            response.headers.update(_HEADERS)
            response.headers.setdefault("Cache-Control", "no-cache")

        app.middlewares.append(check)
        app.on_response_prepare.append(add_headers)

    def _check(self, request: web.Request) -> web.Response | None:
        """Return what is sent in place of what was asked for, if anything."""
        host = request.headers.get("Host", "")
        if not self._is_ours(host):
            return web.Response(status=403, text="Open the console by the link that it printed.")
        if request.headers.get("Origin", f"http://{host}") not in (f"http://{host}", f"https://{host}"):
            return web.Response(status=403, text="The console takes no request from another site.")
        if not self.token:
            return None
        given = request.query.get("token") or request.cookies.get(self._cookie, "")
        if not secrets.compare_digest(given.encode(errors="replace"), self.token.encode()):
            return web.Response(status=401, text="Open the link that the console printed, with its token.")
        if request.path == "/" and "token" in request.query:  # It leaves the address bar for a cookie.
            response = web.Response(status=303, headers={"Location": "./"})
            response.set_cookie(self._cookie, self.token, httponly=True, samesite="Lax")
            return response
        return None

    def _is_ours(self, host: str) -> bool:
        """A foreign site can make its own name lead here (DNS rebinding), but not a bare address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        return is_loopback(name) or (bool(self.token) and (name in self._names or bool(_address(name))))


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    with suppress(ValueError):
        return ipaddress.ip_address(host)
    return None


def links(host: str, port: int, token: str) -> list[str]:
    """Return one link, or for a server that listens on every address, one for each network."""
    hosts = [host]
    if host in ("", "0.0.0.0", "::"):
        import psutil

        addresses = [address for each in psutil.net_if_addrs().values() for address in each]
        ours = [each.address for each in addresses if each.family == socket.AF_INET]
        hosts = [address for address in ours if not is_loopback(address) and host != "::"]
        hosts = hosts or [socket.gethostname()]
    query = f"?token={token}" if token else ""
    return [f"http://{f'[{name}]' if ':' in name else name}:{port}/{query}" for name in hosts]


def announcement(links: list[str]) -> str:
    """Return what to print at the start. A link for other devices also comes as a QR code."""
    text = "The console is at " + "\n            or at ".join(links)
    if "?" not in links[0]:
        return text
    import qrcode

    code, drawn = qrcode.QRCode(border=2), io.StringIO()
    code.add_data(links[0])
    code.print_ascii(drawn, invert=True)
    return f"{text}\nWhoever has the link can see the camera and change the lessons.\n{drawn.getvalue()}"
