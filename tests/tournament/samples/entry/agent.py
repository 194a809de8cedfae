import habits


class Cautious:
    def choose(self, game):
        return habits.pick(game.legal_moves())
