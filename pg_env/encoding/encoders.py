"""The observations that there are, by name."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from pg_env.encoding.choices.layout import ChoiceEncoder, RecentChoiceEncoder
from pg_env.encoding.encoder import Encoder, shared_encoder
from pg_env.encoding.entities.layout import EntityEncoder, RecentEntityEncoder
from pg_env.encoding.floats.layout import FloatEncoder, Layout
from pg_env.engine.setup import Setup, is_mixed
from pg_env.support.checks import check_choice, check_flag

ENCODERS: dict[str, type[Encoder]] = {
    encoder.name: encoder
    for encoder in (FloatEncoder, EntityEncoder, ChoiceEncoder, RecentEntityEncoder, RecentChoiceEncoder)
}
OBSERVATIONS = tuple(ENCODERS)


def encoder_of(
    setups: Setup | Sequence[Setup],
    observation: object = "floats",
    *,
    any_action: object = False,
    jump_bids: bool = True,
    counts_money: bool = False,
) -> Encoder:
    """Return the encoder of an observation for one setup, or for a batch that mixes several.

    `Encoder` explains the keywords.
    """
    if type(observation) is not str or observation not in ENCODERS:
        observation = check_choice("observation", observation, OBSERVATIONS)
    kind: Any = ENCODERS[observation]  # mypy takes the class for unhashable.
    if any_action is not False:
        any_action = _check_any_action(any_action, kind)
    if isinstance(setups, Setup):
        return shared_encoder(kind, (setups,), any_action, jump_bids, counts_money)
    if len(setups) == 1:
        return shared_encoder(kind, tuple(setups), any_action, jump_bids, counts_money)
    return _mixed_encoder(kind, _ByIdentity(tuple(setups)), any_action, jump_bids, counts_money)


def layout_of(setup: Setup) -> Layout:
    """Return the layout of the default observation, the floats."""
    return encoder_of(setup).layout


def _check_any_action(given: object, kind: type[Encoder]) -> bool:
    any_action = check_flag("any_action", given)
    if any_action and not kind.plays_choices:
        raise ValueError(
            f"any_action is for the choices only: pass observation='choices' or 'choices+recent', not "
            f"{kind.name!r}"
        )
    return any_action


class _ByIdentity:
    """A key for a tuple of setups that is passed again and again, and may be too long to hash each time."""

    def __init__(self, setups: tuple[Setup, ...]) -> None:
        self.setups = setups

    def __hash__(self) -> int:
        return id(self.setups)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _ByIdentity) and self.setups is other.setups


@lru_cache(maxsize=256)
def _mixed_encoder(
    kind: Any, key: _ByIdentity, any_action: bool, jump_bids: bool, counts_money: bool
) -> Encoder:
    if not kind.plays_choices:
        _check_mix(key.setups, kind)
    return shared_encoder(kind, key.setups, any_action, jump_bids, counts_money)


def _check_mix(setups: tuple[Setup, ...], kind: type[Encoder]) -> None:
    if not kind.mixes:
        raise ValueError(
            f"the {kind.name} of an observation fit one board and one number of players: "
            "to mix several in a batch, pass observation='choices' or 'entities'"
        )
    if is_mixed(setups):
        raise ValueError(
            "Outpost has other rules and tables, so it shares a batch with other boards only under "
            "observation='choices'"
        )
