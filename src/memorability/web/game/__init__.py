"""The public server of the memory game. It shares no route with the scoring server."""
