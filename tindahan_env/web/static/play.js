// The person's own table. The server holds it; this sends their moves and paces the replies.

import { drawAdvice } from "./advice.js";
import { bringIn, clearTable, draw, drawLog, sweepUp } from "./draw.js";
import { GAMES } from "./games.js";
import { drawGuide, situation } from "./guide.js";
import { openLobby } from "./lobby.js";
import { $, ask, el, fill, notify, reveal, stored, waiting } from "./page.js";
import { inWords } from "./pieces.js";
import { amend, register, visit } from "./places.js";
import { refreshSheet, showSheet } from "./sheet.js";

export let table = null; // the server's last word, while the table has the screen
let shown = null; // the frame on the screen, which lags behind while moves are paced
let showing = 0; // counts showings, so that a newer one stops an older
let isBusy = false; // a change is on its way, or still being paced
let undos = 0; // presses of Undo that are being carried out
let hintAsked = null;
let lastId = null; // of this tab's last real game

const present = () => table.frames.at(-1);
const isOver = () => present().to_move === null;
const sleep = (time) => new Promise((wake) => setTimeout(wake, time));
const post = (step, more) => ask(`tables/${table.id}/${step}`, { turn: table.turn, ...more });

export const sitAt = (state, isPaced) => visit({ view: "table", id: state.id }, state, isPaced);
export const backToTable = () => visit({ view: "table", id: lastId });

function outcome() {
  if (!table.winners.length) return `Deal ${table.deal + 1} of ${table.deals} is over`;
  const who = new Intl.ListFormat("en").format(table.winners.map((seat) => table.names[seat]));
  return `${who} ${table.winners.length > 1 ? "shared" : "won"} the ${table.deals > 1 ? "match" : "deal"}`;
}

/** `goal` is "review", or "again" to go on from the review to its first costly move. */
function review(goal) {
  const { record, seat, labels } = table;
  visit({ view: "deal", record, seat, labels, own: seat, faceUp: false, wantsReview: true }, goal);
}

function endButtons() {
  if (table.practice) return [];
  const next = table.deals > 1 && table.winners.length ? "Next match" : "Next deal";
  const file = { href: `/api/tables/${table.id}/records?turn=${table.turn}`, download: `${table.game}.jsonl` };
  return [
    el("a.button", file, "Download"),
    el("button", { "data-close": true, onclick: () => review("review") }, "Review"),
    el("button", { "data-close": true, onclick: () => review("again") }, "Try again"),
    el("button.primary", { "data-close": true, onclick: (event) => event.detail < 2 && change("next") }, next),
  ];
}

/** A sheet that is open gains no buttons, since one of them would take the place of Close. */
function openSheet() {
  if ($("sheet").open) return;
  const isFinal = () => shown.to_move === null && !isBusy;
  const hasButtons = isFinal();
  showSheet(() => [isBusy ? { ...table, sheet: table.sheet.slice(0, table.deal) } : table, shown, isFinal() ? outcome() : "The score", hasButtons && isFinal() && endButtons()]);
}

function setBusy(busy) {
  isBusy = busy;
  $("table").setAttribute("aria-busy", busy);
  $("hint").disabled = busy || isOver() || hintAsked === table;
  $("undo").disabled = (busy && !undos) || !table.can_undo;
}

function focusFirstMove() {
  const isLost = document.activeElement === document.body || document.activeElement.disabled;
  if (isLost) ($("hand").querySelector("[data-lit]") ?? $("actions").querySelector(".primary, button.action"))?.focus({ preventScroll: true });
}

/** Play the state's frames one by one, and then hand the turn to the person. */
async function show(state, isPaced) {
  const own = ++showing;
  const log = [...state.log];
  if (state.unsaved && state.unsaved !== table?.unsaved) notify(state.unsaved);
  table = state;
  if (!state.practice) stored("table", (lastId = state.id));
  $("playing").hidden = false;
  fill($("advice"));
  fill($("cautions"), state.cautions.join(" "));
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
  let pointed = null; // a finger sees no tooltip, so its first tap on a stall only says what the second does
  const choose = (move, event) => {
    const isStall = event.currentTarget.matches(".stall") && matchMedia("(hover: none)").matches;
    if (isStall && pointed !== move) return fill($("prompt"), `${inWords((pointed = move))}? Tap the stall again to do it.`);
    if (event.detail < 2 || isStall) change("move", { move }); // not a double click's second half
  };
  const turn = () => ({ prompt: GAMES[table.game].prompt(situation(table, shown)), legal: table.legal, choose });
  draw(table, shown, isOver() ? { prompt: `${outcome()}.`, buttons: endButtons() } : turn());
  drawLog(log);
  drawGuide(table, shown, { again: tryAgain, leave: () => history.back() });
  setBusy(false);
  refreshSheet();
  if (isOver() && isPaced && !table.practice) openSheet();
  else focusFirstMove();
  if (table.guided && !isOver()) hint(true);
  reveal($("guide").hidden ? $("place") : $("guide"));
}

async function refused(error) {
  if (error.status === 404) {
    forget(table?.id);
    return void openLobby(false, error.message);
  }
  notify(error.message);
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
    if (own === showing) await show(state, step === "move" || step === "next");
    else if (state.id === table?.id && state.turn > table.turn) await show(state, false);
  } catch (error) {
    if (own !== showing) return;
    fill($("prompt"), asked);
    setBusy(false);
    await refused(error);
  }
}

/** Each press counts, however quickly it follows the last. */
async function undo() {
  if (undos++) return;
  for (; undos && table?.can_undo; undos--) await change("undo");
  undos = 0;
}

/** Another second try takes this one's place in the history, so that Back still leads to the review. */
async function tryAgain(index) {
  const own = showing;
  const state = await ask("practice", { record: table.practice.record, seat: table.seat, index }).catch(refused);
  if (!state || own !== showing) return;
  amend({ id: state.id });
  await show(state, false);
}

/** Another tab may have played on. */
async function catchUp() {
  if (!table || isBusy) return;
  const own = showing;
  const state = await ask(`tables/${table.id}`).catch((error) => error.status === 404 && own === showing && refused(error));
  if (state && own === showing && !isBusy && state.turn > table.turn) await show(state, false);
}

/** A guided deal asks by itself, and gets only the best move. */
async function hint(isGuided) {
  const own = showing;
  if (!isGuided) hintAsked = table;
  setBusy(false);
  fill($("advice"), waiting("Thinking…"));
  try {
    const advice = await post("hint");
    if (own !== showing) return; // the person has moved since
    drawAdvice(advice, isGuided);
    focusFirstMove();
    if (!isGuided) [$("advice").firstChild, $("table")].forEach(reveal);
  } catch (error) {
    if (own !== showing) return;
    hintAsked = null;
    fill($("advice"));
    setBusy(isBusy);
    if (!isGuided) await refused(error);
  }
}

/** With no `id`, as in a new tab, join the last table played. */
async function enter({ id }, state, isPaced = false) {
  const own = ++showing;
  const name = id || stored("table");
  let fault = "";
  try {
    state ??= name ? await ask(`tables/${encodeURIComponent(name)}`) : null;
  } catch (error) {
    fault = id || error.status !== 404 ? error.message : "";
  }
  if (own !== showing) return;
  amend({ id: state?.id ?? null });
  if (!state) return openLobby(false, fault);
  notify(isPaced ? state.cautions.join(" ") : "");
  await show(state, isPaced);
}

function leave() {
  table = hintAsked = null;
  showing++;
  $("playing").hidden = true;
  $("table").removeAttribute("aria-busy");
  drawGuide(null);
  clearTable();
}

function forget(id) {
  if (id === lastId) lastId = null;
  if (id !== table?.id) return;
  leave();
  amend({ id: null });
  $("lobby-close").hidden = true;
}

register("table", { show: enter, leave, screen: "board" });
$("hint").onclick = () => hint(false);
$("undo").onclick = undo;
$("score").onclick = openSheet;
$("pace").value = stored("pace") ?? $("pace").value;
$("pace").onchange = () => stored("pace", $("pace").value);
window.addEventListener("focus", catchUp);
document.addEventListener("discarded", ({ detail: id }) => forget(id));
