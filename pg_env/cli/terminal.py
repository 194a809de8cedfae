"""One person's game at a terminal."""

# Every command imports this module, so what is slow to import waits until it is used.
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pg_env.agents.base import Agent
    from pg_env.games.game import Game

HINTED_MOVES = 4
HELP = """\
Type a move as it is listed, or just its name or number. Also:
  hint       the best moves, with your chance of winning after each
  undo       take back your last move
  show       the whole position again
  save FILE  keep the record in another file from now on
  quit       save and leave"""


class TerminalGame:
    """It asks a person for one seat's moves. With no adviser, hints come from `analyse`."""

    def __init__(
        self,
        game: "Game",
        seat: int,
        agents: dict[int, "Agent"],
        adviser: "Agent | None",
        record: Path,
        picture: Path | None,
    ) -> None:
        from pg_env.render.position import games_so_far

        self.game = game
        self.seat = seat
        self.agents = agents
        self.adviser = adviser
        self.record = record
        self.picture = picture
        self._earlier = [before for before in games_so_far(game)[:-1] if before.to_move == seat]
        self._last_shown: tuple[int, str] | None = None

    def run(self) -> None:
        """Play until the game ends or the person leaves. However it stops, the game is saved."""
        self._save()
        print(f"You are seat {self.seat}. {HELP}")
        try:
            while True:
                self._let_agents_move()
                self._show()
                if self.game.to_move is None or not self._take_turn():
                    break
        finally:
            self.game.save(self.record)
            command = "replay" if self.game.to_move is None else "play --resume"
            print(f"\nSaved. Next: pg-env {command} {self.record}")

    def _save(self) -> None:
        if self.picture:
            self.game.save_picture(self.picture)
        self.game.save(self.record)

    def _let_agents_move(self) -> None:
        """Play the agents' moves, and print each seat's run of them as one line."""
        from pg_env.render.position import PositionView
        from pg_env.render.text import listing

        while (seat := self.game.to_move) not in (None, self.seat):
            assert seat is not None
            moves = []
            while self.game.to_move == seat:
                moves.append(self.agents[seat].choose(self.game))
                self.game.play(moves[-1])
            print(listing(f"{PositionView(self.game).companies[seat].name}:", moves, 4))

    def _show(self) -> None:
        """Print what bears on this move, and in a new phase or before an auction the whole position."""
        from pg_env.render.position import PositionView
        from pg_env.render.text import listing, priced_moves

        position = PositionView(self.game, self.seat)
        snapshot = position.snapshot
        own = position.companies[self.seat]
        if self._last_shown != (snapshot["round"], snapshot["phase"]) or snapshot["decision"] == "offer":
            print(f"\n{self.game}")
        self._last_shown = snapshot["round"], snapshot["phase"]
        try:
            self._save()
        except OSError as error:
            print(f"Not saved: {error}. Type save FILE to keep the game elsewhere.")
        if self.game.to_move is not None:
            print("\n" + listing("You have", [f"{own.money} Elektro", *own.holdings]))
            if auction := snapshot["auction"]:
                print(listing("Auction", [str(position.card(auction["card"])), position.bidding]))
            print(listing("Moves", priced_moves(self.game)))

    def _take_turn(self) -> bool:
        """Read lines until one changes the position. Return False if the person leaves."""
        from pg_env.engine.loose_moves import CHOICES

        while True:
            try:
                typed = input("> ").strip()
            except EOFError:
                return False
            if typed.casefold() in ("quit", "exit", "q"):
                return False
            try:
                if typed and self._obey(typed):
                    return True
            except (ValueError, OSError) as error:
                print(str(error).partition(CHOICES)[0])

    def _obey(self, typed: str) -> bool:
        """Do what a line says, and tell whether there is a position to show."""
        word, _, rest = typed.partition(" ")
        if typed.casefold() in ("help", "?"):
            print(HELP)
        elif typed.casefold() == "hint":
            print(self._hint())
            self.game.aids["hints"][self.seat] += 1
        elif word.casefold() == "save":
            self._save_as(Path(rest.strip()).expanduser() if rest else self.record)
        elif typed.casefold() in ("show", "undo"):
            if typed.casefold() == "undo":
                self._undo()
            self._last_shown = None
            return True
        else:
            move = self.game.parse_move(typed)
            self._earlier.append(self.game.clone())
            self.game.play(move)
            return True
        return False

    def _hint(self) -> str:
        from pg_env.agents.analysis import analyse, line_text

        if self.adviser:
            return f"{self.adviser.name} would play: {self.adviser.choose(self.game)}"
        return "\n".join(
            f"{each['chance']:4.0%} ± {each['error']:.0%}  {line_text(each['moves'])}"
            for each in analyse(self.game)[:HINTED_MOVES]
        )

    def _undo(self) -> None:
        if not self._earlier:
            raise ValueError("There is no move of yours to take back.")
        aids = self.game.aids
        self.game = self._earlier.pop()
        aids["undos"][self.seat] += 1
        self.game.aids.update(aids)

    def _save_as(self, path: Path) -> None:
        if path != self.record and path.exists():
            raise ValueError(f"{path} exists: choose another name.")
        self.game.save(path)
        self.record = path
        print(f"Saved to {path}.")
