"""The record of the damage found while reading one input."""


class DamageLog:
    """Collects messages from the demuxer and decoders, for `Media.damage_messages`."""

    def __init__(self) -> None:
        self.messages: list[str] = []

    def add_message(self, message: str) -> None:
        """Record `message` once, although several passes may find the same damage."""
        if message not in self.messages:
            self.messages.append(message)

    def report_lost_footage(self, time_s: float) -> None:
        """Record damage near `time_s`, unless the log already has a message."""
        if not self.messages:
            self.add_message(f"Damaged footage near {max(time_s, 0):.1f} s is lost.")
