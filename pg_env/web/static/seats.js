// The choice of who plays a colour: a person with a name, or an agent.
class SeatRow {
  // A seat is {person: NAME} or {agent: NAME}.
  constructor(parent, color, opponents, seat) {
    this.opponents = opponents;
    this.node = add(parent, "div", { class: "seat" });
    const field = add(this.node, "div", { class: "field" });
    addPlayer(add(field, "span"), color);
    this.who = add(field, "select", { "aria-label": `Who plays ${color.name}` });
    this.name = add(field, "input", { type: "text", placeholder: "Name", maxlength: 40 });
    this.name.setAttribute("aria-label", `The name of ${color.name}`);
    this.about = add(this.node, "p", { class: "note" });
    fillSelect(
      this.who,
      [["", "A person"], ...opponents.map(({ name, title }) => [name, title])],
      seat.agent ?? "",
    );
    this.name.value = seat.person ?? "";
    this.who.onchange = () => this.describe();
    this.describe();
  }

  describe() {
    const opponent = this.opponents.find(({ name }) => name === this.who.value);
    this.name.hidden = opponent !== undefined;
    this.about.textContent = opponent?.about ?? "";
  }

  read() {
    return this.who.value ? { agent: this.who.value } : { person: this.name.value };
  }
}
