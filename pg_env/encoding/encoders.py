"""The observations that there are, by name."""

from collections.abc import Sequence
from functools import lru_cache

from pg_env.encoding.choices.layout import ChoiceEncoder
from pg_env.encoding.encoder import Encoder
from pg_env.encoding.entities.layout import EntityEncoder
from pg_env.encoding.floats.layout import FloatEncoder, Layout
from pg_env.engine.setup import Setup, is_mixed
from pg_env.support.checks import check_choice

ENCODERS: dict[str, type[Encoder]] = {
    encoder.name: encoder for encoder in (FloatEncoder, EntityEncoder, ChoiceEncoder)
}
OBSERVATIONS = tuple(ENCODERS)


def encoder_of(setups: Setup | Sequence[Setup], observation: object = "floats") -> Encoder:
    """Return the encoder of an observation for one setup, or for a batch that mixes several."""
    if type(observation) is not str or observation not in ENCODERS:
        observation = check_choice("observation", observation, tuple(ENCODERS))
    return _shared_encoder((setups,) if isinstance(setups, Setup) else tuple(setups), observation)


def layout_of(setup: Setup) -> Layout:
    """Return the layout of the default observation, the floats."""
    return _shared_encoder((setup,), FloatEncoder.name).layout


@lru_cache(maxsize=256)
def _shared_encoder(setups: tuple[Setup, ...], observation: str) -> Encoder:
    if len(setups) > 1 and not ENCODERS[observation].mixes:
        raise ValueError(
            f"the {observation} of an observation fit one board and one number of players: "
            "to mix several in a batch, pass observation='choices' or 'entities'"
        )
    if observation != ChoiceEncoder.name and is_mixed(setups):
        raise ValueError(
            "Outpost has other rules and tables, so it shares a batch with other boards only under "
            "observation='choices'"
        )
    return ENCODERS[observation](setups)
