class Miser:
    """A policy that believes that money wins, and always prefers the first legal action."""

    def evaluate(self, positions):
        money = positions.outcomes().money + 1
        return positions.action_mask().astype(float), money / money.sum(axis=1, keepdims=True)
