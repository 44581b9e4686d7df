"""The models over HTTP. `docs/server.md` describes the endpoints."""
