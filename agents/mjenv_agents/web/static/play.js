let turn = null;
let isWaiting = false;

async function ask(route, fields) {
  if (isWaiting) return;
  isWaiting = true;
  const headers = { "Content-Type": "application/json" };
  const request = fields && { method: "POST", headers, body: JSON.stringify({ turn, ...fields }) };
  try {
    const answer = await (await fetch(`api/${route}`, request)).json();
    if (answer.view) show(answer.view, answer.hint);
    byId("error").textContent = answer.error ?? "";
  } catch {
    byId("error").textContent = "The server does not answer. Is mjenv play still running?";
  } finally {
    isWaiting = false;
  }
}

function moveButton(action, hint, content) {
  const onclick = () => ask("move", { action });
  const button = element("button", { disabled: action === null, onclick }, content);
  button.classList.toggle("hinted", action === hint);
  return button;
}

function show(view, hint) {
  turn = document.body.dataset.turn = view.turn;
  byId("table").innerHTML = view.table;
  showStatus(view);
  const canDiscard = view.hand.some((each) => each.action !== null);
  byId("prompt").textContent = canDiscard ? "Click a tile to discard it." : "";
  byId("hand").replaceChildren(...view.hand.map((each) => {
    const button = moveButton(each.action, hint, tile(each.tile));
    button.classList.toggle("drawn", each.is_drawn);
    return button;
  }));
  byId("buttons").replaceChildren(...view.buttons.map((each) => moveButton(each.action, hint, move(each))));
  if (view.next) {
    byId("buttons").append(element("button", { id: "next", onclick: () => ask("next", {}) }, view.next));
  }
  byId("standings").replaceChildren(...view.standings.map(([name, points]) =>
    element("li", {}, `${name}: ${points.toLocaleString("en")}`)));
  byId("recent").replaceChildren(...view.recent.toReversed().map((each) =>
    element("li", {}, element("b", {}, each.name), move(each))));
  byId("hint").disabled = Boolean(view.next);
  byId("record").hidden = !view.has_record;
}

byId("hint").onclick = () => ask("hint", {});
ask("view");
