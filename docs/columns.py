"""Write columns.md, the page with a row for each column of each observation: python docs/columns.py"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import pg_env
from pg_env.encoding.choices import columns as choices
from pg_env.encoding.columns import Columns
from pg_env.encoding.entities.constants import CLASSIC_CONSTANTS, OUTPOST_CONSTANTS
from pg_env.encoding.entities.extra import EXTRA_CONSTANTS, EXTRA_TABLES
from pg_env.encoding.entities.state import CLASSIC_TABLES, OUTPOST_TABLES
from pg_env.encoding.floats.state import BLOCKS
from pg_env.encoding.recent import Recent

PAGE = Path(__file__).with_suffix(".md")
Declared = dict[str, type[Columns]]

INTRODUCTION = """\
# Columns

`python docs/columns.py` makes this page from the declarations that the layouts are made from. \
[Observations and actions](observations.md) explains how to read the arrays. \
"Classic" is every board but Outpost. Under "Classic" and "Outpost" stands the column's index, if it is there.
"""


ENTITIES = """\
A column that names a card or a company holds its row plus 1, and 0 for none. \
A board is refused if its dearest space and link add up to more than 255. \
A layout has the tables that begin with `extra_` if one of its boards has a rule that they describe. \
Each has the rows of the table that it is named after.
"""

RECENT = """\
`"entities+recent"` has it as a last table of `int32`. `"choices+recent"` has it as a last block of \
six rows, with Elektro divided by 100, and the round and the numbers of bids divided by 10.
"""


def table(headings: list[str], rows: Iterator[list[object]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def column_rows(*families: type[Columns] | None) -> Iterator[list[object]]:
    """Give each column of the classic and the Outpost form of a table. One that both have comes once."""
    listed = [[(name, c.meaning) for name, c in one.declared.items()] if one else [] for one in families]
    for column in dict.fromkeys(column for columns in listed for column in columns):
        indexes = [columns.index(column) if column in columns else "" for columns in listed]
        yield [f"`{column[0]}`", *indexes, column[1]]


def section(title: str, about: str, classic: type[Columns] | None, outpost: type[Columns] | None) -> str:
    rows = column_rows(classic, outpost)
    return f"### {title}\n\n{about}\n\n{table(['Column', 'Classic', 'Outpost', 'Holds'], rows)}"


def entity_sections(prefix: str, classic: Declared, outpost: Declared) -> Iterator[str]:
    for name, columns in (outpost | classic).items():
        shared = columns if outpost.get(name, columns) is columns else columns.__base__
        about = f"{shared.__doc__} Its type is `{np.dtype(columns.scalar)}`."
        yield section(f'`{prefix}["{name}"]`', about, classic.get(name), outpost.get(name))


def float_sections() -> Iterator[str]:
    # Between them, these games have every block.
    classic = [
        pg_env.Game("manhattan", 2, promos="all").layout,
        pg_env.Game("germany", 2, starting_cities=True).layout,
        *(pg_env.Game(board).layout for board in pg_env.EXPANSIONS),
    ]
    outpost = [pg_env.Game("outpost", 2).layout]
    there = {
        name: [any(name in layout.shapes for layout in one) for one in (classic, outpost)] for name in BLOCKS
    }

    def block_rows() -> Iterator[list[object]]:
        for name, block in BLOCKS.items():
            axes = [*block.axes, "columns"] if block.columns else block.axes
            family = "all" if all(there[name]) else "classic" if there[name][0] else "Outpost"
            yield [f"`{name}`", " \N{MULTIPLICATION SIGN} ".join(axes), family, block.meaning]

    yield table(["Block", "Shape", "Boards", "Holds"], block_rows())
    for name, block in BLOCKS.items():
        if block.columns:
            forms = [block.columns[family] if there[name][family] else None for family in (0, -1)]
            yield section(f"`{name}`", f"{block.meaning}.", *forms)


def choice_sections() -> Iterator[str]:
    def shape(block: choices.Block) -> str:
        return " \N{MULTIPLICATION SIGN} ".join(map(str, block.shape))

    def cases(block: choices.Block) -> str:
        listed = {case: ", ".join(part.__name__ for part in parts) for case, parts in block.cases.items()}
        return listed.get("all") or "; ".join(f"{case}: {parts}" for case, parts in listed.items())

    rows = ([f"`{name}`", shape(one), one.meaning, cases(one)] for name, one in choices.BLOCKS.items())
    yield table(["Block", "Shape", "Holds", "Parts of a row, side by side"], rows)
    parts = (part for block in choices.BLOCKS.values() for parts in block.cases.values() for part in parts)
    for part in dict.fromkeys(parts):
        rows = (
            [f"`{name}_`: {', '.join(map(str, one.parts))}" if one.parts else f"`{name}`", one.meaning]
            if one.meaning != choices.UNUSED
            else [f"{len(one.parts)} unused", "0"]
            for name, one in part.fields.items()
        )
        about = part.__doc__ or part.__base__.__doc__
        yield f"### {part.__name__}\n\n{about}\n\n{table(['Column', 'Holds'], rows)}"


def page() -> str:
    return "\n".join(
        [
            INTRODUCTION,
            f"## Choices\n\n{' '.join(choices.__doc__.split())}\n",
            *choice_sections(),
            "## Entities\n",
            ENTITIES,
            *entity_sections("observation", CLASSIC_TABLES | EXTRA_TABLES, OUTPOST_TABLES),
            "## Constants of the entities\n",
            *entity_sections("layout.constants", CLASSIC_CONSTANTS | EXTRA_CONSTANTS, OUTPOST_CONSTANTS),
            "## What just happened\n",
            section("`recent`", f"{Recent.__doc__} {RECENT.strip()}", Recent, Recent),
            "## Floats\n\nThe blocks lie in this order.\n",
            *float_sections(),
        ]
    )


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
