"""Power Grid as a registered OpenSpiel game, and pg_env's agents as its bots."""

import hashlib
import json
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import quote, unquote

import numpy as np

from pg_env.agents.adapters import Adapter
from pg_env.agents.specs import make_agent
from pg_env.components.limits import MAX_CARDS, MAX_PLAYERS
from pg_env.components.loader import load_board
from pg_env.components.names import Variant, variant_name
from pg_env.engine.options import Options
from pg_env.engine.play import determinize_game
from pg_env.engine.setup import make_setup
from pg_env.engine.state import NOBODY
from pg_env.games.game import Game
from pg_env.games.raw_game import seed_of_copy
from pg_env.support.extras import require
from pg_env.support.structs import Array

require("open-spiel", "pyspiel")

import pyspiel  # noqa: E402

__all__ = ["PowerGridState", "load_game", "make_bot"]

_NAME = "power_grid"
_SEED_BYTES = 4  # for the set-up
_DRAW_BYTES = 2  # for each later draw
_MOST_DRAWS = 3 * (MAX_CARDS + 3)  # A card may be drawn at first, and again after each of two shuffles.
_ANY_BYTE = [(byte, 1 / 256) for byte in range(256)]
_CHANCE = int(pyspiel.PlayerId.CHANCE)
_TERMINAL = int(pyspiel.PlayerId.TERMINAL)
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
    return _load(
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


def _load(parameters: dict[str, Any]) -> pyspiel.Game:
    return pyspiel.load_game(_NAME, parameters)


def _replayed(game: pyspiel.Game, history: list[int]) -> "PowerGridState":
    state = game.new_initial_state()
    for action in history:
        state.apply_action(action)
    return state


def _packed(value: Mapping[str, Any]) -> str:
    """OpenSpiel copies a game through its parameters' text, in which commas and brackets have a meaning."""
    return quote(json.dumps(value, default=_plain), safe="")


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else sorted(value)


def _unpacked(text: str) -> Any:
    return json.loads(unquote(text)) if text.startswith(quote("{")) else text


class _PowerGrid(pyspiel.Game):
    def __init__(self, parameters: dict[str, Any]) -> None:
        self.variant = _unpacked(parameters["variant"])
        self.players = parameters["players"]
        self.options = _unpacked(parameters["options"] or _packed({}))
        if not isinstance(self.options, dict):
            raise ValueError("give the options to pg_env.open_spiel.load_game, which writes this parameter")
        sample = self.deal(0)
        board = sample.board()
        self.layout = sample.layout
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

    def __reduce__(self) -> tuple[Any, ...]:
        return _load, (self.get_parameters(),)

    def deal(self, seed: int) -> Game:
        return Game(self.variant, self.players, seed=seed, **self.options)

    def new_initial_state(self) -> "PowerGridState":
        return PowerGridState(self)

    def max_chance_nodes_in_history(self) -> int:
        return _SEED_BYTES + _DRAW_BYTES * _MOST_DRAWS

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> "_Observer":
        if params:
            raise ValueError(f"Power Grid's observers take no parameters, not {params!r:.60}")
        if hasattr(iig_obs_type, "public_info"):
            return _Observer(self, iig_obs_type)
        return _Observer(self, pyspiel.IIGObservationType(perfect_recall=False))


class PowerGridState(pyspiel.State):
    """An OpenSpiel state. Chance nodes draw the bytes of a seed for the set-up, and for each later draw.

    Attributes:
        position: The `Game` being played, or None before the deal. Look at it, but play through the state.
            Its face-down cards mean nothing: they are dealt anew before any of them is drawn.
    """

    def __init__(self, game: pyspiel.Game) -> None:
        super().__init__(game)
        self.position: Game | None = None
        self._player = _CHANCE
        self._waiting: int | None = None  # an action that draws cards, until chance has dealt them
        self._seed = b""
        self._seen = b""  # a digest of everything public so far

    def __reduce__(self) -> tuple[Any, ...]:
        return _replayed, (self.get_game(), self.history())

    def current_player(self) -> int:
        """Return the seat to move, or OpenSpiel's id for chance or for a game that is over."""
        return self._player

    def is_terminal(self) -> bool:
        """Tell whether the game has ended, or has been truncated at `max_rounds`."""
        return self._player == _TERMINAL

    # OpenSpiel's own forms of the next three go through C++ and back, which takes most of a step's time.

    def is_chance_node(self) -> bool:
        """Tell whether a byte of a seed is to be drawn."""
        return self._player == _CHANCE

    def legal_actions(self, player: int | None = None) -> list[int]:
        """Return the legal actions of a player, by default the one to move, in ascending order."""
        if player is not None:
            return super().legal_actions(player)
        return self._legal_actions(self._player) if self._player >= 0 else super().legal_actions()

    def observation_tensor(self, player: int | None = None) -> list[float]:
        """Return the floats that a seat observes, by default the seat to move."""
        seat = self._player if player is None else player
        if self.position is None or not 0 <= seat < self.position.players:
            return super().observation_tensor(seat)
        return _view(self.position, seat)[0].tolist()

    def chance_outcomes(self) -> list[tuple[int, float]]:
        """Return the 256 values of the seed's next byte, which are equally likely."""
        return list(_ANY_BYTE)

    def returns(self) -> list[float]:
        """Return 1 for a sole winner, with a sum of 0. A truncated game is ranked as it stands."""
        players = self.num_players()
        result = self.position.result() if self.position else None
        if result is None:
            return [0.0] * players
        shares = [(seat in result["winners"]) / len(result["winners"]) for seat in range(players)]
        return [(share * players - 1) / (players - 1) for share in shares]

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "PowerGridState":
        """Return a clone, since chance has yet to decide every card that the player has not seen."""
        return self.clone()

    def __str__(self) -> str:
        dealing = f"Dealing: {list(self._seed)}\n" if self.is_chance_node() else ""
        return dealing + ("" if self.position is None else str(self.position))

    def _legal_actions(self, player: int) -> list[int]:
        assert self.position
        return _view(self.position, player)[1].nonzero()[0].tolist()

    def _apply_action(self, action: int) -> None:
        if self.position is None or self._waiting is not None:
            self._apply_chance(action)
            return
        after = self.position.clone()
        move, _ = after.raw.resolve(after.layout.encoder, action, strict=True)
        after.raw.play_move(move)
        self._see(b"%d " % action)
        if _deck(after) == _deck(self.position):
            self._go_to(after)
        else:
            self._waiting = action
            self._player = _CHANCE

    def _apply_chance(self, byte: int) -> None:
        self._seed += bytes([byte])
        if len(self._seed) < (_SEED_BYTES if self.position is None else _DRAW_BYTES):
            return
        if self.position is None or self._waiting is None:
            after = self.get_game().deal(int.from_bytes(self._seed))
        else:
            after = _with_new_deck(self.position, int.from_bytes(self._seen[:4] + self._seed))
            after.step(self._waiting)
        self._waiting = None
        self._seed = b""
        self._go_to(after)
        self._see(_table_text(after))

    def _go_to(self, position: Game) -> None:
        self.position = position
        self._player = _TERMINAL if position.raw.seat == NOBODY else position.raw.seat

    def _see(self, news: bytes) -> None:
        self._seen = hashlib.sha256(self._seen + news).digest()

    def _action_to_string(self, player: int, action: int) -> str:
        if player == _CHANCE:
            return f"seed byte {action}"
        if self.position and player == self.position.to_move and self.position.action_mask()[action]:
            return self.position.move_of(action)
        return self.get_game().layout.action_names[action]


def _view(game: Game, seat: int) -> tuple[Array, Array]:
    """Return a seat's observation and its mask."""
    return game.layout.encoder.observe_one(game.raw.states, seat)


def _table_text(game: Game) -> bytes:
    """Return what lies on the table. It seeds later draws, so a change would alter stored histories."""
    table = game.snapshot()
    del table["recent"]
    return json.dumps(table, check_circular=False).encode()


def _deck(game: Game) -> tuple[int, ...]:
    """Return what changes when a face-down card is drawn or shuffled."""
    states = game.raw.states
    return states["drawn"].item(), states["pile_size"].item(), states["shuffled"].item()


def _with_new_deck(game: Game, seed: int) -> Game:
    """Return a copy whose unseen cards are dealt anew. Unlike `determinize`, this leaves hidden money be.

    The seats keep their streams, by which a pool draws its member and `styles` its style.
    """
    other = game.clone()
    determinize_game(other.raw.states, other.raw.setup.rules, seed_of_copy(seed))
    other.raw.states["streams"][0, :MAX_PLAYERS] = game.raw.states["streams"][0, :MAX_PLAYERS]
    return other


class _Observer:
    """Hidden money is all that is private. Only a seat's whole observation without recall has a tensor."""

    def __init__(self, game: _PowerGrid, kind: Any) -> None:
        self._perfect_recall = kind.perfect_recall
        self._hides_money = game.options.get("hidden_money", False)
        self._public = kind.public_info
        self._private = kind.private_info
        is_a_seats = self._public and self._private == pyspiel.PrivateInfoType.SINGLE_PLAYER
        has_tensor = is_a_seats and not kind.perfect_recall
        self.tensor = np.zeros(game.layout.observation_size, np.float32) if has_tensor else None
        self.dict = {"observation": self.tensor} if has_tensor else {}

    def set_from(self, state: PowerGridState, player: int) -> None:
        if self.tensor is not None:
            self.tensor[:] = 0 if state.position is None else state.position.observe(player)

    def string_from(self, state: PowerGridState, player: int) -> str:
        seat = player if self._private == pyspiel.PrivateInfoType.SINGLE_PLAYER else None
        who = "everybody" if seat is None else f"seat {seat}"
        if state.position is None:
            return f"{who}, before the deal"
        if self._perfect_recall and self._public:
            return f"{who}, having seen {state._seen[:16].hex()}"
        view: dict[str, Any] = {"seat": seat} | state.position.snapshot(seat)
        if self._hides_money and self._private == pyspiel.PrivateInfoType.NONE and not state.is_terminal():
            view["money"] = [None] * state.num_players()
        if not self._public:
            view = {"seat": seat, "money": view["money"] if self._hides_money else None}
        return json.dumps(view, ensure_ascii=False)


class _Bot(pyspiel.Bot):
    def __init__(self, agent: Any) -> None:
        super().__init__()
        self._agent = make_agent(agent)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Bot, (self._agent,)

    def restart(self) -> None:
        if isinstance(self._agent, Adapter):
            self._agent = self._agent.for_one_game()

    def restart_at(self, state: PowerGridState) -> None:
        self.restart()

    def step(self, state: PowerGridState) -> int:
        position = state.position
        if position is None or state.is_chance_node():
            raise ValueError("there is no move to choose at a chance node: apply one of its outcomes")
        move = self._agent.choose(position)
        if not move.startswith("bid "):
            return position.action_of(move)
        moves = map(position.move_of, state.legal_actions())
        bids = [bid for bid in moves if bid.startswith("bid ") and position.cost(bid) <= position.cost(move)]
        return position.action_of(max(bids, key=position.cost))


pyspiel.register_game(_TYPE, _PowerGrid)
