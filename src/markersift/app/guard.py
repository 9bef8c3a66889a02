"""Who may use the page: only a browser that was given the token, and only from the page itself."""

import secrets

from flask import Flask, Response, request

_OWN_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; form-action 'self'; "
    "frame-ancestors 'none'; base-uri 'none'"
)
RESULTS_POLICY = (
    "sandbox allow-scripts allow-downloads; default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; "
    "img-src data:; frame-ancestors 'self'"
)
"""A report has its own script, so it is shut off from the page and from the network."""


def guard(site: Flask, port: int, token: str) -> None:
    """Refuse every other request. The token comes in the address once, and in a cookie from then on."""
    cookie = f"markersift-{port}"  # Browsers share cookies between ports.
    hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}

    def is_token(given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(), token.encode())

    @site.before_request
    def refuse_strangers() -> Response | None:
        host = request.headers.get("Host")
        if host not in hosts or request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            return Response("This page answers only at its own address.", 403, mimetype="text/plain")
        if not is_token(request.args.get("token", request.cookies.get(cookie))):
            text = "Open the whole address that 'markersift app' printed. It is new each time that the command starts."
            return Response(text, 403, mimetype="text/plain")
        return None

    @site.after_request
    def add_headers(response: Response) -> Response:
        if response.status_code != 403 and is_token(request.args.get("token")):
            response.set_cookie(cookie, token, httponly=True, samesite="Strict")
        response.headers.setdefault("Content-Security-Policy", _OWN_POLICY)
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"
        response.headers["Cache-Control"] = "no-store"
        return response
