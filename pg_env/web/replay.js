// The recorded game, which the replay page carries inside it.
const game = JSON.parse(byId("game").textContent);
const { frames, analysis } = game;
const last = frames.length - 1;
const roundStarts = [...frames.keys()].filter((i) => i === 0 || frames[i].round !== frames[i - 1].round);
const slips = new Map(analysis?.slips.map((slip) => [slip.move, slip]));

function slipWords({ played, better, loss, error }) {
  const points = `${loss} ${loss === 1 ? "point" : "points"}`;
  return `“${better}” was better than “${played}”, by ${points} of chance (± ${error})`;
}
