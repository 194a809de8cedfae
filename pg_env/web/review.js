// A finished game on the replay page, which stays in use while its moves are judged.
async function showReview(name) {
  game = await ask("show", { game: name });
  if (game.toMove !== null) throw new Refusal("a game can be reviewed once it is over");
  const address = `/review?${new URLSearchParams({ game: name })}`, frame = byId("replay"), lines = byId("lines");
  const shown = () => ({ game: name, move: Number(frame.contentDocument.getElementById("slider").value) });
  document.title = byId("title").textContent = `Review of ${name}`;
  Object.assign(frame, { src: address, hidden: false, onload: () => frame.focus() });

  addButton(byId("tools"), "Best moves here", async () => {
    complain("");
    const asked = shown(), answer = await waitingFor("Analysing this position", ask("analyse", asked));
    lines.querySelector("div").replaceChildren();
    add(lines.querySelector("div"), "h2", {}, `After move ${asked.move}: the chance that seat ${answer.seat} wins`);
    for (const line of answer.lines) addLine(add(lines.querySelector("div"), "p"), line, answer.decision);
    lines.showModal();
  }, { id: "best" });
  addButton(byId("tools"), "Play on from here", async () => open(await ask("branch", shown())), { id: "branch", class: "main" });

  const status = byId("judging"), started = Date.now();
  status.textContent = "Judging the moves…";
  const timer = setInterval(async () => {
    const { progress } = await ask("progress", { game: name }), seconds = Math.round((Date.now() - started) / 1000);
    const how = progress ? `${progress[0]} of ${progress[1]} decisions` : "the first use compiles for a minute or two";
    if (!status.hidden) status.textContent = `Judging the moves: ${how} (${seconds} s). You can step through the game meanwhile.`;
  }, 1000);
  try {
    await ask("review", { game: name });
  } finally {
    clearInterval(timer);
    status.hidden = true;
  }
  frame.contentWindow.location.replace(`${address}&judged${frame.contentWindow.location.hash}`);
}
