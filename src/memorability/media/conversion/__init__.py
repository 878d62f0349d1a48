"""Converting decoded pixels to the upright sRGB image that a viewer displays."""
