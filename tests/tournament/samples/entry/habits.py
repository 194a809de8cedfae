def pick(moves):
    return "pass" if "pass" in moves else moves[0]
