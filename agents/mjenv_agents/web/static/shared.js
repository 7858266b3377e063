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

const counted = (number, unit) => `${figure(number)} ${number === 1 ? unit.replace(/s$/, "") : unit}`;

function sheet({ name, lines, total, unit, conclusion, basics, basic_unit }) {
  const row = ({ title, amount, meaning }) =>
    element("tr", {}, explained(title, meaning), cell(amount === null ? "" : figure(amount)));
  const sum = (text, meaning) => element("tr", { className: "sum" }, explained("In all", meaning), cell(text));
  const basic = counted(basics.reduce((points, line) => points + line.amount, 0), basic_unit);
  const rows = basic_unit ? [...basics.map(row), sum(basic, lines.length ? "" : conclusion)] : [];
  if (lines.length || !basic_unit) rows.push(...lines.map(row), sum(counted(total, unit), conclusion));
  return element("table", { className: "sheet" }, element("caption", {}, name), ...rows);
}

function ledger({ names, payments, changes }) {
  const across = { colSpan: names.length };
  const figures = (numbers, className) =>
    element("tr", { className }, ...numbers.map((number) => cell(number ? signed(number) : "0")));
  const rows = payments.flatMap(({ title, meaning, changes }, place) => {
    const reason = element("tr", { className: "reason" }, explained(title, meaning, across));
    const isRepeated = title === payments[place - 1]?.title && meaning === payments[place - 1].meaning;
    return [...(isRepeated ? [] : [reason]), figures(changes, "payment")];
  });
  const heads = element("tr", {}, ...names.map((name) => element("th", { title: name }, name)));
  const sum = [element("tr", { className: "sum" }, explained("Change in score", "", across)), figures(changes, "change")];
  return element("table", { className: "ledger" }, heads, ...rows, ...sum);
}

function showAccount(account) {
  const parts = account.sheets.map(sheet);
  if (account.ending) parts.unshift(element("p", { id: "ending" }, account.ending));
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
  byId("standings").replaceChildren(...standings.map(([place, name, points, result]) => {
    const withUma = result === null ? "" : `, which with uma is ${signed(Number(result.toFixed(1)))}`;
    return element("li", { value: place }, `${name}: ${figure(points)}${withUma}`);
  }));
}

// Once it has been read and closed, the goal stays closed in this tab. A phone has no room for it.
const goalKey = `mjenv-goal-closed ${document.title}`;
byId("goal").open = !sessionStorage.getItem(goalKey) && innerWidth > 760;
byId("goal").ontoggle = () => sessionStorage.setItem(goalKey, byId("goal").open ? "" : "yes");
