import math
from pathlib import Path

import numpy as np
import pytest
from cases import play_randomly

import pg_env
from pg_env import Game
from pg_env.games.event_table import event_table

FORFEITED = Path(__file__).parents[1] / "files" / "samples" / "record-with-forfeit.json"


def played(variant="germany", players=3, games=3, **options):
    return pg_env.simulate(variant, ["heuristic"] * players, games, seed=0, keep_moves=True, **options)


def rows_of(table):
    columns = {key: column.tolist() for key, column in table.items()}
    assert len(set(map(len, columns.values()))) == 1
    rows = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
    return [{key: value for key, value in row.items() if is_given(key, value)} for row in rows]


def is_given(key, value):
    is_nan = isinstance(value, float) and math.isnan(value)
    return not (value is None or is_nan or (key in ("seat", "auction") and value == -1))


def test_the_rows_are_the_events_of_each_game():
    games = [
        played(players=2, promos="all").game(0),
        Game.load(FORFEITED),
        *(played(variant, games=1).game(0) for variant in ("outpost", "korea", "australia", "japan")),
        play_randomly(Game(seed=0), decisions=30),
        Game(seed=0),
    ]
    events = [
        {key: value for key, value in event.items() if value is not None} | {"game": number}
        for number, game in enumerate(games)
        for event in game.events()
    ]
    rows = rows_of(event_table(games))
    assert [{key: row[key] for key in row if key not in ("auction", "cash")} for row in rows] == events


def test_cash_is_the_money_before_the_event():
    game = played().game(0)
    money = [50] * 3
    for row in rows_of(event_table(game)):
        assert ("cash" in row) == ("seat" in row)
        if "seat" in row:
            assert row["cash"] == money[row["seat"]]
            money[row["seat"]] += row.get("money", 0)
    assert money == game.result()["money"]


def test_an_auction_has_one_card_and_ends_with_its_sale():
    auctions = {}
    for row in rows_of(event_table(played(promos="all"))):
        assert "auction" in row or row["kind"] not in ("offer", "bid", "purchase", "unsold")
        if "auction" in row:
            auctions.setdefault((row["game"], row["auction"]), []).append(row)
    assert {(0, 0), (1, 0), (2, 0)} < auctions.keys()
    assert {rows[0]["kind"] for rows in auctions.values()} == {"offer", "promo"}
    for rows in auctions.values():
        assert len({row["card"] for row in rows}) == 1
        assert rows[-1]["kind"] in ("purchase", "unsold")


def test_a_batch_a_list_and_a_folder_give_one_table(tmp_path):
    batch = played(games=11)
    games = [batch.game(i) for i in range(11)]
    for number, game in enumerate(games):
        game.save(tmp_path / f"game-{number}.json")
    rows = rows_of(event_table(batch))
    for source in (games, iter(games), pg_env.Positions.of(games, keep_moves=True)):
        assert rows_of(event_table(source)) == rows
    stored = event_table(tmp_path)
    assert stored.pop("file").tolist() == [str(tmp_path / f"game-{game}.json") for game in stored["game"]]
    assert rows_of(stored) == rows
    mixed = event_table([batch, tmp_path / "game-3.json"], kinds=["end"])
    assert mixed["file"].tolist() == [None] * 11 + [str(tmp_path / "game-3.json")]
    assert rows_of(event_table(batch, kinds=["bid", "end"])) == [
        r for r in rows if r["kind"] in ("bid", "end")
    ]
    assert rows_of(event_table([])) == []


def test_a_guess_is_no_cash():
    game = play_randomly(Game(seed=0, hidden_money=True), decisions=40)
    table = event_table(play_randomly(game.determinize(0), decisions=40))
    assert np.array_equal(~np.isnan(table["cash"]), table["seat"] == game.to_move)


def test_what_has_no_events_is_refused(tmp_path):
    bare = pg_env.Positions.of([play_randomly(Game(seed=0), decisions=3)])
    for source, cause in [(bare, "keep_moves=True"), (tmp_path, "holds no records"), ([3], "must be a Game")]:
        with pytest.raises(ValueError, match=cause):
            event_table(source)
    with pytest.raises(ValueError, match="unknown kind of event 'bids'"):
        event_table(Game(), kinds=["bids"])
