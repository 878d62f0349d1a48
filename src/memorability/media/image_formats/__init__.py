"""Opening each image format as leniently as a viewer does.

Pillow's plugins are called directly, since `Image.open` depends on process-wide settings: the
pixel limit and the registry of formats.
"""
