// Step through one finished deal, and its review.
//
// The place holds the `record`, the `seat` that is followed, the `labels`, which seat is the person's `own`, `faceUp`, the
// stop that it is `at`, and the `review` once there is one. So a review is only ever shown with the deal that it is of.
// A deal from a list also has `list` (the file, agent and order), its `line`, and the deals `before` and `after` it.

import { bringIn, clearTable, draw, drawLog, tag } from "./draw.js";
import { $, ask, el, fill, notify, offer, percent, plusMinus, reveal, waiting } from "./page.js";
import { inWords, isCard, spelledOut } from "./pieces.js";
import { amend, register, visit } from "./places.js";
import { backToTable, sitAt } from "./play.js";
import { showSheet } from "./sheet.js";

export const PERSON = "human";
let place = null;
let table = null; // null until the place's frames have come
let stops = [];

const ofAnyVersion = (name) => name.replace(/-v\d+|:worlds=\d+$/g, "");
let difficulties = new Map();

/** `labels` are those of the table's opponents, by the names that records give them. */
export const knowOpponents = (labels) => (difficulties = new Map(Object.entries(labels).map(([name, label]) => [ofAnyVersion(name), label])));
export const labelIn = (list, name) => (list.file === "own" && difficulties.get(ofAnyVersion(name))) || name;
export const viewed = () => table;
const cost = (verdict) => verdict.cost.toFixed(1) + plusMinus(verdict.error);
const marked = () => place.review.verdicts.filter((one) => one.marked);

function keep(changes) {
  Object.assign(place, changes);
  amend(changes);
}

/** A stop for each frame. Where a trick ends and the seat then has a choice, the trick and the choice get one each. */
function layOutStops() {
  stops = table.frames.flatMap((frame, index) => {
    const verdict = place.review?.verdicts.find((one) => one.index === index);
    return verdict && frame.closed ? [{ index }, { index, verdict }] : [{ index, verdict }];
  });
  $("moment").max = stops.length - 1;
}

function drawStop(at) {
  const { index, verdict } = stops[at];
  const frame = table.frames[index];
  const words = (move) => inWords(move).toLowerCase();
  let prompt = frame.said.join(" ") || "The cards are dealt.";
  if (verdict) {
    const judgement = verdict.marked ? `Better: ${words(verdict.best)}, by ${cost(verdict)}.` : "Nothing was clearly better.";
    prompt = [`${table.names[table.seat]} chose: ${words(verdict.move)}. ${judgement}`, verdict.marked && el("span.why", {}, spelledOut(verdict.why))];
  }
  const compared = verdict ? [verdict.move, ...(verdict.marked ? [verdict.best] : [])] : [];
  const buttons = compared.filter((move) => !isCard(move)).map((move) => el("span.action", { "data-move": move }, inWords(move)));
  $("moment").value = at;
  draw(table, frame, { prompt, buttons, lingers: frame.closed && !verdict });
  drawLog(table.frames.slice(0, index + 1).map((one) => one.said));
  compared.forEach((move, rank) => tag(move, rank ? "★ better" : "played", rank ? "best" : verdict.marked ? "costly" : "fine"));
  for (const button of $("verdicts").querySelectorAll("[data-index]")) button.setAttribute("aria-current", Number(button.dataset.index) === verdict?.index);
}

function go(wanted) {
  if (!table) return;
  const [before, at] = [place.at, Math.max(0, Math.min(wanted, stops.length - 1))];
  drawStop(at);
  if (at === before + 1 && stops[at].index > stops[before].index) bringIn(table, table.frames[stops[at].index], 180);
  if (at !== before) keep({ at });
}

export const step = (count) => go(place.at + count);

function goToVerdict(verdict) {
  go(stops.findIndex((stop) => stop.verdict === verdict));
  reveal($("table"));
  reveal($("place"));
}

async function tryAgain(index) {
  const asked = place;
  try {
    const state = await ask("practice", { record: place.record, seat: place.seat, index });
    if (place === asked) sitAt(state, false);
  } catch (error) {
    notify(error.message);
  }
}

function verdictItem(verdict) {
  const { index, move, best, why } = verdict;
  return el(
    "button.verdict",
    { "data-index": index, onclick: () => goToVerdict(verdict) },
    el("b", {}, `${table.frames[index].stage}: ${inWords(move)}`),
    el("span", {}, `${inWords(best)} was better by ${cost(verdict)}. ${spelledOut(why)}`),
  );
}

function listVerdicts() {
  const whose = place.own === place.seat ? "your" : `${table.names[table.seat]}'s`;
  if (!place.review) return fill($("verdicts"), el("button.primary", { onclick: () => review() }, `Review ${whose} moves`));
  const { verdicts, chances } = place.review;
  fill(
    $("verdicts"),
    el("h2", {}, "Review"),
    el("p", {}, `Of ${verdicts.length} choices, ${marked().length || "none"} clearly cost points, judged on what the seat knew.`),
    chances && el("p", {}, `In this deal, ${whose} chance of winning the match went from ${chances.map(percent).join(" to ")}.`),
    marked().length > 0 && el("button.primary", { id: "try-again", onclick: () => tryAgain(stops[place.at].verdict?.marked ? stops[place.at].index : null) }, "Try again"),
    marked().map(verdictItem),
    place.own === place.seat && el("button", { onclick: () => visit({ view: "error-rate" }) }, "Your error rate over time"),
  );
}

/** With the `goal` "again", go straight on to the first costly move, and do not give the answer away. */
async function review(goal) {
  const asked = place;
  keep({ wantsReview: true });
  reveal(fill($("verdicts"), waiting("Going through the moves…")));
  try {
    const reply = await ask("records/review", { record: place.record, seat: place.seat });
    if (place !== asked) return;
    const { index } = stops[place.at];
    keep({ review: reply });
    layOutStops();
    keep({ at: stops.findIndex((stop) => stop.index === index) });
    if (goal === "again" && marked().length) await tryAgain(null);
    if (place !== asked) return;
    listVerdicts();
    go(place.at);
    if (marked().length) goToVerdict(marked().sort((one, other) => other.cost - one.cost)[0]);
    else reveal($("verdicts"));
  } catch (error) {
    if (place !== asked) return;
    notify(error.message);
    keep({ wantsReview: false });
    listVerdicts();
  }
}

/** Gives whether the frames came, and are still wanted. */
async function load() {
  const [asked, { record, seat, own, faceUp }] = [place, place];
  const reply = await ask("records/frames", { record, seat, own: own === seat, face_up: faceUp }).catch((error) => notify(error.message));
  if (!reply || place !== asked || faceUp !== place.faceUp) return false;
  const inMatch = record.totals && { deal: record.deal, deals: record.players };
  table = { ...reply, ...inMatch, labels: place.labels.map((label, one) => (one === own && one === seat ? "" : label)) };
  layOutStops();
  go(place.at);
  return true;
}

async function show(given, goal) {
  place = { at: 0, ...given };
  fill($("whereabouts"), place.list ? `Line ${place.line}, seen from` : "Seen from");
  fill($("leave-viewer"), place.list ? "Back to the list" : "Back to the table");
  $("face-up").checked = place.faceUp;
  $("choosing").hidden = !place.list;
  [$("deal-before").disabled, $("deal-after").disabled] = [!place.before, !place.after];
  $("viewing").hidden = false;
  if (!(await load())) return;
  offer($("viewpoint"), table.names.map((name, seat) => [seat, `Seat ${seat}: ${name} ${table.labels[seat]}`]), place.seat);
  listVerdicts();
  go(place.at);
  $("on-one").focus({ preventScroll: true });
  if (place.wantsReview && !place.review) await review(goal);
}

function leave() {
  place = table = null;
  $("viewing").hidden = true;
  fill($("verdicts"));
  clearTable();
}

let opening = 0; // counts requests for a deal, so that a late reply is dropped

/** Open a deal of a list. If that fails, the screen stays as it is. */
export async function openDeal(list, { line, seat }, faceUp = list.file !== "own") {
  const [own, from] = [++opening, history.state?.view];
  const query = new URLSearchParams({ agent: list.agent, order: list.order, seat });
  try {
    const { record, before, after } = await ask(`files/${list.file}/${line}?${query}`);
    if (own !== opening || from !== history.state.view) return;
    notify("");
    if (from === "records") amend({ line, seat }); // for the browser's Back
    visit({ view: "deal", list, line, before, after, record, seat, faceUp, labels: record.agents.map((name) => labelIn(list, name)), own: record.agents.indexOf(PERSON) });
  } catch (error) {
    notify(error.message);
  }
}

register("deal", { show, leave, screen: "board" });
$("to-start").onclick = () => go(0);
$("back-one").onclick = () => step(-1);
$("on-one").onclick = () => step(1);
$("to-end").onclick = () => go(Infinity);
$("moment").oninput = () => table && drawStop(Number($("moment").value));
$("moment").onchange = () => go(Number($("moment").value));
$("viewer-score").onclick = () => table && showSheet(() => [{ ...table, deals: 1 }, table.frames[stops[place.at].index], "The score"]);
$("deal-before").onclick = () => openDeal(place.list, place.before, place.faceUp);
$("deal-after").onclick = () => openDeal(place.list, place.after, place.faceUp);
$("leave-viewer").onclick = () => (place.list ? visit({ view: "records", ...place.list, line: place.line, seat: place.seat }) : backToTable());
$("viewpoint").onchange = () => visit({ ...place, seat: Number($("viewpoint").value), at: stops[place.at].index, review: null, wantsReview: false });
$("face-up").onchange = () => {
  keep({ faceUp: $("face-up").checked });
  load();
};
