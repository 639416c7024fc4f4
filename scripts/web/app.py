"""The server's routes, and its faults as answers."""

import tempfile
import threading
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from fastapi import Body, FastAPI, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles

from gamenight.agents.dispatch import AgentFailedError
from gamenight.envs import GamenightError
from gamenight.envs.compiler.jit import is_compiling
from gamenight.envs.core.records import numbered_record
from gamenight.envs.support.errors import WriteError, printable, quote
from gamenight.scripts.play.saving import new_record_file
from gamenight.scripts.web.folder import Listing, served_file
from gamenight.scripts.web.guards import REPORT_HEADERS, guard
from gamenight.scripts.web.open_game import OpenGame, SeatError, StaleError, begin
from gamenight.scripts.web.open_games import OpenGames
from gamenight.scripts.web.roster import Roster
from gamenight.scripts.web.scene import Asked, Scene
from gamenight.training.reports.page import REPORT, review_report, run_report
from gamenight.training.run.metrics import METRICS_FILE

LARGEST_UPLOAD = 16 << 20  # bytes
_STATIC = Path(__file__).with_name("static")
_STATUSES = {StaleError: 409, AgentFailedError: 502, WriteError: 507, GamenightError: 400, OSError: 500}
_CHARTING = threading.Lock()  # Matplotlib is not safe for threads

Where = Annotated[Asked, Query()]


def make_app(agents: Sequence[str] = ()) -> FastAPI:
    """It serves the working folder. `agents` are offered as opponents, and trusted."""
    app = FastAPI(openapi_url=None, max_body_size=LARGEST_UPLOAD)  # FastAPI's own pages would use a CDN
    roster = Roster(agents)
    games = OpenGames(roster)
    _add_start(app, roster)
    _add_play(app, games)
    _add_reports(app, games)
    app.mount("/static", StaticFiles(directory=_STATIC))
    for kind in (*_STATUSES, RequestValidationError):
        app.add_exception_handler(kind, _fault)
    guard(app)
    return app


def _add_start(app: FastAPI, roster: Roster) -> None:
    @app.get("/")
    async def start_page() -> Response:
        return FileResponse(_STATIC / "start.html")

    @app.get("/api/status")
    async def status() -> Response:
        return JSONResponse({"is_compiling": is_compiling()})

    @app.get("/api/start")
    def start() -> Response:
        listing = Listing()
        runs = listing.runs()
        logged = [
            {"name": run["name"], "variant": printable(run["trained"].variant), "steps": run["trained"].steps}
            for run in runs
            if run["has_log"]
        ]
        files = {"records": listing.records(), "runs": logged, "reports": listing.reports()}
        return JSONResponse({"games": roster.games(runs), "largest_upload": LARGEST_UPLOAD} | files)

    @app.post("/api/games")
    def new_game(variant: Annotated[str, Body()], seats: Annotated[list[str], Body()]) -> Response:
        path = begin(roster.game(variant, len(seats)), [name.strip() for name in seats], roster)
        return JSONResponse({"file": path.name})

    @app.post("/api/uploads")
    async def upload(request: Request) -> Response:
        path = await run_in_threadpool(_kept, await request.body())
        return JSONResponse({"file": path.name})


def _kept(upload: bytes) -> Path:
    """Only if its first game is sound."""
    with tempfile.TemporaryDirectory() as folder:
        trial = Path(folder, "upload")
        trial.write_bytes(upload)
        try:
            numbered_record(trial, 1)
        except GamenightError as error:
            raise GamenightError(str(error).replace(str(trial), "the file")) from None
    return new_record_file(Path(), "upload", upload)


def _add_play(app: FastAPI, games: OpenGames) -> None:
    def after(change: Callable[[OpenGame], None], asked: Asked, *turns: str) -> Response:
        with games.using(asked.file, asked.number) as game:
            Scene(game, asked).require(*turns)
            change(game)
            return JSONResponse(Scene(game, asked.model_copy(update={"step": None})).page())

    @app.get("/game")
    async def game_page() -> Response:
        return FileResponse(_STATIC / "game.html")

    @app.get("/api/game")
    def show(asked: Where) -> Response:
        with games.reading(asked.file, asked.number) as game:
            return JSONResponse(Scene(game, asked).page())

    @app.get("/api/hint")
    def hint(asked: Where) -> Response:
        with games.using(asked.file, asked.number) as game:
            return JSONResponse(Scene(game, asked).hint())

    @app.post("/api/move")
    def move(asked: Where, action: Annotated[int, Body(embed=True, strict=True)]) -> Response:
        return after(lambda game: game.move(action), asked, "person")

    @app.post("/api/step")
    def step(asked: Where) -> Response:
        return after(OpenGame.step, asked, "agent")

    @app.post("/api/undo")
    def undo(asked: Where) -> Response:
        return after(OpenGame.undo, asked, "person", "agent")

    @app.post("/api/reseat")
    def reseat(asked: Where, seat: Annotated[int, Body()], agent: Annotated[str, Body()]) -> Response:
        return after(lambda game: game.reseat(seat, agent.strip()), asked, "person", "agent")


def _add_reports(app: FastAPI, games: OpenGames) -> None:
    @app.get("/api/review")
    def review(asked: Where) -> Response:
        with games.using(asked.file, asked.number) as game:
            result = game.review()
        reviewed = result.games[0]
        players = [
            {"seat": one.seat, "mean_loss": one.mean_loss, "luck": one.luck} for one in reviewed.players
        ]
        decisions = [asdict(one) | {"replies": None} for one in reviewed.decisions]
        return JSONResponse({"reviewer": result.reviewer, "players": players, "decisions": decisions})

    @app.get("/review")
    def review_page(asked: Where) -> Response:
        with games.using(asked.file, asked.number) as game:
            result = game.review()
        with _CHARTING:
            return HTMLResponse(review_report(result), headers=REPORT_HEADERS)

    @app.get("/record")
    def record(asked: Where) -> Response:
        with games.using(asked.file, asked.number) as game:
            if not game.record.is_over:
                raise GamenightError("a record shows every secret, so it is given once the game is over")
            return Response(game.record.line(), media_type="application/jsonl")

    @app.get("/report")
    def report(file: str) -> Response:
        path = served_file(file, ".html", "report")
        if not REPORT.is_in(path):
            raise GamenightError(f"{quote(file)} is not {REPORT.name}")
        return FileResponse(path, media_type="text/html", headers=REPORT_HEADERS)

    @app.get("/run")
    def run(name: str) -> Response:
        served_file(f"{name}/{METRICS_FILE}", ".jsonl", "log")
        with _CHARTING:
            return HTMLResponse(run_report(name), headers=REPORT_HEADERS)


async def _fault(request: Request, error: Any) -> Response:
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        return JSONResponse({"error": printable(f"{fault['loc'][-1]}: {fault['msg']}")}, 400)
    status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
    if not request.url.path.startswith("/api/"):  # a person has followed a link
        return PlainTextResponse(printable(error), status)
    blame = {"seat": error.seat} if isinstance(error, SeatError) else {}
    return JSONResponse({"error": printable(error)} | blame, status)
