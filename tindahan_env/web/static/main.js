// Start the page, switch between the table, the viewer and the lobby, and take the keys.

import { changedRules, chosenGame, openLobby, setUpLobby } from "./lobby.js";
import { $, ask, fill, notify, stored } from "./page.js";
import * as play from "./play.js";
import * as viewer from "./viewer.js";

const menu = await ask("menu");

async function sitDown(choices) {
  const [old, state] = [play.table, await ask("tables", choices)];
  if (old) ask(`tables/${old.id}`, undefined, "DELETE").catch(() => {});
  $("lobby").close();
  viewer.leave();
  play.show(state);
}

async function backToTable() {
  if (!play.table) return openLobby(true);
  viewer.leave();
  await play.show(play.table, false);
  await play.catchUp();
}

async function openFile() {
  try {
    const deals = await viewer.readFile($("file").files[0], menu.largest_file);
    $("lobby").close();
    play.stepAway();
    await viewer.viewDeals(deals);
  } catch (error) {
    if ($("lobby").open) fill($("lobby-fault"), error.message);
    else notify(error.message);
  }
  $("file").value = "";
}

function openRules() {
  const table = viewer.viewed() ?? play.table;
  for (const section of $("rules").querySelectorAll("[data-game]")) section.hidden = section.dataset.game !== (table?.game ?? chosenGame());
  fill($("rules-changed"), table && changedRules(table));
  $("rules").showModal();
}

function moveFocus(steps) {
  const moves = [...$("hand").querySelectorAll("[data-lit]"), ...$("actions").querySelectorAll("button, a")];
  const now = moves.indexOf(document.activeElement);
  moves.at(now < 0 ? 0 : (now + steps) % moves.length)?.focus();
}

function onKey(event) {
  if (event.key === "Enter" && event.repeat) return event.preventDefault(); // a held key must not play the next turn too
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  if (event.target.matches("select, [type=range]")) return;
  const steps = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const button = (viewer.isViewing() ? { s: "viewer-score" } : play.table && { h: "hint", u: "undo", s: "score" })?.[event.key.toLowerCase()];
  if (steps) (viewer.isViewing() ? viewer.step : moveFocus)(steps);
  else if (button && !event.repeat) $(button).click();
  else return;
  event.preventDefault();
}

/** A tab keeps its table in its address, and a new tab joins the last one played. */
async function resume() {
  const named = location.hash.slice(1);
  const id = named || stored("table");
  try {
    if (id) return await play.show(await ask(`tables/${encodeURIComponent(id)}`), false);
    openLobby(false);
  } catch (error) {
    openLobby(false, named ? error.message : "");
  }
}

setUpLobby(menu, sitDown);
$("open-lobby").onclick = () => openLobby(Boolean(play.table) || viewer.isViewing());
$("open-rules").onclick = openRules;
$("open-file").onclick = $("lobby-file").onclick = () => $("file").click();
$("file").onchange = openFile;
$("leave-viewer").onclick = backToTable;
document.addEventListener("keydown", onKey);
document.addEventListener("click", ({ target }) => target.closest("[data-close]")?.closest("dialog")?.close(), true);
document.addEventListener("gone", () => openLobby(true, $("notice").textContent));
document.addEventListener("review", async () => {
  play.stepAway();
  if (!(await viewer.reviewOwn(play.table))) await backToTable();
});
window.addEventListener("hashchange", () => location.reload());
await resume();
