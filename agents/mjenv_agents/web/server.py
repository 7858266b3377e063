"""The routes of `mjenv play`. None takes a path or a name of anything to load."""

import contextlib
import secrets
from collections.abc import Awaitable, Callable
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from pydantic import BaseModel, StrictInt

from mjenv._util.validation import InputError
from mjenv.records.record import Record
from mjenv_agents.web import html
from mjenv_agents.web.game import Game, StaleError

MAX_BODY = 1024

_NO_TURN = -1
_HEADERS = {
    "Cache-Control": "no-store",
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
}


class _Turn(BaseModel):
    turn: StrictInt
    server: str  # the one that sent the page


class _Move(_Turn):
    action: StrictInt


def _refusal(status: int, reason: str, **more: Any) -> Response:
    return JSONResponse({"error": reason} | more, status)


def _download(name: str, records: list[Record]) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(
        "".join(x._text for x in records), headers=headers, media_type="application/jsonl"
    )


def _objection(request: Request, hosts: set[str]) -> Response | None:
    """Refuses a request that another site made a browser send, or one that is too long."""
    headers, hostname = request.headers, None
    with contextlib.suppress(ValueError):
        hostname = request.url.hostname if "host" in headers else None
    if hostname not in hosts:
        return _refusal(403, "This server does not answer to that host name.")
    is_own = headers.get("origin") in (None, f"http://{headers['host']}")
    is_link = request.url.path == "/" and headers.get("sec-fetch-mode") == "navigate"
    if not is_own or (headers.get("sec-fetch-site") in ("cross-site", "same-site") and not is_link):
        return _refusal(403, "Requests from other origins are refused.")
    length = headers.get("content-length", "")
    if request.method == "POST" and not (length.isdecimal() and int(length) <= MAX_BODY):
        return _refusal(413, f"A request must state its length, of at most {MAX_BODY} bytes.")
    return None


def application(game: Game, title: str, hosts: set[str]) -> FastAPI:
    """The handlers never wait, so requests reach the game one at a time."""
    app = FastAPI(docs_url=None, redoc_url=None, openapi_url=None)
    identity = secrets.token_hex(8)
    page = html.page("play", title, game.rules, identity)

    def own(request: _Turn) -> int:
        """Keeps a page that is older than this server from moving in a game that it never saw."""
        return request.turn if request.server == identity else _NO_TURN

    @app.middleware("http")
    async def guard(request: Request, handle: Callable[[Request], Awaitable[Response]]) -> Response:
        response = _objection(request, hosts) or await handle(request)
        response.headers.update(_HEADERS | {"X-Mjenv-Server": identity})
        return response

    @app.exception_handler(InputError)
    async def refuse_move(_: Request, error: InputError) -> Response:
        return _refusal(409 if isinstance(error, StaleError) else 422, str(error), view=game.view())

    @app.exception_handler(RequestValidationError)
    async def refuse_request(_: Request, error: RequestValidationError) -> Response:
        return _refusal(400, "Send JSON with a whole number for `turn` and, in a move, `action`.")

    @app.get("/")
    async def show_page() -> Response:
        return HTMLResponse(page)

    @app.get("/api/view")
    async def view() -> dict[str, Any]:
        return {"view": game.view()}

    @app.post("/api/move")
    async def move(request: _Move) -> dict[str, Any]:
        game.move(own(request), request.action)
        return {"view": game.view()}

    @app.post("/api/next")
    async def go_on(request: _Turn) -> dict[str, Any]:
        game.go_on(own(request))
        return {"view": game.view()}

    @app.post("/api/hint")
    async def hint(request: _Turn) -> dict[str, Any]:
        return {"hint": game.hint(own(request)), "advice": game.advice(), "view": game.view()}

    @app.get("/record.jsonl")
    async def record() -> Response:
        return _download("mjenv-game.jsonl", [game.record()])

    @app.get("/records.jsonl")
    async def records() -> Response:
        return _download("mjenv-games.jsonl", game.records())

    return app
