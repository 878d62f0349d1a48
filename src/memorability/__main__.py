"""The entry point of `python -m memorability`."""

from memorability.cli.main import main

main()
