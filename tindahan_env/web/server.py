"""Serve the application to this computer alone."""

import logging
import socket
from typing import Any

import waitress
from flask import Flask

from tindahan_env.support import limits
from tindahan_env.support.errors import InputError


def listening(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0]
        raise InputError(f"Cannot listen on port {port}: {cause}. Choose another with --port.") from None


def make_server(app: Flask, listener: socket.socket) -> Any:
    """waitress reads a whole request before the application sees it, so it needs a bound of its own."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns whenever a request waits for a thread
    return waitress.create_server(
        app, sockets=[listener], threads=8, max_request_body_size=2 * limits.FILE_BYTES, max_request_header_size=65_536
    )
