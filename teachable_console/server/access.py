"""Who may use the console, which shows a camera in someone's home, and by which links."""

from __future__ import annotations

import hashlib
import io
import ipaddress
import secrets
import socket
import ssl
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from aiohttp import web

from teachable_console.server.keys import tls_in, token_in

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Access:
    """Only a request with `token` may. Off loopback, it travels over `tls`. Both are kept in `folder`."""

    def __init__(self, host: str, folder: Path) -> None:
        self.host, self.on_loopback = host, is_loopback(host)
        machine = socket.gethostname().lower()
        self._names = {host.lower(), machine, f"{machine}.local"}
        self.token = token_in(folder)
        self.tls: ssl.SSLContext | None = None
        if not self.on_loopback:
            self.tls, self._fingerprint = tls_in(folder, self._names)
        digest = hashlib.sha256(self.token.encode()).hexdigest()
        self._cookie = f"teachable-{digest[:8]}"  # Consoles on two ports share their cookies.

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

    def links(self, port: int) -> list[str]:
        """Return one link, or for a server that listens on every address, one for each network."""
        hosts, scheme = [self.host], "http" if self.on_loopback else "https"
        if self.host in ("", "0.0.0.0", "::"):
            import psutil

            addresses = [address for each in psutil.net_if_addrs().values() for address in each]
            ours = [each.address for each in addresses if each.family == socket.AF_INET]
            hosts = [address for address in ours if not is_loopback(address) and self.host != "::"]
            hosts = hosts or [socket.gethostname()]
        return [
            f"{scheme}://{f'[{name}]' if ':' in name else name}:{port}/?token={self.token}" for name in hosts
        ]

    def announcement(self, port: int) -> str:
        """Return what to print at the start. A link for other devices also comes as a QR code."""
        links = self.links(port)
        text = "The console is at " + "\n            or at ".join(links)
        text += "\nWhoever has the link can see the camera and change the lessons."
        if self.on_loopback:
            return text
        import qrcode

        code, drawn = qrcode.QRCode(border=2), io.StringIO()
        code.add_data(links[0])
        code.print_ascii(drawn, invert=True)
        advice = "A browser may warn of the certificate once. Accept it if its SHA-256 is"
        return f"{text}\n{advice}\n{self._fingerprint}\n{drawn.getvalue()}"

    def _check(self, request: web.Request) -> web.Response | None:
        """Return what is sent in place of what was asked for, if anything."""
        host = request.headers.get("Host", "")
        if not self._is_ours(host):
            return web.Response(status=403, text="Open the console by the link that it printed.")
        if request.headers.get("Origin", f"http://{host}") not in (f"http://{host}", f"https://{host}"):
            return web.Response(status=403, text="The console takes no request from another site.")
        given = request.query.get("token") or request.cookies.get(self._cookie, "")
        if not secrets.compare_digest(given.encode(errors="replace"), self.token.encode()):
            return web.Response(status=401, text="Open the link that the console printed, with its token.")
        if request.path == "/" and "token" in request.query:  # It leaves the address bar for a cookie.
            response = web.Response(status=303, headers={"Location": "./"})
            response.set_cookie(
                self._cookie, self.token, httponly=True, secure=request.secure, samesite="Lax"
            )
            return response
        return None

    def _is_ours(self, host: str) -> bool:
        """A foreign site can make its own name lead here (DNS rebinding), but not a bare address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        return is_loopback(name) or (not self.on_loopback and (name in self._names or bool(_address(name))))


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    with suppress(ValueError):
        return ipaddress.ip_address(host)
    return None
