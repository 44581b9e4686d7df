"""The application: the endpoints, the playground and the guards around them."""

from collections.abc import Sequence
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from starlette.exceptions import HTTPException

import glotta
from glotta.server.batching import Batcher
from glotta.server.catalogue import Catalogue
from glotta.server.endpoints import Endpoints
from glotta.server.guard import Access, Guard, json_response
from glotta.server.libretranslate import LibreTranslate
from glotta.server.limits import Refusal

_PLAYGROUND = Path(__file__).with_name("playground")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
# The page may run its own scripts and style, reach this server, and do nothing else.
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src data:; frame-ancestors 'none'",
    "Cache-Control": "no-cache",
}


def create_app(catalogue: Catalogue, access: Access, threads: int) -> FastAPI:
    # FastAPI's own documentation pages are off, because they load scripts from another site.
    app = FastAPI(title="glotta", version=glotta.__version__, docs_url=None, redoc_url=None)
    batcher = Batcher(threads)
    LibreTranslate(catalogue, batcher, access).add_to(app.router)
    Endpoints(catalogue, batcher, access).add_to(app.router)
    files = {
        path.name: path.read_bytes() for path in _PLAYGROUND.iterdir() if path.suffix in _TYPES
    }

    @app.get("/", include_in_schema=False)
    async def playground() -> Response:
        return await playground_file("index.html")

    @app.get("/playground/{name}", include_in_schema=False)
    async def playground_file(name: str) -> Response:
        if name not in files:
            raise Refusal("Not Found", 404)
        return Response(files[name], headers=_PAGE_HEADERS, media_type=_TYPES[Path(name).suffix])

    @app.get("/spec", include_in_schema=False)
    async def spec() -> Response:
        # GNOME Dialect takes a server only if its schema has this title.
        info = {"title": "LibreTranslate", "description": "LibreTranslate's interface, by glotta."}
        return json_response(app.openapi() | {"info": app.openapi()["info"] | info})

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
