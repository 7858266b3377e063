const bytes = Uint8Array.from(atob(byId("data").textContent), (letter) => letter.charCodeAt(0));
const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
const game = await new Response(unpacked).json();

const seats = game.names.length;
let now = 0;

const handOf = (frame) => game.hands.findLastIndex((hand) => hand.first <= frame);
const seat = () => byId("seat").selectedIndex;
const isShown = (frame) => byId("all").checked || frame.seat === seat();
const isMarked = (frame) => frame.disagrees && isShown(frame);

// The pieces are the table and its middle, three for each seat, then each hand face down.
function drawTable() {
  const holders = game.holders[seat()];
  const layers = holders.map((holder, slot) => {
    const owner = (slot - 2) / 3;
    const isCovered = Number.isInteger(owner) && owner !== seat() && !byId("all").checked;
    const changes = game.pieces[isCovered ? holders.length + owner : slot];
    return `${holder}${changes.findLast(([frame]) => frame <= now)[1]}</g>`;
  });
  byId("table").innerHTML = layers.join("");
}

function choice(each) {
  const row = element("li", { className: each.played ? "played" : "" }, move(each));
  if (each.played) row.append(element("b", {}, "played"));
  if ("chance" in each) {
    row.style.setProperty("--chance", `${100 * each.chance}%`);
    row.append(element("span", {}, `${(100 * each.chance).toFixed(1)}%`));
  }
  return row;
}

function showDecision(frame) {
  const choices = frame.choices && isShown(frame) ? frame.choices : [];
  byId("choices").replaceChildren(...choices.map(choice));
  const verdict = frame.disagrees ? "would play otherwise" : "agrees";
  byId("verdict").textContent = game.agent && choices.length ? `${game.agent} ${verdict}` : "";
  byId("verdict").className = frame.disagrees ? "disagrees" : "";
}

function showPlace() {
  const { first, last } = game.hands[handOf(now)];
  Object.assign(byId("slider"), { min: 0, max: last - first, value: now - first });
  byId("hands").selectedIndex = handOf(now);
  const marks = game.frames.slice(first, last).flatMap((frame, step) =>
    isMarked(frame) ? [element("i", { style: `left: ${(100 * step) / (last - first)}%` })] : []);
  byId("marks").replaceChildren(...marks);
  const count = game.frames.filter(isMarked).length;
  const button = { hidden: !game.agent, disabled: !count, textContent: `Next disagreement (D): ${count} in all` };
  Object.assign(byId("disagreement"), button);
}

function show(frame = now) {
  now = Math.max(0, Math.min(frame, game.frames.length - 1));
  drawTable();
  showStatus(game.frames[now]);
  showDecision(game.frames[now]);
  showPlace();
}

const toHand = (index) => show(game.hands[index]?.first);

function toDisagreement() {
  const later = game.frames.findIndex((frame, index) => index > now && isMarked(frame));
  const found = later < 0 ? game.frames.findIndex(isMarked) : later;
  if (found >= 0) show(found);
}

const controls = [ // button, key, effect
  ["back", "arrowleft", () => show(now - 1)],
  ["forward", "arrowright", () => show(now + 1)],
  ["previous-hand", "arrowup", () => toHand(handOf(now) - 1)],
  ["next-hand", "arrowdown", () => toHand(handOf(now) + 1)],
  ["result", "end", () => show(game.hands[handOf(now)].last)],
  ["disagreement", "d", toDisagreement],
  [null, "home", () => toHand(handOf(now))],
  [null, "s", () => { byId("seat").selectedIndex = (seat() + 1) % seats; show(); }],
  [null, "a", () => byId("all").click()],
];
for (const [id, , effect] of controls) byId(id)?.addEventListener("click", effect);
addEventListener("keydown", (event) => {
  const control = controls.find(([, key]) => key === event.key.toLowerCase());
  if (!control || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  control[2]();
});

byId("hands").append(...game.hands.map((hand) => element("option", {}, hand.title)));
byId("seat").append(...game.names.map((name) => element("option", {}, name)));
byId("hands").onchange = () => toHand(byId("hands").selectedIndex);
byId("slider").oninput = () => show(game.hands[handOf(now)].first + byId("slider").valueAsNumber);
byId("seat").onchange = byId("all").onchange = () => show();
show();
