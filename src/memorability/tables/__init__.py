"""Reading users' tables in any common format, and writing result rows."""
