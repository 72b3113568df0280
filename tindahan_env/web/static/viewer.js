// Step through a finished deal: the person's own with its review, or one from a file.

import { bringIn, draw, drawLog, tag } from "./draw.js";
import { $, ask, capital, el, fill, notify, offer, plain } from "./page.js";
import { inWords, isCard } from "./pieces.js";
import { showSheet } from "./sheet.js";

let source = null; // { deals } from a file, or { own } for the person's table
let table = null;
let verdicts = null; // null until asked for
let at = 0;
let loading = 0; // counts requests, so that a late reply is dropped

export const isViewing = () => source !== null;
const chosen = () => source.deals[$("deal").value];

export function go(moment) {
  const before = at;
  at = $("moment").value = Math.max(0, Math.min(moment, table.frames.length - 1));
  const frame = table.frames[at];
  const verdict = verdicts?.find((one) => one.index === at);
  const words = (move) => inWords(move).toLowerCase();
  let prompt = frame.said.join(" ") || "The cards are dealt.";
  if (verdict) {
    const judgement = verdict.marked ? `Better: ${words(verdict.best)}, by ${cost(verdict)}.` : "Nothing was clearly better.";
    prompt = `${table.names[table.seat]} chose: ${words(verdict.move)}. ${judgement}`;
  }
  const compared = verdict ? [verdict.move, ...(verdict.marked ? [verdict.best] : [])] : [];
  const buttons = compared.filter((move) => !isCard(move)).map((move) => el("span.action", { "data-move": move }, inWords(move)));
  draw(table, frame, { prompt, buttons, lingers: frame.closed && !verdict });
  drawLog(table.frames.slice(0, at + 1).map((one) => one.said));
  compared.forEach((move, place) => tag(move, place ? "★ better" : "played", place ? "best" : verdict.marked ? "costly" : "fine"));
  if (at === before + 1) bringIn(table, frame, 180);
  for (const button of $("verdicts").querySelectorAll("[data-index]")) button.setAttribute("aria-current", button.dataset.index === `${at}`);
}

export const step = (moves) => table && go(at + moves);
const cost = (verdict) => `${verdict.cost.toFixed(1)}\u00a0±\u00a0${verdict.error.toFixed(1)}`;

function listVerdicts() {
  if (!verdicts) return fill($("verdicts"), el("button.primary", { onclick: review }, `Review ${table.names[table.seat]}'s moves`));
  const marked = verdicts.filter((one) => one.marked);
  const items = marked.map((one) =>
    el(
      "button.verdict",
      { "data-index": one.index, onclick: () => go(one.index) },
      el("b", {}, `${table.frames[one.index].stage}: ${inWords(one.move)}`),
      el("span", {}, `${inWords(one.best)} was better by ${cost(one)}`),
    ),
  );
  const summary = `Of ${verdicts.length} choices, ${marked.length || "none"} clearly cost points, judged on what the seat knew.`;
  fill($("verdicts"), el("h2", {}, "Review"), el("p", {}, summary), items);
}

function toCostliest() {
  listVerdicts();
  go(verdicts.filter((one) => one.marked).sort((one, other) => other.cost - one.cost)[0]?.index ?? at);
}

const waiting = () => fill($("verdicts"), el("p.waiting", {}, "Going through the moves…"));

async function review() {
  const [asked, seat] = [chosen(), table.seat];
  const isWanted = () => source?.deals && chosen() === asked && table.seat === seat;
  waiting();
  try {
    const reply = await ask("records/review", { record: asked.record, seat });
    if (!isWanted()) return;
    verdicts = reply.verdicts;
    toCostliest();
  } catch (error) {
    notify(error.message);
    if (isWanted()) listVerdicts();
  }
}

function take(next) {
  table = next;
  $("moment").max = table.frames.length - 1;
  $("viewing").hidden = false;
  go(at);
}

async function load() {
  const [request, { own }] = [++loading, source];
  try {
    const record = own ? (source.record ??= await ask(`tables/${own.id}/record?turn=${own.turn}`)) : chosen().record;
    const seat = own ? own.seat : Math.min($("viewpoint").value, record.players - 1);
    const reply = await ask("records/frames", { record, seat, own: Boolean(own), face_up: $("face-up").checked });
    if (request !== loading) return;
    take(own ? { ...table, frames: reply.frames } : { ...reply, labels: chosen().labels });
    if (own) return;
    offer($("viewpoint"), table.names.map((name, one) => [one, `${one}: ${name} ${table.labels[one] ?? ""}`]), seat);
    listVerdicts();
  } catch (error) {
    notify(error.message);
  }
}

function chooseDeal() {
  [at, verdicts] = [0, null];
  return load();
}

function enter(next) {
  [source, verdicts, at] = [next, null, 0];
  loading++;
  $("choosing").hidden = !next.deals;
  $("face-up").checked = Boolean(next.deals);
}

/** The records in a file, or of a larger one in as many whole lines as the server takes. */
export async function readFile(file, largest) {
  let bytes = new Uint8Array(await file.slice(0, largest - 1).arrayBuffer());
  const isCut = file.size > bytes.length;
  const end = bytes.lastIndexOf(10, -2) + 1;
  if (isCut && end) bytes = bytes.subarray(0, end + (bytes[0] === 0xff ? 1 : 0)); // in UTF-16 a line ends with two bytes
  const { deals, fault } = await ask("records", new Blob([bytes]));
  notify(fault ? `${fault} The deals before it are shown.` : isCut ? `The file is large, so its first ${deals.length} deals are shown.` : "");
  return deals;
}

export async function viewDeals(deals) {
  enter({ deals });
  const name = ({ line, record }) => `Line ${line}: ${capital(record.game)}, ${record.scores.map(plain).join(" ")}`;
  offer($("deal"), deals.map((deal, place) => [place, name(deal)]), 0);
  await chooseDeal();
  $("on-one").focus();
}

/** Gives false if the table has moved on, or the server is gone. */
export async function reviewOwn(own) {
  enter({ own });
  const entered = source;
  take({ ...own, frames: own.frames.slice(-1) });
  waiting();
  $("face-up").disabled = true;
  try {
    const reply = await ask(`tables/${own.id}/review`, { turn: own.turn });
    if (source !== entered) return true;
    [verdicts, at] = [reply.verdicts, 0];
    take({ ...own, frames: reply.frames });
    toCostliest();
    $("on-one").focus({ preventScroll: true });
  } catch (error) {
    notify(error.message);
    return source !== entered;
  } finally {
    $("face-up").disabled = false;
  }
  return true;
}

export function leave() {
  source = table = null;
  loading++;
  $("viewing").hidden = true;
}

export const viewed = () => table;

$("to-start").onclick = () => go(0);
$("back-one").onclick = () => step(-1);
$("on-one").onclick = () => step(1);
$("to-end").onclick = () => go(Infinity);
$("moment").oninput = () => go(Number($("moment").value));
$("viewer-score").onclick = () => showSheet({ ...table, deals: 1 }, table.frames[at], "The score");
$("deal").onchange = chooseDeal;
$("face-up").onchange = load;
$("viewpoint").onchange = () => {
  verdicts = null;
  load();
};
