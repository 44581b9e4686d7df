"""The `glotta` command: a thin front end over the public API."""
