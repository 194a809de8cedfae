"""All the inputs of a decision, for chosen games of a batch."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pg_env.agents.inputs import classic, outpost
from pg_env.agents.inputs.atlas import atlases_of
from pg_env.agents.inputs.auctions import list_purchases, write_deck, write_market
from pg_env.agents.inputs.cities import list_cities
from pg_env.agents.inputs.fuel import list_fuel_plans
from pg_env.agents.inputs.ledger import add_option, open_ledger
from pg_env.agents.inputs.situation import write_margins, write_players, write_progress
from pg_env.agents.inputs.state import (
    INPUT_SIZE,
    INPUTS,
    LEDGER,
    LIMIT,
    NO_PLAN,
    OPTIONS,
    Atlas,
    Inputs,
    Ledger,
)
from pg_env.components.limits import MAX_PLAYERS
from pg_env.engine.classic.state import Rules as ClassicRules
from pg_env.engine.classic.state import State as ClassicState
from pg_env.engine.setup import Setup
from pg_env.engine.state import BID, BUILD, BUY, MARK, NOBODY, OFFER, PASS, PLACE_TRUST, Rules, State
from pg_env.games.batch import RawBatch
from pg_env.support.intrinsics import clear, prefetch
from pg_env.support.jit import by_family, entry, kernel
from pg_env.support.resources import run_in_slices
from pg_env.support.structs import Array

_ROWS_PER_CALL = 8192


class View(NamedTuple):
    """A row for each game. `plans` has NO_PLAN beyond the options, and `seats` NOBODY beyond the players."""

    inputs: Array
    plans: Array
    seats: Array


class Viewer:
    """It views the batches of one tuple of setups."""

    def __init__(self, setups: tuple[Setup, ...]) -> None:
        self._atlases = atlases_of(setups)

    def view(self, batch: RawBatch, rows: Array, threads: int = 1, out: Array | None = None) -> View:
        """The games must be at decisions that are not routine. `out` may give room for the inputs."""
        count = len(rows)
        inputs = np.empty((count, INPUT_SIZE), np.float32) if out is None else out[:count]
        view = View(inputs, np.empty((count, OPTIONS), np.int64), np.empty((count, MAX_PLAYERS), np.int64))

        def work(part: slice) -> None:
            games = (batch.states, batch.rules, batch.setup_ids, self._atlases, rows[part])
            records, ledger = np.frombuffer(inputs[part], INPUTS), np.zeros(1, LEDGER)
            _write_views(*games, ledger, records, inputs[part], view.plans[part], view.seats[part])

        run_in_slices(work, count, threads, _ROWS_PER_CALL)
        return view


viewer_of = lru_cache(maxsize=64)(Viewer)


@kernel
def _list_classic_options(
    s: ClassicState, r: ClassicRules, atlas: Atlas, ledger: Ledger, inputs: Inputs
) -> None:
    if s.decision == BUY:
        list_fuel_plans(s, r, atlas, ledger, inputs)
    else:
        classic.list_own_plants(s, r, atlas, ledger, inputs)


_note_companies = by_family(classic.note_companies, outpost.note_companies)
_write_supply = by_family(classic.write_supply, outpost.write_supply)
_list_other_options = by_family(_list_classic_options, outpost.list_company_options)


@kernel
def _write_view(s: State, r: Rules, atlas: Atlas, ledger: Ledger, inputs: Inputs) -> None:
    clear(inputs)
    open_ledger(s, r, atlas, ledger)
    _note_companies(s, r, ledger)
    write_progress(s, r, atlas, inputs)
    write_players(s, r, atlas, ledger, inputs)
    write_margins(s, r, ledger, inputs)
    write_deck(s, r, inputs)
    write_market(s, r, atlas, ledger, inputs)
    _write_supply(s, r, atlas, ledger, inputs)
    if s.moves[0] == PASS:
        add_option(ledger, inputs, PASS, 0)
    if s.decision == OFFER or s.decision == BID:
        list_purchases(s, r, atlas, ledger, inputs)
    elif s.decision == BUILD or s.decision == PLACE_TRUST or s.decision == MARK:
        list_cities(s, r, atlas, ledger, inputs)
    else:
        _list_other_options(s, r, atlas, ledger, inputs)


@entry
def _write_views(
    states: Array,
    rules: Array,
    setup_ids: Array,
    atlases: Array,
    rows: Array,
    ledgers: Array,
    records: Array,
    numbers: Array,
    plans: Array,
    seats: Array,
) -> None:
    """`records` and `numbers` are the same memory."""
    ledger = ledgers[0]
    for i in range(len(rows)):
        prefetch(states[rows[min(i + 1, len(rows) - 1)]])
        r, row = rules[setup_ids[rows[i]]], numbers[i]
        _write_view(states[rows[i]], r, atlases[setup_ids[rows[i]]], ledger, records[i])
        for column in range(INPUT_SIZE):
            row[column] = min(max(row[column], np.float32(-LIMIT)), np.float32(LIMIT))
        for option in range(OPTIONS):
            plans[i, option] = ledger.plans[option] if option < ledger.option_count else NO_PLAN
        for place in range(MAX_PLAYERS):
            seats[i, place] = ledger.seats[place] if place < r.players else NOBODY
