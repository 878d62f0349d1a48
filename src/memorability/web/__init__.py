"""The server: an upload page and an HTTP API."""
