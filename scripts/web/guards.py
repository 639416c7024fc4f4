"""Keeping other sites out. Any page that the user has open can send requests to loopback."""

from collections.abc import Awaitable, Callable

from fastapi import FastAPI, Request, Response
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import PlainTextResponse

LOOPBACK = "127.0.0.1"
_POLICY = "Content-Security-Policy"
_HEADERS = {
    _POLICY: "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
# A report may have come from anyone, so it runs no script and has no origin.
REPORT_HEADERS = {
    _POLICY: "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
}


def guard(app: FastAPI) -> None:
    app.middleware("http")(_own_pages_only)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=[LOOPBACK, "localhost"])  # against DNS rebinding


async def _own_pages_only(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
    if _is_foreign(request):
        return PlainTextResponse("Requests from other sites are refused. Type the address yourself.", 403)
    response = await answer(request)
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def _is_foreign(request: Request) -> bool:
    """An image's request has no Origin, but browsers say where it is from. Any link may lead to the start."""
    own = f"http://{request.headers['host']}"
    if request.headers.get("origin", own) != own:
        return True
    return (
        request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        and request.url.path != "/"
    )
