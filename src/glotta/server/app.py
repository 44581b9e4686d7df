"""The application: the endpoints, the playground and the guards around them."""

import base64
import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import HTMLResponse
from starlette.exceptions import HTTPException

import glotta
from glotta.server.batching import Batcher
from glotta.server.catalogue import Catalogue
from glotta.server.endpoints import Endpoints
from glotta.server.guard import Access, Guard, json_response
from glotta.server.libretranslate import LibreTranslate


def create_app(catalogue: Catalogue, access: Access, threads: int) -> FastAPI:
    # FastAPI's own documentation pages are off, because they load scripts from another site.
    app = FastAPI(title="glotta", version=glotta.__version__, docs_url=None, redoc_url=None)
    batcher = Batcher(threads)
    LibreTranslate(catalogue, batcher, access).add_to(app.router)
    Endpoints(catalogue, batcher, access).add_to(app.router)
    page = Path(__file__).with_name("playground.html").read_text(encoding="utf-8")
    headers = {"Content-Security-Policy": _policy(page)}

    @app.get("/", include_in_schema=False)
    async def playground() -> Response:
        return HTMLResponse(page, headers=headers)

    @app.get("/spec", include_in_schema=False)
    async def spec() -> Response:
        return json_response(app.openapi())

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> Response:
        return json_response({"error": error.detail}, error.status_code)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        problem = "send a JSON object, with Content-Type: application/json"
        if first["loc"][1:] and first["type"] != "json_invalid":
            problem = f"{first['loc'][1]}: {first['msg']}"
        return json_response({"error": f"Invalid request: {problem}"}, 400)

    app.add_middleware(Guard, access=access)
    if access.origins:
        allowed: Sequence[str] = "Authorization", "Content-Type"
        app.add_middleware(CORSMiddleware, access.origins, ("GET", "POST"), allowed)
    return app


def _policy(page: str) -> str:
    """Lets the page run its own script and style, reach this server, and nothing else."""
    rules = ["default-src 'none'", "connect-src 'self'", "img-src data:", "frame-ancestors 'none'"]
    for kind, text in re.findall(r"<(script|style)>(.*?)</\1>", page, re.DOTALL):
        digest = base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
        rules.append(f"{kind}-src 'sha256-{digest}'")
    return "; ".join(rules)
