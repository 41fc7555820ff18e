from __future__ import annotations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from obsidian_memory.markdown.links import find_links
from obsidian_memory.markdown.resolver import Resolver


@pytest.mark.parametrize(
    ("text", "targets"),
    [
        ("[[A#B|c]] ![[d.png|200]] [[ E ]] [[]] [[|x]]", ["A#B", "d.png", "E"]),
        ("| [[A\\|b]] |", ["A"]),
        ("[[a]b]] [[https://example.com]]", ["a]b", "https://example.com"]),
        ("[[A\nB]] [[open [[C]]", ["C"]),
        ("[![x](a.png)](B.md) [`code` [y]](C_(d).md)", ["B.md", "a.png", "C_(d).md"]),
        ("[a](has space.md) [b]() [c](//example.com) x](y.md) [r][ref]\n\n[ref]: R.md", []),
        ("[\n\nlater](A.md)", []),
        ("[a](https://example.com/[[x]]) \\[b](B.md)", []),
        ("$m[[1]]$ and $$a[i](j)$$ cost $5, see [[A]] or $6", ["A"]),
        ("$$\n[[1, 2]]\n\n- [[3]]\n$$\n[[A]]", ["A"]),
        ("So $$\nE[X](t)\n- m[[1]]\n$$\n[[A]]\n\n$$\n[[2]]\n$$", ["A"]),
        ("Type `$$`:\n$$\n[[1]]\n$$\n[[A]]", ["A"]),
        ("- $$\n  m[[1]]\n\n  - f[x](y)\n  $$\n- [[A]]", ["A"]),
        ('<a href="[[x]]" hidden>[[A]]</a> <https://example.com/[[y]]> a <b [[B]] c> d', ["A", "B"]),
        ("> Text\n>\n>     [[code]]\n>\n> - item\n>\n>     [[A]]\n\n> [!tip]\n>     [[B]]", ["A", "B"]),
        ("- kill $$\n- [[A]]\n- echo $$", ["A"]),
        ("- a ` b\n- [[A]] ` c", ["A"]),
        ("`a\n[[code]]` [[A]]", ["A"]),
        ("<!--\n\n[[hidden]]\n\n-->\n[[A]] <!-- open [[B]]", ["A", "B"]),
        ("`<!--` [[A]] `-->`", ["A"]),
        ("<div>\n[[raw]]\n</div>\n\n[[A]]\n\n<pre>\n\n[[raw]]\n</pre>", ["A"]),
        ("Text\n    [[A]]\n\n# Title\n\t[[code]]", ["A"]),
        ("1. item\n\n    [[A]]\n\n        [[code]]\n\nText\n\n    [[code]]", ["A"]),
        ("[^1]: note\n\n    [[A]]", ["A"]),
        ('---\na: ["[[A]]", \'[[B]]\']\nb:\n- "[c](C.md)" # d\nc: "see [[no]]"\n---\n', ["A", "B", "C.md"]),
        ('---\na: "[[x]] and [[y]]"\n# b: "[[z]]"\n---\n', []),
    ],
)
def test_links_are_found_where_obsidian_finds_them(text, targets):
    assert [link.target for link in find_links(text)] == targets


def test_the_parts_of_a_link():
    text = "---\nup: '[[Potter''s wheel]]'\n---\n\n![pic](Kiln%20log.md#Foot%20pedal)"
    up, picture = find_links(text)
    assert (up.path, up.line, up.quote) == ("Potter's wheel", 2, "'")
    assert (picture.path, picture.fragment) == ("Kiln log.md", "Foot pedal")
    assert (picture.embed, picture.line, text[picture.start :]) == (True, 5, "![pic](Kiln%20log.md#Foot%20pedal)")


PIECES = [
    "[[",
    "]]",
    "[",
    "](",
    ")",
    "a",
    " ",
    "|",
    "\\",
    "#",
    "!",
    "`",
    "```",
    "$",
    "\n",
    "---\n",
    '"',
    ": ",
    "<",
    ">",
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_offsets_point_at_the_link(text):
    for link in find_links(text + "\n[[end]]"):
        whole = text + "\n[[end]]"
        assert link.start < link.target_start < link.end
        assert whole.startswith(link.target, link.target_start)
        assert link.line == whole.count("\n", 0, link.start) + 1


FILES = ["Plan.md", "a/Plan.md", "a/Kiln.md", "bb/Kiln.md", "bb/c/Kiln.md", "Node.js.md", "Cafe\u0301 x.md", "a/p.png"]


@pytest.mark.parametrize(
    ("link", "source", "found"),
    [
        ("Plan", "a/x.md", "Plan.md"),
        ("./plan", "a/x.md", "a/Plan.md"),
        ("Kiln", "bb/c/x.md", "bb/c/Kiln.md"),
        ("Kiln", "x.md", "a/Kiln.md"),
        ("c/Kiln", "x.md", "bb/c/Kiln.md"),
        ("b/Kiln", "x.md", None),
        ("/a/Kiln", "bb/x.md", "a/Kiln.md"),
        ("/Kiln", "a/x.md", None),
        ("../../Plan", "a/x.md", "Plan.md"),
        ("../Kiln", "a/x.md", None),
        ("Node.js", "x.md", "Node.js.md"),
        ("CAFÉ\u00a0x", "x.md", "Cafe\u0301 x.md"),
        ("p", "x.md", None),
        ("", "x.md", "x.md"),
    ],
)
def test_resolution_order(link, source, found):
    assert Resolver(FILES).resolve(link, source) == found
