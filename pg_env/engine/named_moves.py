"""Moves as their texts name them, and so the same in every position, but still as integers.

A move's argument may be a slot, a raise or one of a plant's mixes. A named move has the card, the amount or
the tokens in its place. An area's own plant has the name of the card that it replaces.
"""

from pg_env.components.limits import MAX_FUELS
from pg_env.engine.classic.state import ANY_FUEL, HYBRID
from pg_env.engine.classic.state import Rules as ClassicRules
from pg_env.engine.classic.state import State as ClassicState
from pg_env.engine.costs import bid_limit
from pg_env.engine.families import by_family
from pg_env.engine.moves import NO_MOVE, argument_of, kind_of, pack, slot_and_mix, so_many
from pg_env.engine.state import ATTACH, BID, OFFER, PASS, RUN, SCRAP, SELL_URANIUM, Rules, State
from pg_env.support.jit import anywhere, entry, inlined, kernel
from pg_env.support.structs import Array

_CARD_BITS = 7


@anywhere
def card_and_tokens(argument: int) -> tuple[int, int]:
    """Unpack the argument of a named run. It has tokens only where the plant has a choice of them."""
    return argument & (1 << _CARD_BITS) - 1, argument >> _CARD_BITS


@anywhere
def _usual_card(r: Rules, card: int) -> int:
    return int(r.replaces[card] or card)


@anywhere
def tokens_of_mix(r: ClassicRules, card: int, mix: int) -> int:
    tokens = 0
    counts = r.mixes[card, mix]
    for fuel in range(MAX_FUELS):
        tokens += so_many(fuel, int(counts[fuel]))
    return tokens


@anywhere
def shared_name(s: State, r: Rules, move: int) -> int:
    """Name a move of Outpost, or one that both families have."""
    kind = kind_of(move)
    if kind == BID:
        return pack(BID, int(s.lowest_bid) + argument_of(move))
    if kind == OFFER:
        return pack(OFFER, _usual_card(r, s.market[argument_of(move)]))
    return move


@anywhere
def classic_name(s: ClassicState, r: ClassicRules, move: int) -> int:
    kind = kind_of(move)
    argument = argument_of(move)
    if kind == RUN:
        slot, mix = slot_and_mix(argument)
        card = s.plants[s.seat, slot]
        has_choice = HYBRID <= r.fuel_of[card] <= ANY_FUEL
        tokens = tokens_of_mix(r, card, mix) if has_choice else 0
        return pack(RUN, _usual_card(r, card) | tokens << _CARD_BITS)
    if kind == SCRAP or kind == ATTACH:
        return pack(kind, _usual_card(r, s.plants[s.seat, argument]))
    if kind == SELL_URANIUM:
        return pack(kind, int(r.mines[argument]))
    return shared_name(s, r, move)


@kernel
def _classic_name(s: ClassicState, r: ClassicRules, move: int) -> int:
    return classic_name(s, r, move)


@kernel
def _outpost_name(s: State, r: Rules, move: int) -> int:
    return shared_name(s, r, move)


name_of = by_family(_classic_name, _outpost_name)


@inlined
def move_named(s: State, r: Rules, name: int) -> int:
    """Return the legal move that has this name, or NO_MOVE."""
    if s.ending or name == NO_MOVE:
        return NO_MOVE
    if kind_of(name) == BID:  # Any amount is legal, though only some are listed.
        amount = argument_of(name)
        is_legal = s.decision == BID and s.lowest_bid <= amount <= bid_limit(s, r, s.seat)
        return pack(BID, amount - s.lowest_bid) if is_legal else NO_MOVE
    for i in range(s.move_count):
        if kind_of(s.moves[i]) == kind_of(name) and name_of(s, r, s.moves[i]) == name:
            return s.moves[i]
    return NO_MOVE


@entry
def find_named_move(states: Array, rules: Array, name: int) -> int:
    return move_named(states[0], rules[0], name)


@entry
def name_legal_moves(states: Array, rules: Array, names: Array) -> tuple[int, int, int]:
    """Write the names of the legal moves other than bids, with PASS last.

    Return how many they are, and the range of the legal bids.
    """
    s = states[0]
    r = rules[0]
    count = 0
    for i in range(s.move_count):
        if s.moves[i] != PASS and kind_of(s.moves[i]) != BID:
            names[count] = name_of(s, r, s.moves[i])
            count += 1
    if s.move_count and s.moves[0] == PASS:
        names[count] = PASS
        count += 1
    if s.decision == BID:
        return count, s.lowest_bid, bid_limit(s, r, s.seat) + 1
    return count, 0, 0
