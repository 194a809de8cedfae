// The form of a position: all of a snapshot but its areas and the pieces on the map.
class PositionForm extends Fields {
  // `game` is the server's account of a new game on this board, whose opening fills the form.
  constructor(game, typed) {
    super(byId("editor"), game.players, typed);
    this.game = game;
    this.opening = game.snapshot;
    this.isOutpost = "link_costs" in this.opening;
    this.addRound();
    this.addMarket();
    this.addAuction();
    if (this.isOutpost) this.addLinks();
    else this.addFuel();
    this.newPlants = [];
    this.players.forEach((player, seat) => this.addSeatsCompany(player, seat));
    if (this.opening.trust) this.addTrust();
    this.addRest();
  }

  addRound() {
    const phases = this.isOutpost
      ? ["auctions", "building"]
      : ["auctions", "resources", "building", "bureaucracy"];
    this.addGroup("The round");
    this.areas = add(add(this.group, "label", { class: "whole" }, "Areas"), "select", { name: "areas" });
    this.addCount("Round", ["round"], 1);
    this.addChoice(
      "Step",
      ["step"],
      [
        ["", "auto"],
        [1, 1],
        [2, 2],
        [3, 3],
      ],
    );
    this.addChoice(
      "Phase",
      ["phase"],
      phases.map((phase) => [phase, phase]),
      { width: "wide" },
    );
    this.addSeat("To move", ["to_move"], "The phase's first");
    this.addSeats("Player order", ["order"], "by cities and plants");
    if ("houses_built" in this.opening) this.addCount("Houses built this round", ["houses_built"], "", "0");
    if (this.opening.mines) {
      const decision = (isTicked) => (isTicked ? "sell" : undefined);
      this.selling = this.addTick("Everybody is paid, and the mines sell", ["decision"], false, decision);
    }
  }

  addMarket() {
    const { market } = this.opening;
    this.addGroup("The market");
    if (this.isOutpost) this.addNote("Write 12x2 for a stack of two, and 12-3 for a discount of 3.");
    this.addText("Cards, current and future", ["market"], {
      value: (this.isOutpost ? market.map(writeStack) : market).join(" "),
      parse: this.isOutpost ? (text) => splitList(text).map(parseStack) : parseCards,
      width: "whole",
    });
    if (this.game.hasDiscount) {
      const lowest = (isTicked, { market: cards = [] }) => {
        const numbers = cards.filter(Number.isInteger);
        return isTicked && numbers.length ? Math.min(...numbers) : null;
      };
      this.discount = this.addTick("The lowest plant has the discount token", ["discounted"], true, lowest);
    }
    const backs = [
      ["", "any"],
      ["plug", "plug"],
      ["socket", "socket"],
      ["step3", "Step 3"],
    ];
    this.addCount("Face down", ["deck", "face_down"], "", "a guess");
    this.addChoice("Top card's back", ["deck", "top_back"], backs);
    this.addCards("Cards under the deck", ["deck", "under"], "a guess");
    this.addTick("The Step 3 card is drawn", ["step3_drawn"]);
  }

  addAuction() {
    this.auction = this.addGroup("The auctions");
    this.addNote("Name a card only if it is being auctioned.");
    this.addText("Card", ["auction", "card"], { parse: parseCard });
    this.addCount("High bid", ["auction", "high_bid"]);
    this.addSeat("By", ["auction", "high_bidder"], "Nobody");
    this.addSeats("Still bidding", ["auction", "bidders"], "all who may buy");
    this.addSeats("May still buy", ["may_buy"], "from the mover on");
  }

  addFuel() {
    const { opening } = this;
    this.addGroup("Fuel for sale");
    opening.fuels.forEach((name, i) => this.addCount(name, ["fuel_market", i], opening.fuel_market[i]));
    if ("oil_shift" in opening) this.addCount("Shut oil slots", ["oil_shift"], 0);
    if ("uranium_market" in opening)
      this.addCount("Uranium sold", ["uranium_market"], opening.uranium_market);
    if (!opening.north_market) return;
    this.addGroup("Fuel for sale in the North");
    opening.north_market.forEach((tokens, i) =>
      this.addCount(this.game.northFuels[i], ["north_market", i], tokens),
    );
  }

  addLinks() {
    this.addGroup("Link costs");
    this.links = this.game.links.map(({ names, isInPlay }, i) => {
      const field = this.addCount(names.join("–"), ["link_costs", i], this.opening.link_costs[i]);
      field.node.classList.toggle("unused", !isInPlay);
      return field;
    });
  }

  addSeatsCompany(player, seat) {
    const { opening } = this;
    const pathOf = (key, ...inner) => [key, seat, ...inner];
    this.addGroup("", player);
    this.addCount("Elektro", pathOf("money"), opening.money[seat]);
    const plants = this.addHoldings(pathOf);
    if (this.game.promos.length)
      this.addCards("Promo cards", pathOf("promos"), `such as ${this.game.promos[0]}`);
    if (opening.mines) this.addCards("Mines", pathOf("mines"), "such as 23");
    if (opening.jumped) this.addTick("Has jumped", pathOf("jumped"));
    if (this.isOutpost) {
      this.addCount("Robots", pathOf("robots"), 0);
      this.addChoice("Moon Base", pathOf("moon_base_on"), [
        ["", "off"],
        ["plant", "plant"],
        ["shelter", "shelter"],
      ]);
      return;
    }
    const newPlant = this.addText(
      "Four plants, so one must go. Which was just bought?",
      ["new_plant", seat],
      {
        parse: parseCard,
        placeholder: "the last one typed",
        width: "whole",
      },
    );
    this.newPlants.push({ plants, newPlant });
  }

  addTrust() {
    this.addGroup("The Trust");
    this.addHoldings((key, ...inner) => ["trust", key, ...inner]);
  }

  // Returns the field of the company's cards.
  addHoldings(pathOf) {
    const [label, key] = this.isOutpost ? ["Cards", "cards"] : ["Plants", "plants"];
    const cards = this.addCards(label, pathOf(key), "such as 4 13");
    add(this.group, "p");
    this.opening.fuels?.forEach((name, i) => this.addCount(name, pathOf("fuel", i), 0));
    for (const kind of this.isOutpost ? ["house", "plant", "shelter"] : []) {
      this.addCount(`Outpost ${kind}s`, pathOf("on_outposts", kind), 0);
    }
    return cards;
  }

  addRest() {
    this.addGroup("Anything else");
    if (this.game.promos.includes("transformer"))
      this.addCount("The Transformer's plant", ["transformer_on"]);
    this.addText("Other keys of a snapshot, as JSON", ["more"], {
      placeholder: '{"ran": [13]}',
      parse: parseKeys,
      width: "whole",
    });
  }

  // Show only the fields that bear on this position.
  follow() {
    const phase = this.form.elements.phase.value;
    const isAuctions = phase === "auctions";
    if (this.selling) this.selling.node.hidden = phase !== "bureaucracy";
    this.auction.hidden = !isAuctions;
    if (this.discount) this.discount.node.hidden = !isAuctions;
    for (const { plants, newPlant } of this.newPlants) {
      newPlant.node.hidden = splitList(plants.control.value).length !== this.game.mostPlants + 1;
    }
  }

  // A snapshot with a place for whatever the fields write into lists.
  blank() {
    const { opening } = this;
    const noFuel = opening.fuels?.map(() => 0);
    const company = this.isOutpost
      ? { cards: [], on_outposts: {}, robots: 0, moon_base_on: null }
      : { plants: [], promos: [], fuel: noFuel, mines: [], jumped: false };
    const snapshot = {};
    for (const [key, value] of Object.entries({ money: 0, ...company })) {
      if (key in opening) snapshot[key] = this.players.map(() => structuredClone(value));
    }
    for (const key of ["link_costs", "fuel_market", "north_market"]) {
      if (key in opening) snapshot[key] = [...opening[key]];
    }
    if (opening.trust) snapshot.trust = this.isOutpost ? {} : { fuel: [...noFuel] };
    return snapshot;
  }

  read() {
    const written = this.blank();
    this.writeInto(written);
    const { more, new_plant: newPlants, ...snapshot } = written;
    const seat = this.newPlants.findIndex(({ newPlant }) => !newPlant.node.hidden);
    if (seat >= 0) {
      snapshot.new_plant = newPlants?.[seat] ?? snapshot.plants[seat].at(-1);
      snapshot.to_move ??= seat;
    }
    return [snapshot, more];
  }
}

function parseKeys(text) {
  try {
    const keys = JSON.parse(text);
    if (keys.constructor === Object) return keys;
  } catch {
    // The refusal below says what is wanted.
  }
  throw new Refusal('the other keys must be JSON, such as {"ran": [13]}');
}
