"""Where the bridge may listen. It binds the very address that was checked, and never a name."""

import fcntl
import ipaddress
import os
import shutil
import socket
import struct
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address
from pathlib import Path

from timeless.errors import UnusableInput

Address = IPv4Address | IPv6Address
_TAILNET = [ipaddress.ip_network(each) for each in ("100.64.0.0/10", "fd7a:115c:a1e0::/48")]
_MACOS_APP = "/Applications/Tailscale.app/Contents/MacOS"
_SIOCGIFADDR = 0x8915


def _reported() -> Iterator[str]:
    if program := shutil.which("tailscale", path=os.pathsep.join([*os.get_exec_path(), _MACOS_APP])):
        with suppress(OSError, subprocess.SubprocessError):
            yield from subprocess.run([program, "ip"], capture_output=True, text=True, timeout=10).stdout.split()
    for name in (each for _, each in socket.if_nameindex() if each.startswith("tailscale")):
        with suppress(OSError), socket.socket() as asking:
            yield socket.inet_ntoa(fcntl.ioctl(asking, _SIOCGIFADDR, struct.pack("256s", name.encode()))[20:24])
        with suppress(OSError):
            rows = map(str.split, Path("/proc/net/if_inet6").read_text().splitlines())
            yield from (str(IPv6Address(int(each[0], 16))) for each in rows if each[-1] == name)


def _of_tailscale() -> list[Address]:
    """Carriers and clouds use its range too, so an address counts only if Tailscale has it."""
    found = []
    for each in _reported():
        with suppress(ValueError):
            found.append(ipaddress.ip_address(each))
    return [each for each in found if any(each in network for network in _TAILNET)]


def allowed(host: str) -> Address:
    spelt = host.strip().lower()
    if spelt == "tailscale":
        if found := _of_tailscale():
            return found[0]
        raise UnusableInput("this machine has no Tailscale address: is Tailscale up?")
    try:
        address = ipaddress.ip_address({"localhost": "127.0.0.1"}.get(spelt, spelt.removeprefix("[").removesuffix("]")))
    except ValueError:
        raise UnusableInput(
            f"the bridge won't listen on {host!r}: give a loopback or Tailscale address in full, or `tailscale`"
        ) from None
    address = getattr(address, "ipv4_mapped", None) or address
    if "%" not in spelt and address.is_loopback:
        return address
    if not any(address in network for network in _TAILNET):
        raise UnusableInput(f"the bridge won't listen on {host}: it takes only a loopback or a Tailscale address")
    if address not in _of_tailscale():
        raise UnusableInput(f"the bridge won't listen on {host}: Tailscale hasn't given it to this machine")
    return address


def url(address: Address, port: int) -> str:
    return f"http://{f'[{address}]' if address.version == 6 else address}:{port}"


def listening(address: Address, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (str(address), port), family=socket.AF_INET6 if address.version == 6 else socket.AF_INET
        )
    except OSError as error:
        raise UnusableInput(
            f"the bridge can't listen on {url(address, port)}: {os.strerror(error.errno or 0)}"
        ) from None
