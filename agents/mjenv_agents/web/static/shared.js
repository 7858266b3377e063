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

function showStatus({ status, details }) {
  byId("status").textContent = status;
  byId("details").replaceChildren(...details.map((line) => element("li", {}, line)));
}
