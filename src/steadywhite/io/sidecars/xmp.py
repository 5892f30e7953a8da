"""Edit an XMP file and leave every other byte as it is."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple
from xml.parsers import expat

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
EMPTY = f"""<?xml version="1.0" encoding="UTF-8"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="{RDF}">
  <rdf:Description rdf:about="">
  </rdf:Description>
 </rdf:RDF>
</x:xmpmeta>
""".encode()
_ATTRIBUTE = re.compile(rb"""\s+([^\s=]+)\s*=\s*("[^"]*"|'[^']*')""")
_START_TAG = re.compile(rb"<[^\s/>]+(?P<attributes>(?:%s)*)\s*(?P<empty>/?)>" % _ATTRIBUTE.pattern)


class Namespace(NamedTuple):
    """`prefix` is the usual one. A file may use any."""

    prefix: str
    uri: str


@dataclass
class Node:
    """An element. `prefixes` maps those that hold in it to their URIs; `end` is where its end tag starts."""

    name: str
    tag: re.Match[bytes]
    prefixes: dict[str, str]
    end: int = 0
    children: list["Node"] = field(default_factory=list)

    def means(self, written: str, uri: str, name: str) -> bool:
        prefix, _, local = written.rpartition(":")
        return local == name and self.prefixes.get(prefix) == uri

    def named(self, uri: str, name: str) -> list["Node"]:
        return [child for child in self.children if child.means(child.name, uri, name)]


class Xmp:
    """Edits are gathered, and `edited` gives the result. Reading always gives the original's values.

    A property may be an attribute or an element, of any of several descriptions. `within` names a structure
    to look in; by default that is the top level, and not the snapshots and presets below it.
    """

    def __init__(self, content: bytes) -> None:
        self._content, self._edits = content, list[tuple[int, int, bytes]]()
        self._newline = "\r\n" if b"\r\n" in content else "\n"
        root = _parsed(content.rstrip(b"\0"))
        holders = root.named(RDF, "RDF") or [n for child in root.children for n in child.named(RDF, "RDF")]
        self._descriptions = [node for holder in holders for node in holder.named(RDF, "Description")]
        if not self._descriptions:
            raise ValueError("it holds no XMP")

    def get(self, namespace: Namespace, name: str, within: Node | None = None) -> str | None:
        span = self._span(namespace, name, within)
        return None if span is None else self._content[slice(*span)].decode(errors="replace").strip()

    def set(self, namespace: Namespace, name: str, value: object, within: Node | None = None) -> None:
        """The value must need no escaping."""
        if span := self._span(namespace, name, within):
            self._edits.append((*span, str(value).encode()))
        else:
            node = self._home(namespace, within)
            self._add_attribute(node, f'{self._prefix(node, namespace)}:{name}="{value}"')

    def items(self, namespace: Namespace, name: str) -> list[Node]:
        """Those of an ordered list."""
        sequence = self._sequence(namespace, name)
        return sequence.named(RDF, "li") if sequence else []

    def insert(self, namespace: Namespace, name: str, index: int, items: list[dict[str, object]]) -> None:
        """Add structures to an ordered list, which is made if there is none."""
        sequence = self._sequence(namespace, name)
        node = sequence or self._home(namespace, None)
        rdf, prefix = self._prefix(node, Namespace("rdf", RDF)), self._prefix(node, namespace)
        fields = ("".join(f'\n      {prefix}:{key}="{value}"' for key, value in i.items()) for i in items)
        text = "".join(f"\n     <{rdf}:li{attributes}/>" for attributes in fields)
        if sequence is None:
            text = f"\n   <{prefix}:{name}>\n    <{rdf}:Seq>{text}\n    </{rdf}:Seq>\n   </{prefix}:{name}>"
        if node.tag["empty"]:
            self._put(node.tag.start("empty"), f">{text}\n  </{node.name}")
            self._edits.append((*node.tag.span("empty"), b""))
        else:
            later = self.items(namespace, name)[index:]
            place = later[0].tag.start() if later else node.end
            self._put(len(self._content[:place].rstrip()), text)

    def edited(self) -> bytes:
        parts, position = [], 0
        # At one place, attributes come before the end of their tag.
        for start, end, new in sorted(self._edits, key=lambda edit: (*edit[:2], edit[2].startswith(b">"))):
            parts += [self._content[position:start], new]
            position = end
        return b"".join([*parts, self._content[position:]])

    def _holders(self, within: Node | None) -> list[Node]:
        return self._descriptions if within is None else within.named(RDF, "Description") or [within]

    def _span(self, namespace: Namespace, name: str, within: Node | None) -> tuple[int, int] | None:
        for node in self._holders(within):
            for found in _ATTRIBUTE.finditer(self._content, *node.tag.span("attributes")):
                if node.means(found[1].decode(), namespace.uri, name):
                    return found.start(2) + 1, found.end(2) - 1
            for child in node.named(namespace.uri, name):
                if child.tag["empty"]:
                    raise ValueError(f"its {child.name} is empty")
                return child.tag.end(), child.end
        return None

    def _sequence(self, namespace: Namespace, name: str) -> Node | None:
        lists = (child for node in self._descriptions for child in node.named(namespace.uri, name))
        return next((sequence for child in lists for sequence in child.named(RDF, "Seq")), None)

    def _home(self, namespace: Namespace, within: Node | None) -> Node:
        holders = self._holders(within)
        return next((node for node in holders if namespace.uri in node.prefixes.values()), holders[0])

    def _prefix(self, node: Node, namespace: Namespace) -> str:
        for prefix, uri in node.prefixes.items():
            if prefix and uri == namespace.uri:
                return prefix
        prefix = namespace.prefix
        while prefix in node.prefixes:
            prefix += "_"
        node.prefixes[prefix] = namespace.uri
        self._add_attribute(node, f'xmlns:{prefix}="{namespace.uri}"')
        return prefix

    def _add_attribute(self, node: Node, text: str) -> None:
        self._put(node.tag.end("attributes"), f"\n   {text}")

    def _put(self, place: int, text: str) -> None:
        self._edits.append((place, place, text.replace("\n", self._newline).encode()))


def _parsed(content: bytes) -> Node:
    """A node that holds the document's root."""
    parser, outside = expat.ParserCreate(), _START_TAG.match(b"<document>")
    assert outside is not None
    open_nodes = [Node("", outside, {})]

    def start(name: str, attributes: dict[str, str]) -> None:
        if not (tag := _START_TAG.match(content, parser.CurrentByteIndex)) or b"\0" in tag[0]:
            raise ValueError("it is not in UTF-8")
        declared = {key[6:]: uri for key, uri in attributes.items() if key.partition(":")[0] == "xmlns"}
        node = Node(name, tag, open_nodes[-1].prefixes | declared)
        open_nodes[-1].children.append(node)
        open_nodes.append(node)

    def end(name: str) -> None:
        open_nodes.pop().end = parser.CurrentByteIndex

    def refuse(*declaration: object) -> None:
        raise ValueError("XMP has no DOCTYPE")

    parser.StartElementHandler, parser.EndElementHandler, parser.StartDoctypeDeclHandler = start, end, refuse
    parser.Parse(content, True)
    return open_nodes[0]
