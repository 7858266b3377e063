const byId = (id) => document.getElementById(id);

// Text only ever goes in as text, so a name in a record cannot become markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function tile(symbol) {
  const svg = "http://www.w3.org/2000/svg";
  const picture = document.createElementNS(svg, "svg");
  picture.setAttribute("viewBox", "-15 -20 30 40");
  picture.setAttribute("class", "tile");
  picture.setAttribute("role", "img");
  picture.setAttribute("aria-label", symbol.replace("mj-", ""));
  picture.appendChild(document.createElementNS(svg, "use")).setAttribute("href", `#${symbol}`);
  return picture;
}

function move({ label, tiles }) {
  return element("span", { className: "move" }, element("span", {}, label), ...tiles.map(tile));
}

const figure = (number) => number.toLocaleString("en");
const signed = (number) => (number > 0 ? "+" : "") + figure(number);
const cell = (text) => element("td", { className: "figure" }, text);
const explained = (title, meaning, properties = {}) =>
  element("td", properties, title, ...(meaning ? [element("small", {}, meaning)] : []));

function sheet({ name, lines, total, unit, conclusion }) {
  const rows = lines.map(({ title, amount, meaning }) =>
    element("tr", {}, explained(title, meaning), cell(amount === null ? "" : figure(amount))));
  const sum = element("tr", { className: "sum" }, explained("In all", conclusion), cell(`${figure(total)} ${unit}`));
  return element("table", { className: "sheet" }, element("caption", {}, name), ...rows, sum);
}

function ledger({ names, payments, changes }) {
  const across = { colSpan: names.length };
  const figures = (numbers, className) =>
    element("tr", { className }, ...numbers.map((number) => cell(number ? signed(number) : "0")));
  const rows = payments.flatMap(({ title, meaning, changes }) =>
    [element("tr", { className: "reason" }, explained(title, meaning, across)), figures(changes, "payment")]);
  const heads = element("tr", {}, ...names.map((name) => element("th", { title: name }, name)));
  const sum = [element("tr", { className: "sum" }, explained("Change in score", "", across)), figures(changes, "change")];
  return element("table", { className: "ledger" }, heads, ...rows, ...sum);
}

function showAccount(account) {
  const parts = account.sheets.map(sheet);
  if (account.ura.length) parts.push(element("p", { id: "ura" }, move({ label: "Ura dora indicators", tiles: account.ura })));
  if (account.ready) parts.push(element("p", { id: "ready" }, `Ready: ${account.ready.join(", ") || "nobody"}`));
  if (account.payments.length) parts.push(ledger(account));
  byId("account").replaceChildren(...parts);
}

function showSetAside(sides) {
  byId("set-aside").replaceChildren(...sides.map(({ name, tiles }) =>
    element("li", {}, element("b", {}, name), element("span", {}, ...tiles.map(tile)))));
}

function showStandings(standings) {
  byId("standings").replaceChildren(...standings.map(([place, name, points]) =>
    element("li", { value: place }, `${name}: ${figure(points)}`)));
}

// Once it has been read and closed, the goal stays closed in this tab.
const goalKey = `mjenv-goal-closed ${document.title}`;
byId("goal").open = !sessionStorage.getItem(goalKey);
byId("goal").ontoggle = () => sessionStorage.setItem(goalKey, byId("goal").open ? "" : "yes");
