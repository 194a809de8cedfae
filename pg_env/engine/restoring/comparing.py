"""The last check of a position: its compared keys must agree with the state that was made."""

from collections.abc import Mapping
from typing import Any

from pg_env.engine.restoring.errors import Path, PositionError, require
from pg_env.engine.restoring.fields import Keys
from pg_env.engine.restoring.reader import Reader

_KEYS_OF_SEATS = ("to_move", "order", "may_buy", "high_bidder", "bidders", "still_buying")


def compare(reader: Reader, found: Mapping[str, Any]) -> None:
    """Refuse the position if a key differs from that of the state's own snapshot."""
    table = reader.table
    if table.auction.model_fields_set:
        cause = "nobody is asked for a bid: change the decision, or leave the auction out"
        require(found["auction"], ("auction",), cause)
        _compare(("auction",), table.auction, found["auction"])
    _compare((), table, found)
    _compare(("deck",), table.deck, found["deck"])
    _compare(("trust",), reader.trust, found["trust"])
    for seat, company in enumerate(reader.companies):
        for key, value in company.model_dump(exclude_unset=True).items():
            made = found[key][seat] if seat in reader.seats else found["trust"].get(key)
            if value != made:
                _refuse(
                    reader.field_of(seat, key), key, f"for {reader.who(seat)}, {company.title(key)}", made
                )


def _compare(path: Path, keys: Keys, found: Mapping[str, Any]) -> None:
    for key, value in keys.model_dump(exclude_unset=True).items():
        if value != found[key]:
            _refuse((*path, key), key, keys.title(key), found[key])


def _refuse(field: Path, key: str, title: str, made: Any) -> None:
    if made is None or made == []:
        raise PositionError(field, f"{title}: this position has none, so leave that out")
    values = made if isinstance(made, list) else [made]
    words = ", ".join(f"seat {value}" if key in _KEYS_OF_SEATS else _in_words(value) for value in values)
    raise PositionError(
        field, f"{title}: the rest of the position makes that {words}. Change it, or leave it out"
    )


def _in_words(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if value is None else str(value).replace("_", " ")
