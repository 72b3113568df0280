// The person's own table. The server holds it; this sends their moves and paces the replies.

import { bringIn, draw, drawLog, sweepUp, tag } from "./draw.js";
import { GAMES } from "./games.js";
import { $, ask, el, fill, notify, signed, stored } from "./page.js";
import { FRUITS, inWords } from "./pieces.js";
import { showSheet } from "./sheet.js";

export let table = null; // the server's last word
let shown = null; // the frame on the screen, which lags behind while moves are paced
let showing = 0; // counts showings, so that a newer one stops an older
let isBusy = false; // a change is on its way, or still being paced
let isAway = false; // the viewer has the screen
let hintAsked = null;

const present = () => table.frames.at(-1);
const isOver = () => present().to_move === null;
const sleep = (time) => new Promise((wake) => setTimeout(wake, time));
const post = (step, more) => ask(`tables/${table.id}/${step}`, { turn: table.turn, ...more });

function prompt(frame) {
  const offers = (verb) => table.legal.some((move) => move.startsWith(verb));
  const [led, own] = [FRUITS[frame.led], FRUITS[frame.trick[table.seat]?.[0]]];
  return GAMES[table.game].prompt({ offers, led, own, hasLaid: frame.laid[table.seat] !== null });
}

function outcome() {
  if (!table.winners.length) return `Deal ${table.deal + 1} of ${table.deals} is over`;
  const who = new Intl.ListFormat("en").format(table.winners.map((seat) => table.names[seat]));
  return `${who} ${table.winners.length > 1 ? "shared" : "won"} the ${table.deals > 1 ? "match" : "deal"}`;
}

function endButtons() {
  const review = () => document.dispatchEvent(new Event("review"));
  const next = table.deals > 1 && table.winners.length ? "Next match" : "Next deal";
  return [
    el("a.button", { href: `/api/tables/${table.id}/record?turn=${table.turn}`, download: `${table.game}.jsonl` }, "Download"),
    el("button", { "data-close": true, onclick: review }, "Review"),
    el("button.primary", { "data-close": true, onclick: (event) => event.detail < 2 && change("next") }, next),
  ];
}

function showScore() {
  const isFinal = shown.to_move === null && !isBusy;
  showSheet(isBusy ? { ...table, sheet: table.sheet.slice(0, table.deal) } : table, shown, isFinal ? outcome() : "The score", isFinal && endButtons());
}

function setBusy(busy) {
  isBusy = busy;
  $("table").setAttribute("aria-busy", busy);
  $("hint").disabled = busy || isOver() || hintAsked === table;
  $("undo").disabled = busy || !table.can_undo;
}

function focusFirstMove() {
  const isLost = document.activeElement === document.body || document.activeElement.disabled;
  if (isLost) ($("hand").querySelector("[data-lit]") ?? $("actions").querySelector(".primary, button.action"))?.focus({ preventScroll: true });
}

/** Play the state's frames one by one, and then hand the turn to the person. */
export async function show(state = table, isPaced = true) {
  const own = ++showing;
  const log = [...state.log];
  [table, isAway] = [state, false];
  history.replaceState(null, "", `#${state.id}`);
  stored("table", state.id);
  $("playing").hidden = false;
  fill($("advice"));
  setBusy(true);
  for (const frame of state.frames) {
    const pace = isPaced ? Number($("pace").value) : 0;
    log.push(frame.said);
    if (!pace) continue;
    const isLast = frame === present();
    draw(table, (shown = frame), { prompt: frame.said.join(" ") || "The cards are dealt.", lingers: frame.closed });
    drawLog(log);
    bringIn(table, frame, pace / 3);
    await sleep(pace * (frame.said.length > 1 ? 1.8 : isLast ? 0.4 : 1));
    if (own === showing && frame.closed) {
      sweepUp(frame, pace / 2);
      await sleep(pace / 2);
    }
    if (own !== showing) return;
  }
  shown = present();
  const choose = (move, event) => event.detail < 2 && change("move", { move }); // not a double click's second half
  draw(table, shown, isOver() ? { prompt: `${outcome()}.`, buttons: endButtons() } : { prompt: prompt(shown), legal: table.legal, choose });
  drawLog(log);
  setBusy(false);
  if (isOver() && isPaced) showScore();
  else focusFirstMove();
}

async function refused(error) {
  notify(error.message);
  if (error.status === 404) document.dispatchEvent(new Event("gone"));
  if (error.status === 409) await catchUp();
}

async function change(step, more) {
  if (isBusy) return;
  const own = showing;
  const asked = $("prompt").textContent;
  notify("");
  setBusy(true);
  if (table.legal.includes(more?.move)) fill($("prompt"), `${inWords(more.move)}. The others are thinking…`);
  try {
    const state = await post(step, more);
    if (own === showing) await show(state, step !== "undo");
    else if (state.id === table.id && state.turn > table.turn) isAway ? (table = state) : await show(state, false);
  } catch (error) {
    if (own !== showing) return;
    fill($("prompt"), asked);
    setBusy(false);
    await refused(error);
  }
}

/** Another tab may have played on. */
export async function catchUp() {
  if (!table || isBusy || isAway) return;
  const own = showing;
  const state = await ask(`tables/${table.id}`).catch(() => null);
  if (state && own === showing && !isBusy && state.turn > table.turn) {
    $("sheet").close();
    await show(state, false);
  }
}

async function hint() {
  const own = showing;
  hintAsked = table;
  setBusy(false);
  fill($("advice"), el("p.waiting", {}, "Thinking…"));
  try {
    const { moves } = await post("hint");
    if (own !== showing) return; // the person has moved since
    const rows = moves.map(({ move, value, error }) =>
      el("tr", {}, el("th", { scope: "row" }, inWords(move)), el("td", {}, signed(value, 1), el("small", {}, ` ± ${error.toFixed(1)}`))),
    );
    fill($("advice"), el("h2", {}, "Expected margin"), el("table", {}, el("tbody", {}, rows)));
    moves.forEach(({ move, value }, rank) => tag(move, `${rank ? "" : "★ "}${signed(value, 1)}`, rank ? "value" : "best"));
    const others = moves.slice(1).filter(({ close }) => close).length;
    const doubt = others ? ` ${others === 1 ? "One other move" : `${others} other moves`} may be as good.` : "";
    fill($("prompt"), `Hint: ${inWords(moves[0].move).toLowerCase()}.${doubt}`);
    focusFirstMove();
  } catch (error) {
    if (own !== showing) return;
    hintAsked = null;
    fill($("advice"));
    setBusy(isBusy);
    await refused(error);
  }
}

/** Give the screen to the viewer, until the next `show`. */
export function stepAway() {
  [isAway, hintAsked] = [true, null];
  showing++;
  $("playing").hidden = true;
}

$("hint").onclick = hint;
$("undo").onclick = (event) => event.detail < 2 && change("undo");
$("score").onclick = showScore;
$("pace").value = stored("pace") ?? $("pace").value;
$("pace").onchange = () => stored("pace", $("pace").value);
window.addEventListener("focus", catchUp);
