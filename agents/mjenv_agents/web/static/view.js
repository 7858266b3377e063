const bytes = Uint8Array.from(atob(byId("data").textContent), (letter) => letter.charCodeAt(0));
const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
const game = await new Response(unpacked).json();

const seats = game.names.length;
game.frames.forEach((frame, number) => (frame.number = number));
let now = 0;

const handOf = (frame) => game.hands.findLastIndex((hand) => hand.first <= frame);
const seat = (frame = now) => game.hands[handOf(frame)].seats.indexOf(byId("seat").selectedIndex);
const isOwn = (frame) => frame.seat === seat(frame.number);
const isMarked = (frame) => frame.disagrees && isOwn(frame);
const latest = (slot) => game.changes[slot].findLast(([frame]) => frame <= now)[1];

// That another player is asked about a tile tells something of their hand.
const isShown = (frame) => byId("all").checked || isOwn(frame) || !frame.is_claim;

function stepsOfHand() {
  const { first, last } = game.hands[handOf(now)];
  return game.frames.slice(first, last + 1).filter(isShown);
}

// The pieces are the table and its middle, three for each seat, then each hand face down.
function drawTable() {
  const holders = game.holders[seat()];
  const layers = holders.map((holder, slot) => {
    const owner = (slot - 2) / 3;
    const isCovered = Number.isInteger(owner) && owner !== seat() && !byId("all").checked;
    return `${holder}${latest(isCovered ? holders.length + owner : slot)}</g>`;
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
  const choices = frame.choices && (byId("all").checked || isOwn(frame)) ? frame.choices : [];
  byId("choices").replaceChildren(...choices.map(choice));
  const verdict = frame.disagrees ? "would play otherwise" : "agrees";
  byId("verdict").textContent = game.agent && choices.length ? `${game.agent} ${verdict}` : "";
  byId("verdict").className = frame.disagrees ? "disagrees" : "";
}

function showPlace() {
  const steps = stepsOfHand();
  Object.assign(byId("slider"), { min: 0, max: steps.length - 1, value: steps.indexOf(game.frames[now]) });
  byId("hands").selectedIndex = handOf(now);
  const marks = steps.flatMap((frame, step) =>
    isMarked(frame) ? [element("i", { style: `left: ${(100 * step) / (steps.length - 1)}%` })] : []);
  byId("marks").replaceChildren(...marks);
  const count = game.frames.filter(isMarked).length;
  const textContent = `Next disagreement (D): ${count} for this seat`;
  Object.assign(byId("disagreement"), { hidden: !game.agent, disabled: !count, textContent });
  game.hands.forEach(({ title, end }, index) => {
    byId("hands").options[index].textContent = byId("all").checked ? `${title}: ${end}` : title;
  });
}

// The address keeps the place, so that a reload or a link comes back to it. It counts only the steps
// that are shown. Browsers limit how often it may change, so it waits for a key or a drag to end.
function keepPlace() {
  const place = [handOf(now), byId("slider").value, byId("seat").selectedIndex, Number(byId("all").checked)];
  if (location.hash !== `#${place}`) history.replaceState(null, "", `#${place}`);
}

function show(frame = now, direction = 1) {
  now = Math.max(0, Math.min(frame, game.frames.length - 1));
  while (!isShown(game.frames[now])) now += now ? direction : (direction = 1);
  drawTable();
  byId("status").textContent = game.frames[now].status;
  showAccount(latest("account"));
  showSetAside(latest("set_aside"));
  const isLast = now === game.frames.length - 1;
  byId("remarks").textContent = isLast && game.is_match ? "The match is over." : "";
  showStandings(isLast ? game.standings : []);
  showDecision(game.frames[now]);
  showPlace();
}

function showAddress() {
  const [hand = 0, step = 0, player = game.owner ?? 0, all = 1] = (location.hash.match(/\d+/g) ?? []).map(Number);
  byId("seat").selectedIndex = player % seats;
  byId("all").checked = Boolean(all);
  now = game.hands[hand]?.first ?? 0;
  show(stepsOfHand()[step]?.number);
}

const toHand = (index) => show(game.hands[index]?.first);

function toDisagreement() {
  const later = game.frames.findIndex((frame, index) => index > now && isMarked(frame));
  const found = later < 0 ? game.frames.findIndex(isMarked) : later;
  if (found >= 0) show(found);
}

const controls = [ // button, key, effect
  ["back", "arrowleft", () => show(now - 1, -1)],
  ["forward", "arrowright", () => show(now + 1)],
  ["previous-hand", "arrowup", () => toHand(handOf(now) - 1)],
  ["next-hand", "arrowdown", () => toHand(handOf(now) + 1)],
  ["result", "end", () => show(game.hands[handOf(now)].last)],
  ["disagreement", "d", toDisagreement],
  [null, "home", () => toHand(handOf(now))],
  [null, "s", () => { byId("seat").selectedIndex = (byId("seat").selectedIndex + 1) % seats; show(); }],
  [null, "a", () => byId("all").click()],
];
for (const [id, , effect] of controls) byId(id)?.addEventListener("click", effect);

// A list keeps the up and down arrows only for someone who came to it by keyboard.
let isTabbedTo = false;
addEventListener("pointerdown", () => (isTabbedTo = false));
addEventListener("keydown", (event) => {
  isTabbedTo ||= event.key === "Tab";
  const control = controls.find(([, key]) => key === event.key.toLowerCase());
  const isForList = event.target.tagName === "SELECT" && isTabbedTo && /^Arrow(Up|Down)/.test(event.key);
  if (!control || isForList || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  control[2]();
});

byId("hands").append(...game.hands.map(() => element("option", {})));
byId("seat").append(...game.names.map((name) => element("option", {}, name)));
byId("hands").onchange = () => toHand(byId("hands").selectedIndex);
byId("slider").oninput = () => show(stepsOfHand()[byId("slider").valueAsNumber].number);
byId("seat").onchange = byId("all").onchange = () => show();
for (const ending of ["keyup", "click", "change"]) addEventListener(ending, keepPlace);
addEventListener("hashchange", showAddress);
showAddress();
