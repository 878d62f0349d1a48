"""Building and serialising the documents of both Final Cut XML formats.

OpenTimelineIO's adapters are not used: one lacks 29.97 frames per second, and the other lacks
marker comments.
"""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from memorability.editing.export.source_metadata import SourceMetadata
from memorability.tables.cells import escape_control_characters


def add_element(parent: Element, tag: str, content: object = None, **attributes: object) -> Element:
    """Append a child to `parent`, and return it.

    A dictionary as `content` becomes nested elements, and any other value becomes the text.
    """
    escaped_attributes = {
        name: escape_control_characters(str(value)) for name, value in attributes.items()
    }
    element = SubElement(parent, tag, escaped_attributes)

    if isinstance(content, dict):
        for child_tag, child_content in content.items():
            add_element(element, child_tag, child_content)
    elif isinstance(content, bool):
        element.text = "TRUE" if content else "FALSE"
    elif content is not None:
        element.text = escape_control_characters(str(content))
    return element


def format_document(root: Element) -> str:
    indent(root)
    prolog = f'<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE {root.tag}>'
    return f"{prolog}\n{tostring(root, encoding='unicode')}\n"


def get_timecode_format(metadata: SourceMetadata) -> str:
    return "DF" if metadata.is_drop_frame else "NDF"
