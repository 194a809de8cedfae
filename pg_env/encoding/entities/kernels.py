"""The compiled loops for each set of tables that the entities can have."""

from functools import cache

from pg_env.encoding.entities.classic import write_classic
from pg_env.encoding.entities.extra import write_extra
from pg_env.encoding.entities.outpost import write_outpost
from pg_env.encoding.entities.state import CLASSIC_TABLES, EntityLookups
from pg_env.encoding.intrinsics import Tables, clear_array
from pg_env.encoding.kernels import Kernels, Writer, kernels_for
from pg_env.encoding.lookups import company_at
from pg_env.encoding.recent import write_recent
from pg_env.engine.classic.state import Rules as ClassicRules
from pg_env.engine.classic.state import State as ClassicState
from pg_env.engine.families import by_family
from pg_env.engine.state import Rules, State
from pg_env.support.jit import inlined

_USUAL_TABLES = len(CLASSIC_TABLES)

_write_usual = by_family(write_classic, write_outpost)


@inlined
def _write_with_extra(
    s: ClassicState, r: ClassicRules, lookups: EntityLookups, observer: int, tables: Tables
) -> None:
    write_classic(s, r, lookups, observer, tables[:_USUAL_TABLES])
    write_extra(s, r, lookups, observer, tables[_USUAL_TABLES:])


def _with_recent(write_others: Writer) -> Writer:
    """Make a writer for one more table, which is "recent"."""

    @inlined
    def write(s: State, r: Rules, lookups: EntityLookups, observer: int, tables: Tables) -> None:
        write_others(s, r, lookups, observer, tables[:-1])
        recent = tables[-1]
        clear_array(recent)
        for row in range(r.players):
            write_recent(s, r, observer, company_at(r, observer, row), recent[row])

    return write


@cache
def entity_kernels(has_extra: bool, has_recent: bool) -> Kernels:
    """Return the loops for the usual tables, followed by the extra ones and by "recent" if asked for."""
    writer = _write_with_extra if has_extra else _write_usual
    return kernels_for(_with_recent(writer) if has_recent else writer)
