// The address's fragment holds the view: #search=...&page=2 or #map=NAME.
// Whatever comes from the server enters the page as text nodes, never as markup.

const PAUSE_MS = 2000;
const UNKNOWN = "–";

const byId = (id) => document.getElementById(id);
const place = () => new URLSearchParams(location.hash.slice(1));
const linkTo = (fields) => `#${new URLSearchParams(fields)}`;

const whole = (value) => value?.toLocaleString("en");
const fixed = (value) => value?.toFixed(2);
const moment = (time) => time && `${time.slice(0, 19).replace("T", " ")} UTC`;
const phaseOf = (status) => (status.phase < 0 ? null : status.phase);

function make(tag, children, properties = {}) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...[children].flat().map((child) => child ?? UNKNOWN));
  return element;
}

// Left alone if nothing changed, so that a refresh takes no selection or focus away.
function fill(id, children) {
  const fresh = byId(id).cloneNode();
  fresh.append(...children);
  if (!fresh.isEqualNode(byId(id))) byId(id).replaceChildren(...fresh.childNodes);
}

function fillFacts(id, facts) {
  fill(id, Object.entries(facts).map(([name, value]) => make("div", [make("dt", name), make("dd", value)])));
}

// `columns` maps each heading to a function of a row. A column with nothing in it is left out.
function fillTable(id, rows, columns) {
  const used = Object.entries(columns).filter(([, cell]) => rows.some((row) => (cell(row) ?? "") !== ""));
  const head = make("tr", used.map(([heading]) => make("th", heading)));
  fill(id, [head, ...rows.map((row) => make("tr", used.map(([, cell]) => make("td", cell(row)))))]);
}

const STATUS = {
  State: (status) => make("span", status.state, { className: status.state }),
  Phase: phaseOf,
  Label: (status) => status.label,
  "χ": (status) => fixed(status.chi),
  Surprise: (status) => fixed(status.surprise),
  "Forecast skill": (status) => fixed(status.forecast_skill),
  Phases: (status) => status.phase_count,
  Changes: (status) => status.change_count,
};

function showFleet(fleet) {
  const search = place().get("search") ?? "";
  const page = Number(place().get("page") ?? 1);
  document.title = "phasetrack";
  fillFacts("states", Object.fromEntries(Object.entries(fleet.states).map(([state, n]) => [state, whole(n)])));
  fillTable("maps", fleet.maps, {
    Name: (status) => make("a", status.name, { href: linkTo({ map: status.name }) }),
    ...STATUS,
    Readings: (status) => whole(status.steps),
    "Last reading": (status) => moment(status.last_time),
  });
  const last = fleet.first + fleet.maps.length - 1;
  byId("range").textContent = fleet.maps.length ? `${fleet.first} to ${last} of ${whole(fleet.total)}` : "No maps";
  Object.assign(byId("previous"), { hidden: page === 1, href: linkTo({ search, page: page - 1 }) });
  Object.assign(byId("next"), { hidden: !fleet.more, href: linkTo({ search, page: page + 1 }) });
  byId("home").href = linkTo({ search, page });
  if (document.activeElement !== byId("search")) byId("search").value = search;
}

async function showMap({ status, phases, changes, figures }) {
  document.title = `${status.name} · phasetrack`;
  byId("name").textContent = status.name;
  byId("about").textContent = [
    status.settings.model,
    status.learning ? "learning" : "frozen",
    `${whole(status.steps)} readings`,
    status.last_time && `the last at ${moment(status.last_time)}`,
  ].filter(Boolean).join(" · ");
  fillFacts("facts", Object.fromEntries(Object.entries(STATUS).map(([name, cell]) => [name, cell(status)])));
  fillTable("phases", phases, {
    Phase: (row) => {
      const swatch = make("span", [], { className: "swatch" });
      swatch.style.background = row.colour;
      return make("span", [swatch, row.phase], { className: row.phase === status.phase ? "current" : "" });
    },
    Label: (row) => row.label,
    Typical: (row) => row.typical,
    Lasts: (row) => row.lasts,
    Then: (row) => row.then,
  });
  byId("calm").hidden = changes.length > 0;
  fillTable("changes", changes, {
    "At reading": (change) => whole(change.step),
    Time: (change) => moment(change.time),
    "Size (1 is the least that counts)": (change) => whole(Math.round(change.size)),
  });
  await showFigures(figures);
}

const drawn = new Map();

async function showFigures(figures) {
  const elements = document.querySelectorAll(".figure");
  for (const element of elements) element.closest("section").hidden = !figures[element.id];
  await import("./vega.js");
  for (const element of elements) {
    const text = JSON.stringify(figures[element.id]);
    if (!text || drawn.get(element)?.text === text) continue;
    drawn.get(element)?.chart.finalize();
    element.style.minHeight = `${element.offsetHeight}px`; // or the page would jump
    drawn.set(element, { text, chart: await drawFigure(element, figures[element.id]) });
    element.style.minHeight = "";
  }
}

async function ask(path, fields) {
  // Not relative to the page's own address, which may hold the token.
  const address = new URL(`${path}?${new URLSearchParams(fields)}`, location.origin + location.pathname);
  const response = await fetch(address, { signal: AbortSignal.timeout(30_000) }).catch(() => {
    throw new Error("The server does not answer. What is shown may be out of date.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

let shown = null;

async function refresh() {
  const asked = location.hash;
  const name = place().get("map");
  try {
    const view = await (name === null ? ask("api/fleet", place()) : ask("api/map", { name }));
    if (asked !== location.hash) return;
    byId("trouble").hidden = true;
    byId("fleet").hidden = name !== null;
    byId("map").hidden = name === null;
    shown = asked;
    await (name === null ? showFleet(view) : showMap(view));
  } catch (error) {
    Object.assign(byId("trouble"), { hidden: false, textContent: error.message });
    if (shown !== asked) byId("map").hidden = true;
  }
}

let wake = () => {};
addEventListener("hashchange", () => wake());
addEventListener("visibilitychange", () => wake());
byId("search").addEventListener("input", (event) => location.replace(linkTo({ search: event.target.value })));

for (;;) {
  const asked = location.hash;
  if (!document.hidden) await refresh();
  if (asked !== location.hash) continue;
  await new Promise((resolve) => {
    wake = resolve;
    setTimeout(resolve, PAUSE_MS);
  });
}
