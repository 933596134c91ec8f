"""Reading corpora: CoNLL-U, word/TAG, two columns, and text that has no tags yet.

Files are read in blocks of lines, and each block gives a batch of sentences. So a large file is
never held whole, and a pipe is answered as its lines arrive.
"""

import codecs
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from io import BufferedIOBase
from itertools import chain
from typing import cast

from priorly import files, labels
from priorly.errors import InvalidInput, PriorlyError, TooLarge
from priorly.files import FilePath
from priorly.garbage import rarely_collected
from priorly.tag.prose import Splitter
from priorly.tag.sentence import COLUMNS, Sentence

LONGEST_LINE = 64 * 2**20  # bytes
MOST_LINES = 10**6  # in one sentence
_BLOCK = 2**18
_CONLLU_LINE = re.compile(r"\d+(\t[^\t]*){9}|# (sent_id|text|newdoc|global\.columns)\b[^\t]*=")
_NOT_A_WORD = re.compile(r"\d+[-.]\d+")  # a multiword token, or an empty node
_QUOTED = re.compile(r'"(?:[^"]|"")+"')

Blocks = Iterable[list[str]]


@rarely_collected()
def read_conllu(path: FilePath, column: str = "upos") -> list[Sentence]:
    """The sentences of a CoNLL-U file, as lists of (word, tag). `column` is "upos" or "xpos"."""
    return [s for batch in read_batches(path, "conllu", column) for s in batch if s]


@rarely_collected()
def read_tagged(path: FilePath, column: str = "upos") -> list[Sentence]:
    """The same for a file of word/TAG, two columns or CoNLL-U, whichever it turns out to be."""
    return [s for batch in read_batches(path, None, column) for s in batch if s]


def read_batches(
    path: FilePath, layout: str | None, column: str, splitter: Splitter | None = None
) -> Iterator[list[Sentence]]:
    """Sentences, as they come from a file or, for "-", from standard input.

    With no `layout`, all but CoNLL-U is prose if there is a `splitter`, and tagged text if not.
    """
    column = labels.match(column, COLUMNS, "column")
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else files.reading(path) as file:
            blocks = _blocks(cast(BufferedIOBase, file))
            head: list[str] = []
            for block in blocks:
                head += block
                if any(map(str.strip, block)):
                    break
            blocks = chain([head], blocks)
            layout = layout or _layout(path, head, prose=splitter is not None)
            if layout == "prose":
                yield from (splitter or Splitter({})).batches(blocks)
            elif layout in ("lines", "word/tag"):
                yield from _line_sentences(blocks, tagged=layout == "word/tag")
            else:
                for batch in _paragraphs(blocks):
                    yield [
                        _conllu(*p, column) if layout == "conllu" else _columns(*p) for p in batch
                    ]
    except PriorlyError as error:
        raise error.at("standard input" if path == "-" else path) from None


def _blocks(file: BufferedIOBase) -> Iterator[list[str]]:
    """Whole lines, as many as have arrived."""
    held = bytearray()
    while data := file.read1(_BLOCK):
        held += data
        # In UTF-16 a newline's byte can be half of another character, so that is never cut.
        wide = held.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        if not wide and b"\n" in data:
            cut = held.rindex(b"\n") + 1
            yield _lines(bytes(held[:cut]))
            del held[:cut]
        elif len(held) > LONGEST_LINE:
            raise TooLarge(f"a line, or a file in UTF-16, holds at most {LONGEST_LINE >> 20} MiB")
    if held:
        yield _lines(bytes(held))


def _lines(data: bytes) -> list[str]:
    text = files.decode(data).replace("\r\n", "\n").replace("\r", "\n").replace("\n\ufeff", "\n")
    if "\0" in text:
        raise InvalidInput("this is not text: it holds NUL characters. Save it as UTF-8")
    return text.removesuffix("\n").split("\n")


def _layout(path: FilePath, lines: list[str], prose: bool) -> str:
    if files.suffix(path) == ".conllu" or any(map(_CONLLU_LINE.match, lines[:200])):
        return "conllu"
    if prose:
        return "prose"
    # In two columns the tags have no slashes, and they are half of the items.
    items = " ".join(lines[:200]).split()
    return "word/tag" if 2 * sum("/" in item[1:] for item in items) > len(items) else "columns"


def _line_sentences(blocks: Blocks, tagged: bool) -> Iterator[list[Sentence]]:
    number = 1
    for lines in blocks:
        rows = enumerate(map(str.split, lines), number)
        yield [_slashed(n, row) if tagged else Sentence.untagged(row) for n, row in rows]
        number += len(lines)


def _slashed(number: int, items: list[str]) -> Sentence:
    sentence = Sentence()
    for item in items:
        word, _, tag = item.rpartition("/")
        if not (word and tag):
            raise InvalidInput(f"line {number}: {item!r:.60} is not written as word/TAG")
        sentence.append((word, tag))
    return sentence


def _paragraphs(blocks: Blocks) -> Iterator[list[tuple[int, list[str]]]]:
    """The runs of lines that end in each block, with the number of their first line."""
    run: list[str] = []
    number = 0
    for lines in chain(blocks, [[""]]):
        done = []
        for line in lines:
            number += 1
            if line := line.strip():
                run.append(line)
            elif run:
                done.append((number - len(run), run))
                run = []
        if len(run) > MOST_LINES:
            raise TooLarge(f"{MOST_LINES:,} lines pass without a blank line to end the sentence")
        yield done


def _columns(first: int, lines: list[str]) -> Sentence:
    sentence = Sentence()
    for number, line in enumerate(lines, first):
        fields = re.split(r"\s*\t\s*", line) if "\t" in line else line.split()
        if len(fields) != 2:
            raise InvalidInput(
                f"line {number}: expected a word and its tag with a tab or a space between them, "
                f"not {line!r:.60}. Tagged text is CoNLL-U, two columns, or word/TAG"
            )
        sentence.append((_unquoted(fields[0]), _unquoted(fields[1])))
    return sentence


def _unquoted(field: str) -> str:
    """Undo a spreadsheet's quoting. To a CSV reader, the common word `"` would open a field."""
    return field[1:-1].replace('""', '"') if _QUOTED.fullmatch(field) else field


def _conllu(first: int, lines: list[str], column: str) -> Sentence:
    sentence, place = Sentence.of((), "\n".join(lines), column), COLUMNS[column]
    for number, line in enumerate(lines, first):
        if line[0] == "#":
            continue
        fields = line.split("\t")
        if len(fields) != 10:
            raise InvalidInput(
                f"line {number}: CoNLL-U has 10 columns with tabs between them, not {len(fields)}"
            )
        if fields[0] == str(len(sentence) + 1):
            sentence.append((fields[1], sys.intern(fields[place].strip() or "_")))
        elif not _NOT_A_WORD.fullmatch(fields[0]):
            raise InvalidInput(
                f"line {number}: expected word {len(sentence) + 1}, not {fields[0]!r:.60}. "
                "Words are numbered from 1, and a blank line ends each sentence"
            )
    return sentence
