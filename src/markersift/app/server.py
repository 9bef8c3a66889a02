"""Starting the page's server, on this computer only."""

import logging
import secrets
import socket
import threading
import webbrowser

from markersift.app.settings import AppSettings
from markersift.errors import InputError
from markersift.extras import import_optional

_LOOPBACK = "127.0.0.1"


def serve(settings: AppSettings) -> None:
    """Print the page's address, and answer until interrupted. Studies that are running then carry on."""
    waitress = import_optional("waitress", "app")
    import_optional("flask", "app")
    from markersift.app.site import make_site

    try:
        listener = socket.create_server((_LOOPBACK, settings.port or 0))
    except OSError as error:
        text = f"Cannot listen on port {settings.port}: {error.strerror}. Choose another --port, or leave it out."
        raise InputError(text, option="port") from None
    port = listener.getsockname()[1]
    token = secrets.token_urlsafe()
    site = make_site(settings.folder.expanduser().resolve(), port, token)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # It warns whenever a request has to wait.
    server = waitress.create_server(site, sockets=[listener], max_request_body_size=site.config["MAX_CONTENT_LENGTH"])

    address = f"http://{_LOOPBACK}:{port}/?token={token}"
    print("Open this address in your browser. Ctrl+C stops the page.", address, sep="\n", flush=True)
    if not settings.no_browser:
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    server.run()
