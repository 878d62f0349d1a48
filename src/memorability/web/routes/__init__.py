"""The endpoints of the server.

A route's `name` determines its OpenAPI operation id, on which generated clients depend. The
docstring of an endpoint is its OpenAPI description.
"""
