"""The paths that responses link to."""


def get_api_url(key: str) -> str:
    return f"/v1/reports/{key}"
