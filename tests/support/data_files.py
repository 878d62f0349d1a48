"""Writing small data sets and trial logs from text."""

from memorability import load_dataset


def load_dataset_from_files(directory, files):
    """Write `files`, a mapping of relative paths to text, and load the directory as a data set."""
    for name, text in files.items():
        path = directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
    return load_dataset(directory)


def write_inline_table(directory, text):
    """Write a CSV file whose lines are separated by " / " in `text`, and return its path."""
    path = directory / "log.csv"
    path.write_text(text.replace(" / ", "\n"))
    return path
