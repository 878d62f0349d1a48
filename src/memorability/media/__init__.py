"""One interface to videos, animations and still images."""
