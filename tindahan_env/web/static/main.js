// Start the page, wire up the menu, and take the keys.

import "./error_rate.js";
import { setUpLibrary } from "./library.js";
import { chosenTable, openLobby, setUpLobby } from "./lobby.js";
import { $, ask } from "./page.js";
import { arrive, here, visit } from "./places.js";
import * as play from "./play.js";
import { openRules } from "./rules.js";
import * as viewer from "./viewer.js";

const SHORTCUTS = { table: { h: "hint", u: "undo", s: "score" }, deal: { s: "viewer-score" } };
const menu = await ask("menu");
const onScreen = () => ({ table: play.table, deal: viewer.viewed() })[here().view];

function moveFocus(steps) {
  const moves = [...$("hand").querySelectorAll("[data-lit]"), ...$("actions").querySelectorAll("button, a")];
  const now = moves.indexOf(document.activeElement);
  moves.at(now < 0 ? 0 : (now + steps) % moves.length)?.focus();
}

function onKey(event) {
  if (event.key === "Enter" && event.repeat) return event.preventDefault(); // a held key must not play the next turn too
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]") || !onScreen()) return;
  const steps = !event.target.matches("select, [type=range]") && { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const button = SHORTCUTS[here().view][event.key.toLowerCase()];
  if (!steps && !button) return;
  event.preventDefault();
  if (event.target.matches("select")) event.target.blur(); // or it would take the letter for the start of a choice
  if (steps) (here().view === "deal" ? viewer.step : moveFocus)(steps);
  else if (!event.repeat) $(button).click();
}

setUpLobby(menu, play.sitAt);
setUpLibrary(menu);
$("open-lobby").onclick = () => openLobby(Boolean(play.table) || here().view !== "table");
$("open-rules").onclick = () => openRules(menu, onScreen() ?? chosenTable());
$("lobby-rules").onclick = () => openRules(menu, chosenTable());
for (const id of ["open-records", "lobby-records", "own-deals", "error-rate-records"]) $(id).onclick = () => visit({ view: "records" });
$("open-error-rate").onclick = () => visit({ view: "error-rate" });
for (const button of document.querySelectorAll(".to-table")) button.onclick = play.backToTable;
document.addEventListener("keydown", onKey);
document.addEventListener("click", ({ target }) => target.closest("[data-close]")?.closest("dialog")?.close(), true);
await arrive();
