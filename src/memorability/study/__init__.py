"""The study directory of the memory game: its items, sequences and stored responses."""
