"""Who may ask, and what a browser may do with the answer. Every request passes through here."""

import hmac
import re
import threading

from flask import Flask, Response, abort, g, request

LOOPBACK = "127.0.0.1"
UPLOAD_BYTES = 2**30
UPLOAD_FILES = 1000
QUERY_CHARACTERS = 20_000
QUERY_SECONDS = 30
QUERY_MEMORY = "2GB"

# Another name for this address is a page on the web that has pointed its own name here.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
        "img-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # Under no-referrer, a browser would give our own forms the origin "null".
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def guard(app: Flask, token: str, ticket: str | None = None) -> None:
    """A `ticket` stands for the token once."""
    app.config.update(MAX_CONTENT_LENGTH=UPLOAD_BYTES, MAX_FORM_PARTS=UPLOAD_FILES + 100)
    unused = threading.Lock()

    def is_token(given: str | None, secret: str = token) -> bool:
        return hmac.compare_digest((given or "").encode(errors="replace"), secret.encode())

    @app.before_request
    def admit() -> None:
        host = request.headers.get("Host", "")
        if not _OWN_HOST.fullmatch(host):
            abort(_refusal("The workbench answers only at the address that `dq serve` printed."))
        # "none" is an address that a person typed or bookmarked.
        is_foreign = request.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none")
        given = request.args.get("token")
        is_invited = g.is_invited = is_token(given) or bool(
            ticket and is_token(given, ticket) and unused.acquire(blocking=False)
        )
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}" or (
            is_foreign and not is_invited
        ):
            abort(_refusal("The workbench takes no request from another site."))
        if not (is_invited or is_token(request.cookies.get(cookie_name()))):
            abort(_refusal("Open the address that `dq serve` printed. It is new at each start."))

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")
        if response.status_code != 403 and g.get("is_invited"):
            response.set_cookie(cookie_name(), token, httponly=True, samesite="Strict")
        return response


def cookie_name(purpose: str = "token") -> str:
    """A browser shares cookies between ports, and two projects may be open at once."""
    return f"dq-{purpose}-{request.host.partition(':')[2]}"


def _refusal(reason: str) -> Response:
    """It tells nothing of the project, not even its name."""
    return Response(f"{reason}\n", 403, mimetype="text/plain")
