"""Trial logs of memory games: reading, item scores and reliability."""
