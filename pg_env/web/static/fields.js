// The editor's fields. Each writes its value at a path of a snapshot, and an empty one is left to the rules.

// A refusal names the path of the field that must change.
const refusalAt = (field, words) => Object.assign(new Refusal(words), { field });

function parseCount(text) {
  if (!/^\d{1,9}$/.test(text)) throw new Refusal(`“${text}” is no whole number. Type one such as 4`);
  return Number(text);
}

const parseCard = (text) => (/^\d+$/.test(text) ? Number(text) : text.toLowerCase());
const splitList = (text) => text.split(/[\s,;]+/).filter(Boolean);
const parseCards = (text) => splitList(text).map(parseCard);

// Outpost's 12x2-3 is two copies of card 12, with 3 off.
function parseStack(text) {
  const parts = text.match(/^(\d+)(?:x(\d+))?(?:-(\d+))?$/i);
  if (!parts) throw new Refusal(`“${text}” is no card. Type one such as 12, 12x2 or 12-3`);
  const [, number, copies = 1, off = 0] = parts;
  return [number, copies, off].map(Number);
}

function writeStack([number, copies, off]) {
  return number + (copies > 1 ? `x${copies}` : "") + (off ? `-${off}` : "");
}

class Fields {
  // `typed` has what was in each field before, and gets what is typed now.
  constructor(form, players, typed) {
    this.form = form;
    this.players = players;
    this.typed = typed;
    this.all = [];
  }

  // The fields that are added next go in this group.
  addGroup(title, player) {
    this.group = add(this.form, "fieldset");
    const legend = add(this.group, "legend", {}, title);
    if (player) addPlayer(legend, player);
    return this.group;
  }

  addNote(words) {
    add(this.group, "p", { class: "note" }, words);
  }

  // `make` adds the field's control to its label.
  addField(label, path, { value = "", parse, width = "", isRequired = false }, make) {
    const node = add(this.group, "label", { class: width });
    add(node, "span", {}, label);
    const control = make(node);
    control.name = path.join(".");
    const property = control.type === "checkbox" ? "checked" : "value";
    control[property] = this.typed[control.name] ?? value;
    const field = { node, control, property, path, parse, isRequired };
    this.all.push(field);
    return field;
  }

  addText(label, path, { placeholder = "", inputmode = "text", ...how }) {
    return this.addField(label, path, how, (node) => {
      return add(node, "input", { type: "text", placeholder, inputmode, autocomplete: "off" });
    });
  }

  addCount(label, path, value = "", placeholder = "") {
    const how = { value, placeholder, inputmode: "numeric", parse: parseCount, isRequired: value !== "" };
    return this.addText(label, path, how);
  }

  addCards(label, path, placeholder) {
    return this.addText(label, path, { placeholder, parse: parseCards, width: "wide" });
  }

  // Each option is a value and its words.
  addChoice(label, path, options, how = {}) {
    const own = { value: options[0][0], parse: parseCard, ...how };
    return this.addField(label, path, own, (node) => fillSelect(add(node, "select"), options));
  }

  addSeat(label, path, nobody) {
    const seats = this.players.map(({ name }, seat) => [seat, name]);
    return this.addChoice(label, path, [["", nobody], ...seats], { width: "wide" });
  }

  // Players are named by the letters on their houses.
  addSeats(label, path, placeholder) {
    const signs = this.players.map(({ sign }) => sign);
    const seatOf = (word) => {
      const named = ({ name, sign }) =>
        [name, sign].some((each) => each.toLowerCase() === word.toLowerCase());
      const seat = this.players.findIndex(named);
      if (seat < 0) throw new Refusal(`“${word}” is no player. Type their letters, as in ${signs.join(" ")}`);
      return seat;
    };
    const parse = (text) => splitList(text).map(seatOf);
    return this.addText(`${label} (${signs.join(" ")})`, path, { placeholder, parse, width: "wide" });
  }

  addTick(label, path, value = false, parse = (isTicked) => isTicked || undefined) {
    const how = { value, parse, width: "tick" };
    return this.addField(label, path, how, (node) => add(node, "input", { type: "checkbox" }));
  }

  note() {
    for (const { control, property } of this.all) this.typed[control.name] = control[property];
  }

  writeInto(snapshot) {
    for (const { node, control, property, path, parse, isRequired } of this.all) {
      if (node.closest("[hidden]")) continue;
      const given = property === "checked" ? control.checked : control.value.trim();
      if (given === "" && isRequired) throw refusalAt(path, "type a number here, or 0 for none");
      let value;
      try {
        value = given === "" ? undefined : parse(given, snapshot);
      } catch (error) {
        throw refusalAt(path, error.message);
      }
      if (value === undefined) continue;
      const parent = path.slice(0, -1).reduce((outer, key) => (outer[key] ??= {}), snapshot);
      parent[path.at(-1)] = value;
    }
  }

  // Mark the fields at a path, or else those that are nearest to it. Returns the first of them.
  mark(path = [], words = "") {
    this.form.querySelector(".warning")?.remove();
    const shown = this.all.filter(({ node }) => !node.closest("[hidden]"));
    let marked = [];
    for (let depth = path.length; depth > 0 && marked.length === 0; depth -= 1) {
      marked = shown.filter((field) => path.slice(0, depth).every((key, i) => field.path[i] === key));
    }
    for (const field of this.all) field.control.setAttribute("aria-invalid", marked.includes(field));
    if (marked.length) add(marked[0].node.parentNode, "p", { class: "warning" }, words);
    return marked[0];
  }
}
