"""Power Grid as a registered OpenSpiel game, and pg_env's agents as its bots."""

import hashlib
import json
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import quote, unquote

import numpy as np

from pg_env.agents.specs import make_agent
from pg_env.components.loader import Variant, load_board, variant_name
from pg_env.engine.options import Options
from pg_env.engine.setup import make_setup
from pg_env.games.game import Game
from pg_env.support.extras import require

require("open-spiel", "pyspiel")

import pyspiel  # noqa: E402

__all__ = ["PowerGridState", "load_game", "make_bot"]

_NAME = "power_grid"
_SEED_BYTES = 4
_ANY_BYTE = [(byte, 1 / 256) for byte in range(256)]
_FREE_MOVES = 200  # more than the moves that cost a player nothing in one round

_TYPE = pyspiel.GameType(
    short_name=_NAME,
    long_name="Power Grid (pg_env)",
    dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
    chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
    information=pyspiel.GameType.Information.IMPERFECT_INFORMATION,
    utility=pyspiel.GameType.Utility.ZERO_SUM,
    reward_model=pyspiel.GameType.RewardModel.TERMINAL,
    max_num_players=6,
    min_num_players=2,
    provides_information_state_string=True,
    provides_information_state_tensor=False,
    provides_observation_string=True,
    provides_observation_tensor=True,
    parameter_specification={"variant": "germany", "players": 4, "options": ""},
)


def load_game(variant: Variant = "germany", players: int = 4, **options: Any) -> pyspiel.Game:
    """Load Power Grid as an OpenSpiel game. It takes the variants and options of `Game`.

    Its actions, observation tensors and `"win"` rewards are those of the environments.
    """
    players = make_setup(variant, players, options).players
    return pyspiel.load_game(
        _NAME,
        {
            "variant": variant_name(variant) or _packed(load_board(variant).to_data()),
            "players": players,
            "options": _packed(options) if options else "",
        },
    )


def make_bot(agent: Any) -> pyspiel.Bot:
    """Make an OpenSpiel bot, for any seat, from whatever `make_agent` takes.

    A bid that has no action becomes the highest lower one that has. With `bids="all"` there are fewer such.
    """
    return _Bot(agent)


def _packed(value: Mapping[str, Any]) -> str:
    """OpenSpiel copies a game through its parameters' text, in which commas and brackets have a meaning."""
    return quote(json.dumps(value, default=_plain), safe="")


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else sorted(value)


def _unpacked(text: str) -> Any:
    return json.loads(unquote(text)) if text.startswith(quote("{")) else text


class _PowerGrid(pyspiel.Game):
    def __init__(self, parameters: dict[str, Any]) -> None:
        self.variant, self.players = _unpacked(parameters["variant"]), parameters["players"]
        self.options = _unpacked(parameters["options"] or _packed({}))
        if not isinstance(self.options, dict):
            raise ValueError("give the options to pg_env.open_spiel.load_game, which writes this parameter")
        sample = self.deal(0)
        board, self.layout = sample.board(), sample.layout
        rounds = self.options.get("max_rounds", Options.max_rounds)
        info = pyspiel.GameInfo(
            num_distinct_actions=self.layout.action_count,
            max_chance_outcomes=len(_ANY_BYTE),
            num_players=self.players,
            min_utility=-1 / (self.players - 1),
            max_utility=1.0,
            utility_sum=0.0,
            # Every other move, each bid included, makes somebody spend at least 1 Elektro.
            max_game_length=self.players * (board["money"] + rounds * (max(board["payments"]) + _FREE_MOVES)),
        )
        super().__init__(_TYPE, info, parameters)

    def deal(self, seed: int) -> Game:
        return Game(self.variant, self.players, seed=seed, **self.options)

    def new_initial_state(self) -> "PowerGridState":
        return PowerGridState(self)

    def max_chance_nodes_in_history(self) -> int:
        return _SEED_BYTES

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> "_Observer":
        if params:
            raise ValueError(f"Power Grid's observers take no parameters, not {params!r:.60}")
        if not getattr(iig_obs_type, "public_info", True):
            raise ValueError("Power Grid has only public observations: no seat holds a hidden card")
        return _Observer(self, getattr(iig_obs_type, "perfect_recall", False))


class PowerGridState(pyspiel.State):
    """An OpenSpiel state. Four chance nodes draw the bytes of a seed, which decides the whole deal.

    Attributes:
        position: The `Game` being played, or None before the deal. Look at it, but play through the state.
    """

    def __init__(self, game: pyspiel.Game) -> None:
        super().__init__(game)
        self.position: Game | None = None
        self._seen = b""  # a digest of everything public so far

    def current_player(self) -> int:
        """Return the seat to move, or OpenSpiel's id for chance or for a game that is over."""
        if self.position is None:
            return pyspiel.PlayerId.CHANCE
        seat = self.position.to_move
        return pyspiel.PlayerId.TERMINAL if seat is None else seat

    def is_terminal(self) -> bool:
        """Tell whether the game has ended, or has been truncated at `max_rounds`."""
        return self.position is not None and self.position.to_move is None

    def chance_outcomes(self) -> list[tuple[int, float]]:
        """Return the 256 values of the seed's next byte, which are equally likely."""
        return list(_ANY_BYTE)

    def returns(self) -> list[float]:
        """Return 1 for a sole winner, with a sum of 0. A truncated game pays nothing."""
        players = self.num_players()
        result = self.position and self.position.result()
        if not result or result["truncated"]:
            return [0.0] * players
        shares = [(seat in result["winners"]) / len(result["winners"]) for seat in range(players)]
        return [(share * players - 1) / (players - 1) for share in shares]

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "PowerGridState":
        """Return a copy with the unseen cards dealt anew. Every seat knows the same, so any may ask.

        The copy keeps this state's `history()`, which therefore replays the first deal and not the new one.
        """
        other = self.clone()
        if self.position is not None:
            other.position = self.position.determinize(int(sampler() * 2**53))
        return other

    def __str__(self) -> str:
        return f"Dealing: {self.history()}" if self.position is None else str(self.position)

    def _legal_actions(self, player: int) -> list[int]:
        assert self.position
        return np.flatnonzero(self.position.action_mask()).tolist()

    def _apply_action(self, action: int) -> None:
        if self.position is not None:
            self.position.step(action)
            self._see(b"%d " % action + self.position.observe().tobytes())
        elif len(seed := bytes([*self.history(), action])) == _SEED_BYTES:
            self.position = self.get_game().deal(int.from_bytes(seed))
            self._see(json.dumps(self.position.snapshot()).encode())

    def _see(self, news: bytes) -> None:
        self._seen = hashlib.sha256(self._seen + news).digest()

    def _action_to_string(self, player: int, action: int) -> str:
        if player == pyspiel.PlayerId.CHANCE:
            return f"seed byte {action}"
        if self.position and player == self.position.to_move and self.position.action_mask()[action]:
            return self.position.move_of(action)
        return self.get_game().layout.action_names[action]


class _Observer:
    def __init__(self, game: _PowerGrid, perfect_recall: bool) -> None:
        self._perfect_recall, self._hides_money = perfect_recall, game.options.get("hidden_money", False)
        self.tensor = None if perfect_recall else np.zeros(game.layout.observation_size, np.float32)
        self.dict = {} if perfect_recall else {"observation": self.tensor}

    def set_from(self, state: PowerGridState, player: int) -> None:
        if self.tensor is not None:
            self.tensor[:] = 0 if state.position is None else state.position.observe(player)

    def string_from(self, state: PowerGridState, player: int) -> str:
        if state.position is None:
            return f"seat {player}, before the deal"
        if self._perfect_recall:
            return f"seat {player}, having seen {state._seen[:16].hex()}"
        view: dict[str, Any] = {"seat": player} | state.position.snapshot()
        if self._hides_money:
            view["money"] = [money if seat == player else None for seat, money in enumerate(view["money"])]
        return json.dumps(view, ensure_ascii=False)


class _Bot(pyspiel.Bot):
    def __init__(self, agent: Any) -> None:
        super().__init__()
        self._agent = make_agent(agent)

    def restart_at(self, state: PowerGridState) -> None:
        """The agent is handed the whole position at each step."""

    def step(self, state: PowerGridState) -> int:
        position = state.position
        if position is None:
            raise ValueError("there is no move to choose: the cards are not dealt yet")
        move = self._agent.choose(position)
        if not move.startswith("bid "):
            return position.action_of(move)
        moves = map(position.move_of, state.legal_actions())
        bids = [bid for bid in moves if bid.startswith("bid ") and position.cost(bid) <= position.cost(move)]
        return position.action_of(max(bids, key=position.cost))


pyspiel.register_game(_TYPE, _PowerGrid)
