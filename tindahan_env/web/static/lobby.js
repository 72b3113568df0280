// The unfinished games, and the form for a new table. Its choices all come from the server's menu.

import { GAMES } from "./games.js";
import { $, ask, dated, el, fill, offer } from "./page.js";
import { houseRules } from "./rules.js";

const form = $("lobby").querySelector("form");
const fields = form.elements;
let menu;
let sitAt;

// What the person has chosen. It outlasts a game or a player count that has no place for some of it.
const wanted = { players: null, seat: null, opponents: [], rules: {} };

const game = () => menu.games.find((one) => one.name === fields.game.value);
const opponents = () => menu.opponents.map((label) => [label, label]);
const eachSeat = () => [...$("each-seat").querySelectorAll("select")];

function ruleField({ name, default: usual, low, high }) {
  const [label, help] = GAMES[game().name].options[name];
  const value = wanted.rules[name] ?? usual;
  const inputs = [value].flat().map((one) =>
    el("input", typeof usual === "boolean" ? { type: "checkbox", checked: one } : { type: "number", min: low, max: high, value: one, required: true, "aria-label": label }),
  );
  const control = typeof usual === "boolean" ? el("span.check", {}, inputs, label) : [label, el("span.numbers", {}, inputs)];
  return el("label", { "data-rule": name }, control, el("small", {}, help));
}

function chosenRules() {
  const read = (input) => (input.type === "checkbox" ? input.checked : Number(input.value));
  return Object.fromEntries(
    [...$("house-rules").children].map((field) => {
      const values = [...field.querySelectorAll("input")].map(read);
      return [field.dataset.rule, values.length > 1 ? values : values[0]];
    }),
  );
}

function offerSeats() {
  const counts = game().players;
  offer(fields.players, counts.map((count) => [count, count]), Math.min(wanted.players, counts.at(-1)));
  const seats = [...Array(Number(fields.players.value)).keys()];
  offer(fields.seat, seats.map((one) => [one, ["First to play", "Second", "Third", "Fourth", "Fifth"][one]]), Math.min(wanted.seat, seats.at(-1)));
  const choice = (place) => offer(el("select"), opponents(), wanted.opponents[place - 1] ?? fields.level.value);
  fill($("each-seat"), seats.slice(1).map((place) => el("label", {}, place === 1 ? "On your left" : `${place} to your left`, choice(place))));
}

const offerRules = () => fill($("house-rules"), game().options.map(ruleField));
const caution = () => ($("lobby-caution").hidden = !houseRules(menu, chosenTable()).length);

function onChange({ target }) {
  if (["players", "seat"].includes(target.name)) wanted[target.name] = Number(target.value);
  if (target.name === "level") wanted.opponents = [];
  if (eachSeat().includes(target)) wanted.opponents[eachSeat().indexOf(target)] = target.value;
  Object.assign(wanted.rules, chosenRules());
  if (target.name === "game") offerRules();
  if (["game", "players", "level"].includes(target.name)) offerSeats();
  caution();
}

export const chosenTable = () => ({
  game: fields.game.value,
  players: Number(fields.players.value),
  seat: Number(fields.seat.value),
  match: fields.length_of_play.value === "match",
  opponents: eachSeat().map((select) => select.value),
  rules: chosenRules(),
});

/** The smallest table, the weakest opponents and the usual rules. The person plays last, and so sees a trick first. */
function guidedTable() {
  const players = game().players[0];
  return { game: game().name, players, seat: players - 1, opponents: menu.opponents.slice(0, 1), guided: true };
}

/** A refusal stays in the lobby. */
async function attempt(button, work) {
  fill($("lobby-fault"));
  button.disabled = true;
  try {
    await work();
  } catch (error) {
    fill($("lobby-fault"), error.message);
  }
  button.disabled = false;
}

function unfinishedGame({ id, title, standing, saved_at }) {
  const goOn = ({ target }) => attempt(target, async () => void sitAt(await ask(`tables/${id}`), false));
  const discard = ({ target }) =>
    confirm(`Discard this game for good? Its finished deals stay in your records.\n\n${title}. ${standing}`) &&
    attempt(target, async () => {
      await ask(`tables/${id}`, undefined, "DELETE");
      document.dispatchEvent(new CustomEvent("discarded", { detail: id }));
      await listUnfinished();
    });
  return el(
    "li",
    {},
    el("div", {}, el("b", {}, title), el("small", {}, `${standing} ${dated(saved_at)}`)),
    el("button", { type: "button", onclick: discard }, "Discard"),
    el("button.primary", { type: "button", onclick: goOn }, "Go on"),
  );
}

async function listUnfinished() {
  const { games, faults } = await ask("tables").catch(() => ({ games: [], faults: [] }));
  fill($("unfinished").querySelector("ul"), games.map(unfinishedGame), faults.map((fault) => el("li.fault", {}, fault)));
  $("unfinished").hidden = !games.length && !faults.length;
}

/** `sit` gets the state of the table that the person has chosen, and whether it is new. */
export function setUpLobby(given, sit) {
  [menu, sitAt] = [given, sit];
  const { first } = menu;
  Object.assign(wanted, { players: first.players, seat: first.seat, opponents: [...first.opponents], rules: { ...first.rules } });
  fields.game.value = first.game;
  fields.length_of_play.value = first.match ? "match" : "deal";
  offer(fields.level, opponents(), first.opponents[0]);
  offerRules();
  offerSeats();
  caution();

  const sitDown = (button, choices) => attempt(button, async () => void sitAt(await ask("tables", choices), true));
  form.onchange = onChange;
  form.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);
  form.onsubmit = (event) => {
    event.preventDefault();
    sitDown($("sit"), chosenTable());
  };
  $("guided").onclick = () => sitDown($("guided"), guidedTable());
}

export async function openLobby(canCancel, message = "") {
  const place = location.hash;
  await listUnfinished();
  if (place !== location.hash) return; // the person has gone elsewhere since
  fill($("lobby-fault"), message);
  $("lobby-close").hidden = !canCancel;
  if (!$("lobby").open) $("lobby").showModal();
  $("lobby").scrollTop = 0;
}
