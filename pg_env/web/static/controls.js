// What moves a review through its game: buttons, a slider, keys and the page's address.
const TURNS_A_SECOND = [1, 3, 10];

class Controls {
  constructor(review) {
    this.review = review;
    this.timer = null;
    this.writeAddress = makeAddressWriter(() => `#${review.shown}`);
    this.drawBar(byId("controls"));
    document.addEventListener("keydown", (event) => this.pressKey(event));
    window.addEventListener("hashchange", () => this.followAddress());
  }

  drawBar(bar) {
    const { review } = this;
    const addControl = (id, sign, title, action) => {
      return addButton(bar, sign, action, { id, title, "aria-label": title, "data-repeats": "" });
    };
    addControl("first", "«", "Start (Home)", () => review.go(0));
    addControl("back", "‹", "Previous turn (Left)", () => review.goBack(review.stops));
    addControl("play", "Play", "Play or pause (Space)", () => this.togglePlaying());
    addControl("next", "›", "Next turn (Right)", () => review.goOn(review.stops));
    addControl("last", "»", "End (End)", () => review.go(review.last));
    this.speed = add(bar, "select", { id: "speed", "aria-label": "Turns a second" });
    for (const value of TURNS_A_SECOND) add(this.speed, "option", { value }, `${value}/s`);
    this.speed.onchange = () => this.setPlaying(this.timer !== null);
    this.slider = add(bar, "input", { id: "slider", type: "range", max: review.last, "aria-label": "Move" });
    this.slider.oninput = () => review.goToTurn(this.slider.valueAsNumber);
    this.counter = add(bar, "span", { id: "counter", class: "note" });
    addControl("next-mistake", "Next mistake", "Next mistake (N; P goes back)", () => review.goToMistake(1));
  }

  show() {
    const { shown, last, mistakes } = this.review;
    this.slider.value = shown;
    this.counter.textContent = `Move ${shown} of ${last}`;
    byId("next-mistake").hidden = mistakes.length === 0;
    this.writeAddress();
  }

  followAddress() {
    this.review.go(Math.trunc(Number(location.hash.slice(1))) || 0);
  }

  setPlaying(isPlaying) {
    clearInterval(this.timer);
    this.timer = isPlaying ? setInterval(() => this.playTurn(), 1000 / this.speed.value) : null;
    byId("play").textContent = isPlaying ? "Pause" : "Play";
  }

  togglePlaying() {
    const isPlaying = this.timer === null;
    if (isPlaying && this.review.shown === this.review.last) this.review.go(0);
    this.setPlaying(isPlaying);
  }

  playTurn() {
    const { review } = this;
    review.show(review.stops.find((move) => move > review.shown) ?? review.last);
    if (review.shown === review.last) this.setPlaying(false);
  }

  pressKey(event) {
    const { review } = this;
    const actions = {
      Home: () => review.go(0),
      End: () => review.go(review.last),
      ArrowLeft: () => (event.shiftKey ? review.go(review.shown - 1) : review.goBack(review.stops)),
      ArrowRight: () => (event.shiftKey ? review.go(review.shown + 1) : review.goOn(review.stops)),
      ArrowUp: () => review.goBack(review.roundStarts),
      ArrowDown: () => review.goOn(review.roundStarts),
      " ": () => this.togglePlaying(),
      n: () => review.goToMistake(1),
      p: () => review.goToMistake(-1),
    };
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    if (!Object.hasOwn(actions, key) || event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.defaultPrevented || event.target.closest("dialog, #amount")) return;
    if (key === " " && event.target.matches("button, select, summary")) return;
    event.preventDefault();
    actions[key]();
  }
}

// Browsers limit how often a page may rewrite its address, so a long run of moves is followed at intervals.
function makeAddressWriter(wanted) {
  const BURST = 60;
  const INTERVAL = 500;
  let credit = BURST;
  let isStale = false;

  function write() {
    isStale = credit === 0;
    if (isStale || location.hash === wanted()) return;
    credit -= 1;
    history.replaceState(null, "", wanted());
  }

  setInterval(() => {
    credit = Math.min(credit + 1, BURST);
    if (isStale) write();
  }, INTERVAL);
  return write;
}
