"""How a position is refused."""

Path = tuple[str | int, ...]


class PositionError(ValueError):
    """A snapshot is impossible.

    Attributes:
        field: The keys and indexes that lead to the fault in the snapshot, such as `("plants", 1)`.
        reason: A sentence in a player's words that says what to change.
    """

    def __init__(self, field: Path, cause: str) -> None:
        super().__init__(field, cause)
        self.field = field
        self.reason = f"{cause[0].upper()}{cause[1:]}."

    def __str__(self) -> str:
        keys = ".".join(part for part in self.field if isinstance(part, str))
        return f"{keys}: {self.args[1]}" if keys else self.args[1]


def require(holds: object, field: Path, cause: str) -> None:
    """Refuse the position unless a condition holds."""
    if not holds:
        raise PositionError(field, cause)


def in_range(field: Path, what: str, value: int | None, low: int, high: int) -> int:
    """Return a number that the position needs, and that lies within these bounds."""
    if value is None:
        raise PositionError(field, f"enter {what}, which this position needs")
    allowed = str(low) if low == high else f"from {low} to {high}"
    require(low <= value <= high, field, f"{what} must be {allowed}, not {value}")
    return value
