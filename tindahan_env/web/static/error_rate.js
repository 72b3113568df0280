// The person's error rate: a sentence, a chart over time with the levels beside it, and a row for each kind of decision.

import { $, ask, capital, counted, dated, el, fill, offer, plain, sum, svg, waiting } from "./page.js";
import { amend, here, register } from "./places.js";

const HEIGHT = 280;
const EDGES = { left: 34, right: 92, top: 12, bottom: 26 };
let report = null;
let asking = 0; // counts visits, so that an older one stops asking

const points = (number) => plain((Number(number.toFixed(1)) + 0).toFixed(1));
const total = (byKind) => sum(Object.values(byKind));

/** It is drawn at the size that it is shown, so that its text does not shrink. */
function chart({ over_time: deals }, levels, kind) {
  const width = $("error-rate-body").clientWidth;
  const values = deals.map((deal) => (kind ? deal.by_kind[kind] : total(deal.by_kind)));
  const marks = kind ? [] : levels;
  const all = [0, 1, ...values, ...marks.map((level) => level.lost)];
  const [low, high] = [Math.floor(Math.min(...all)), Math.ceil(Math.max(...all))];
  const right = width - EDGES.right;
  const x = (place) => EDGES.left + (right - EDGES.left) * (values.length > 1 ? place / (values.length - 1) : 0.5);
  const y = (value) => EDGES.top + ((HEIGHT - EDGES.top - EDGES.bottom) * (high - value)) / (high - low);
  const rule = (kind, value) => svg("line", { class: kind, x1: EDGES.left, x2: right, y1: y(value), y2: y(value) });
  const text = (words, x, y, anchor) => svg("text", { x, y: y + 4, "text-anchor": anchor }, words);
  const gap = Math.ceil((high - low) / 6);
  const ticks = Array.from({ length: high - low + 1 }, (_, place) => low + place).filter((value) => value % gap === 0);
  const dot = (value, place) => svg("circle", { cx: x(place), cy: y(value), r: 3.5 }, svg("title", {}, `${dated(deals[place].played_at)}: ${points(value)}`));
  return svg(
    "svg",
    { class: "chart", width, height: HEIGHT, role: "img", "aria-label": `Points lost a deal, from ${points(values[0])} at first to ${points(values.at(-1))} lately` },
    ticks.map((value) => [rule("tick", value), text(plain(value), EDGES.left - 8, y(value), "end")]),
    marks.map(({ label, lost }) => [rule("level", lost), text(`${label} ${points(lost)}`, right + 6, y(lost), "start")]),
    svg("polyline", { points: values.map((value, place) => `${x(place)},${y(value)}`).join(" ") }),
    values.length <= 60 && values.map(dot),
    text(dated(deals[0].played_at, false), EDGES.left, HEIGHT - 10, "start"),
    values.length > 1 && text(dated(deals.at(-1).played_at, false), right, HEIGHT - 10, "end"),
  );
}

function kinds({ by_kind: byKind, decisions, over_time: deals }, recent) {
  const lately = deals.at(-1).by_kind;
  const row = (label, ...cells) => el("tr", {}, el("th", { scope: "row" }, label), cells.map((cell) => el("td", {}, cell)));
  const heads = ["Decision", "Made", "Points lost a deal", `In the last ${counted(Math.min(recent, deals.length), "deal")}`];
  const rows = Object.keys(byKind).sort((one, other) => byKind[other] - byKind[one]);
  return el(
    "table",
    {},
    el("thead", {}, el("tr", {}, heads.map((head) => el("th", { scope: "col" }, head)))),
    el("tbody", {}, rows.map((kind) => row(capital(kind), decisions[kind] ?? 0, points(byKind[kind]), points(lately[kind])))),
    el("tfoot", {}, row("All", total(decisions), points(total(byKind)), points(total(lately)))),
  );
}

function standing({ lost, ci95, deals }, levels) {
  const distance = (level) => Math.abs(level.lost - lost);
  const [nearest] = levels.toSorted((one, other) => distance(one) - distance(other));
  const doubt = ci95 ? `With 95% confidence it is between ${ci95.map(points).join(" and ")}.` : "One deal says very little.";
  const level = nearest ? `The nearest level is ${nearest.label}.` : "The levels have not been measured at this table.";
  return [el("p.headline", {}, `You lose ${points(lost)} points a deal against Expert's moves, over ${counted(deals, "deal")}.`), el("p", {}, `${doubt} ${level}`)];
}

function draw() {
  const { tables, table, rate, levels, older, damaged, assisted, judged, waiting: left, recent } = report;
  const notes = [
    !rate && !left && "There is nothing to count yet. Finish a deal without hints, and come back.",
    assisted > 0 && `Not counted: ${counted(assisted, "decision")} made with a hint or an undo, or in a deal with many of those.`,
    damaged > 0 && `Not counted: ${counted(damaged, "damaged line")} in the file of records.`,
    older > 0 && `Not counted: ${counted(older, "deal")} from before the records told which moves had help.`,
  ];
  fill($("error-rate-note"), left > 0 && waiting(`Judging your deals: ${judged} of ${judged + left}…`, judged, judged + left), notes.filter(Boolean).map((note) => el("p.note", {}, note)));
  $("error-rate-choices").hidden = !tables.length;
  offer($("error-rate-table"), tables.map((title) => [title, title]), table);
  offer($("error-rate-kind"), [["", "All"], ...Object.keys(rate?.by_kind ?? {}).map((kind) => [kind, capital(kind)])]);
  const caption = `Each point is the average of up to ${recent} deals in a row. Lower is better.`;
  fill($("error-rate-body"), rate && [standing(rate, levels), chart(rate, levels, $("error-rate-kind").value), el("p.note", {}, caption), kinds(rate, recent)]);
}

/** The server judges one deal for each request, the newest first. */
async function show({ table }) {
  const own = ++asking;
  $("error-rate").setAttribute("aria-busy", true);
  try {
    for (let judge = false; !judge || report.waiting; judge = true) {
      const reply = await ask("error-rate", { table, judge });
      if (own !== asking) return;
      report = reply;
      draw();
    }
  } catch (error) {
    if (own !== asking) return;
    fill($("error-rate-note"), el("p.fault", {}, error.message));
  }
  $("error-rate").setAttribute("aria-busy", false);
}

function leave() {
  asking++;
  report = null;
}

register("error-rate", { show, leave, screen: "error-rate" });
$("error-rate-kind").onchange = draw;
$("error-rate-table").onchange = () => {
  amend({ table: $("error-rate-table").value });
  show(here());
};
addEventListener("resize", () => report && draw());
