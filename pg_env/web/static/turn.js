// A person's turn. Things are picked first, at a price that shows, and only a button plays them.
class TurnBox {
  // `screen` has the table. Its `pick` prices some picks, `play` plays them, and `recover` takes any error.
  constructor(screen, view) {
    this.screen = screen;
    this.table = screen.table;
    this.view = view;
    this.turn = view.turn;
    this.advice = null; // a heading, and lines that can be picked
    this.advised = null; // the line that is picked
    this.remark = "";
    this.isOpen = true;
    this.draw();
    this.table.showTab(this.turn.layout === "cities" ? "board" : "panel");
    const cheapest = this.turn.options.find(({ city, why }) => city !== undefined && !why);
    if (cheapest) this.table.map.lookAt(cheapest.city);
  }

  // What was pressed for this turn is dropped once the game has moved on.
  act(action) {
    inOrder(async () => {
      try {
        if (this.isOpen) await action();
      } catch (error) {
        await this.screen.recover(error);
      }
    });
  }

  say(words) {
    this.remark = words;
    byId("remark").textContent = words;
  }

  // `change` turns the picks so far into the new ones.
  pick(change, advised = null) {
    this.act(async () => {
      try {
        this.turn = await this.screen.pick(change(this.turn.picks));
        this.advised = advised;
        this.remark = "";
      } catch (error) {
        if (error.isStale || error.isOffline) throw error;
        this.remark = `${sentence(error.message)}.`;
      }
      if (this.isOpen) this.draw();
    });
  }

  press({ move, label, why, isPicked }) {
    if (why) this.say(`${sentence(label)}: ${why}.`);
    else if (isPicked) this.pick((picks) => picks.filter((other) => other !== move));
    else this.pick((picks) => (this.turn.takesSeveral ? [...picks, move] : [move]));
  }

  // A button plays only the picks that it was drawn for.
  play(moves) {
    const drawn = this.turn;
    this.act(() => drawn === this.turn && this.screen.play(moves));
  }

  // Advice is only picked, and the person plays it or not.
  advise(heading, lines) {
    this.advice = { heading, lines };
    this.takeUp(lines[0]);
  }

  takeUp(line) {
    this.pick(() => line.picks, line);
    if (line.cities.length) this.table.map.lookAt(line.cities[0]);
  }

  draw() {
    const { turn } = this;
    byId("turn").className = "yours";
    const scrolled = byId("turn").querySelector(".choices")?.scrollLeft ?? 0;
    redraw(byId("turn"), (box) => {
      const heading = add(box, "h2");
      addPlayer(heading, this.table.players[this.view.toMove]);
      heading.append(`: ${turn.task}`);
      add(heading, "span", { id: "purse" }, turn.purse);
      const body = add(box, "div", { class: "body" });
      if (this.advice) {
        add(body, "h3", {}, this.advice.heading);
        addLines(body, this.advice.lines, this.advised, (line) => this.takeUp(line));
      }
      const facts = add(body, "div", { id: "facts" });
      facts.innerHTML = turn.lot;
      for (const fact of turn.facts) add(facts, "p", {}, fact);
      const choices = add(body, "div", { class: `choices ${turn.layout}` });
      this.drawChoices(choices);
      choices.scrollLeft = scrolled;
      add(box, "p", { id: "remark", class: "warning", role: "status" }, this.remark);
      this.drawButtons(add(box, "div", { class: "buttons" }));
    });
    this.table.offer(turn.options, (option) => this.press(option));
  }

  drawChoices(list) {
    const { layout, options } = this.turn;
    for (const option of options) {
      if (layout === "counters") this.addCounter(list, option);
      else if (!option.why) addOption(list, option, () => this.press(option));
    }
  }

  addCounter(list, option) {
    const { move, label, count, why, token, price } = option;
    if (why && !count && !option.wasAllowed) return;
    const row = add(list, "div", { class: "counter" });
    const fewer = () => this.pick((picks) => picks.filter((_, i) => i !== picks.lastIndexOf(move)));
    const addStep = (sign, words, action, isBarred) =>
      addButton(row, sign, action, {
        "aria-label": words,
        "aria-disabled": isBarred,
        "data-key": words,
        "data-repeats": "",
      });
    add(row, "span", { class: `token ${token}` });
    add(row, "b", {}, sentence(label));
    addStep("−", `Less ${label}`, fewer, count === 0);
    add(row, "output", {}, count);
    addStep("+", `More ${label}`, () => this.press(option), Boolean(why));
    add(row, "span", { class: "note" }, price);
  }

  // The blue button is the one that plays what is picked, or what the advice says.
  drawButtons(row) {
    const { turn } = this;
    const isPassAdvised = this.advised?.moves[0] === "pass";
    if (turn.bids) {
      this.drawBid(row, !isPassAdvised);
    } else if (turn.confirm) {
      addButton(row, turn.confirm.words, () => this.play(turn.confirm.moves), {
        id: "confirm",
        class: "main",
      });
    }
    if (turn.best) {
      const isMain = !turn.confirm && !isPassAdvised;
      addButton(row, "Pick the best", () => this.pick(() => turn.best), {
        id: "best",
        class: isMain ? "main" : "",
      });
    }
    if (turn.takesSeveral && turn.picks.length) {
      addButton(row, "Clear", () => this.pick(() => []), { id: "clear" });
    } else if (turn.pass) {
      addButton(row, turn.pass, () => this.play(["pass"]), {
        id: "pass",
        class: isPassAdvised ? "main" : "",
      });
    }
  }

  drawBid(row, isMain) {
    const { lowest, highest, words } = this.turn.bids;
    const { picks } = this.turn;
    const set = (amount) => {
      input.value = clamp(amount || lowest, lowest, highest);
      input.oninput();
    };
    const bid = () => {
      if (input.value && input.checkValidity()) this.play([...picks, `bid ${input.valueAsNumber}`]);
      else this.say(`A bid is a whole number from ${lowest} to ${highest}, which is all that you can pay.`);
    };
    const addStep = (sign, label, step) => {
      addButton(row, sign, () => set(input.valueAsNumber + step), {
        "aria-label": label,
        "data-repeats": "",
      });
    };

    addStep("−", "Bid less", -1);
    const input = add(row, "input", { id: "amount", type: "number", min: lowest, max: highest });
    addStep("+", "Bid more", 1);
    const button = addButton(row, "", bid, { id: "confirm", class: isMain ? "main" : "" });
    input.setAttribute("aria-label", "Your bid");
    input.oninput = () => {
      button.textContent = `${words} ${input.value}`;
    };
    input.onkeydown = (event) => {
      if (event.key === "Enter") bid();
    };
    set(this.advised?.bid);
  }
}
