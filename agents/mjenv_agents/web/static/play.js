const DOUBLE_CLICK = { milliseconds: 550, pixels: 24 };
const ADVICE_SHOWN = 3;
const MARKS = { dead: "A crossed tile would not be worth enough to win.", drawn: "A dashed tile wins only if you draw it." };

const server = byId("data").textContent;
let turn = null;
let isWaiting = false;
let lastClick = null;

async function ask(route, fields) {
  if (isWaiting) return;
  isWaiting = true;
  const headers = { "Content-Type": "application/json" };
  const request = fields && { method: "POST", headers, body: JSON.stringify({ turn, server, ...fields }) };
  try {
    const response = await fetch(`api/${route}`, request);
    // A new server may be playing another game, with other tiles.
    if (response.headers.get("X-Mjenv-Server") !== server) return location.reload();
    const answer = await response.json();
    if (answer.view) show(answer.view, answer.hint, answer.advice);
    byId("error").textContent = answer.error ?? "";
  } catch {
    byId("error").textContent = "The server does not answer. Is mjenv play still running?";
  } finally {
    isWaiting = false;
  }
}

// The bots answer at once, so the second click of a double would make the next move too.
function isSecondClick(click) {
  const first = lastClick;
  if (!click.detail) return false;
  lastClick = click;
  return first && click.timeStamp - first.timeStamp < DOUBLE_CLICK.milliseconds &&
    Math.hypot(click.screenX - first.screenX, click.screenY - first.screenY) < DOUBLE_CLICK.pixels;
}

function playButton(properties, route, fields, content) {
  const onclick = (click) => isSecondClick(click) || ask(route, fields);
  const onkeydown = (key) => { if (key.repeat && key.key === "Enter") key.preventDefault(); };
  return element("button", { ...properties, onclick, onkeydown }, content);
}

function moveButton(action, hint, content) {
  const button = playButton({ disabled: action === null }, "move", { action }, content);
  button.classList.toggle("hinted", action === hint);
  return button;
}

function prospect({ shanten, ukeire, useful }) {
  if (shanten === null) return [];
  const isDead = useful.length && useful.every((each) => each.mark === "dead");
  const distance = shanten ? `${shanten} more to be ready` : isDead ? "but no wait can win" : "ready";
  const marks = Object.keys(MARKS).filter((mark) => useful.some((each) => each.mark === mark));
  const text = `Shanten ${shanten}: ${distance}. Ukeire ${ukeire}: so many unseen tiles would help.`;
  const tiles = useful.map((each) => element("span", { className: each.mark }, tile(each.tile)));
  return [element("span", { className: "useful" }, ...tiles), element("small", {}, [text, ...marks.map((mark) => MARKS[mark])].join(" "))];
}

function showAdvice(hint, advice = []) {
  const others = advice.filter((each) => each.action !== hint).slice(0, ADVICE_SHOWN - 1);
  const shown = [...advice.filter((each) => each.action === hint), ...others];
  byId("advice").replaceChildren(...shown.map((each) => {
    const chance = element("b", {}, `The agent's choice: ${(100 * each.probability).toFixed(0)}%`);
    return element("div", {}, element("p", {}, move(each), chance), ...prospect(each));
  }));
}

function showMoves(view, hint) {
  const hadFocus = document.activeElement.closest("#hand, #buttons");
  byId("hand").replaceChildren(...view.hand.map((each) => {
    const button = moveButton(each.action, hint, tile(each.tile));
    button.classList.toggle("drawn", each.is_drawn);
    return button;
  }));
  byId("buttons").replaceChildren(...view.buttons.map((each) => moveButton(each.action, hint, move(each))));
  if (view.next) byId("buttons").append(playButton({ id: "next" }, "next", {}, view.next));
  const tiles = [...document.querySelectorAll("#hand button:enabled")];
  if (hadFocus) (byId("buttons").firstChild ?? tiles.at(-1))?.focus({ preventScroll: true });
  byId("prompt").textContent = tiles.length && hint === undefined ? "Click a tile to discard it." : "";
}

function show(view, hint, advice) {
  byId("table").innerHTML = view.table;
  byId("status").textContent = view.status;
  byId("remarks").textContent = view.remarks.join(" ");
  showMoves(view, hint);
  showAdvice(hint, advice);
  showAccount(view.account);
  showSetAside(view.set_aside);
  showStandings(view.standings);
  byId("recent").replaceChildren(...view.recent.toReversed().map((each) =>
    element("li", {}, element("b", {}, each.name), move(each))));
  byId("hint").disabled = Boolean(view.next);
  byId("record").hidden = !view.games;
  Object.assign(byId("records"), { hidden: view.games < 2, textContent: `All ${view.games} games` });
  turn = document.body.dataset.turn = view.turn;
}

byId("hint").onclick = () => ask("hint", {});
ask("view");
