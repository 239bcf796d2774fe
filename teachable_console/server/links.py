"""The links that open the console."""

from __future__ import annotations

import io
import socket

from teachable_console.server.access import is_loopback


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
